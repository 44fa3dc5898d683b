/* Applies the variables that hide and order GPUs to the devices that sensors showed. */
#include "device/registry.h"

#include "device/visibility.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t count;
    size_t first_rank;
    erg_device *devices[ERGI_MAX_GPUS];
    ergi_gpu gpus[ERGI_MAX_GPUS];
} fleet;

static uint64_t bus_order(const erg_device *device) {
    const ergi_pci_address *pci = &device->id.pci;
    return (uint64_t)pci->domain << 24 | (uint64_t)pci->bus << 16 | (uint64_t)pci->device << 8 |
           pci->function;
}

static void gather(const ergi_registry *registry, erg_vendor vendor, fleet *found) {
    found->count = 0;
    for (size_t i = 0; i < registry->devices.count && found->count < ERGI_MAX_GPUS; i++) {
        erg_device *device = registry->devices.items[i];
        if (!device->is_early || device->id.kind != ERG_DEVICE_GPU || device->id.vendor != vendor)
            continue;
        if (found->count == 0)
            found->first_rank = i * ERGI_MAX_GPUS;
        size_t at = found->count++;
        for (; at > 0 && bus_order(found->devices[at - 1]) > bus_order(device); at--)
            found->devices[at] = found->devices[at - 1];
        found->devices[at] = device;
    }
    for (size_t i = 0; i < found->count; i++) {
        found->gpus[i] = (ergi_gpu){0};
        memcpy(found->gpus[i].uuid, found->devices[i]->id.uuid, ERGI_UUID_BYTES);
    }
}

static void apply(ergi_registry *registry, const fleet *gpus, const ergi_visible *visible,
                  const char *variable) {
    pthread_mutex_lock(&registry->lock);
    for (size_t i = 0; i < gpus->count; i++)
        gpus->devices[i]->hidden_by = variable;
    for (size_t i = 0; i < visible->count; i++) {
        gpus->devices[visible->gpus[i]]->hidden_by = NULL;
        gpus->devices[visible->gpus[i]]->rank = gpus->first_rank + i;
    }
    pthread_mutex_unlock(&registry->lock);
}

void ergi_learn_visibility(ergi_registry *registry, ergi_knowledge needed) {
    pthread_mutex_lock(&registry->starting);
    if (registry->knowledge < needed) {
        fleet gpus;
        gather(registry, ERG_VENDOR_NVIDIA, &gpus);
        ergi_visible visible =
            ergi_visible_to_cuda(getenv("CUDA_VISIBLE_DEVICES"), gpus.gpus, gpus.count);
        apply(registry, &gpus, &visible, "CUDA_VISIBLE_DEVICES");
        gather(registry, ERG_VENDOR_AMD, &gpus);
        visible = ergi_visible_to_rocr(getenv("ROCR_VISIBLE_DEVICES"), gpus.gpus, gpus.count);
        apply(registry, &gpus, &visible, "ROCR_VISIBLE_DEVICES");
        gather(registry, ERG_VENDOR_INTEL, &gpus);
        visible = ergi_visible_to_level_zero(getenv("ZE_AFFINITY_MASK"), gpus.gpus, gpus.count);
        apply(registry, &gpus, &visible, "ZE_AFFINITY_MASK");
        registry->knowledge = ERGI_KNOWS_ORDER;
    }
    pthread_mutex_unlock(&registry->starting);
}
