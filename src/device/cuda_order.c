#include "device/cuda_order.h"

#include "device/cuda_helper.h"

#include <stdlib.h>
#include <string.h>

#define VARIABLE "CUDA_VISIBLE_DEVICES"

enum { MAX_SLICES = 1024 };

static void note_slices(ergi_gpu_list *list, uint8_t uuids[MAX_SLICES][ERGI_UUID_BYTES]) {
    const ergi_device_list *devices = &list->registry->devices;
    size_t used = 0;
    for (size_t gpu = 0; gpu < list->count; gpu++) {
        list->gpus[gpu].slices = uuids[used < MAX_SLICES ? used : 0];
        for (size_t i = 0; i < devices->count && used < MAX_SLICES; i++) {
            const erg_device *slice = devices->items[i];
            if (slice->board != list->devices[gpu] || slice->board == slice || !slice->is_early)
                continue;
            memcpy(uuids[used++], slice->id.uuid, ERGI_UUID_BYTES);
            list->gpus[gpu].slice_count++;
        }
    }
}

/* CUDA puts the fastest first, by a rule of its own, and equals in the order of the bus. It leaves
 * some boards out of the count while any has MIG slices. */
static bool counts_in_bus_order(const ergi_gpu_list *list) {
    const char *order = getenv("CUDA_DEVICE_ORDER");
    bool by_bus = order && strcmp(order, "PCI_BUS_ID") == 0;
    for (size_t i = 1; i < list->count; i++) {
        bool is_alike = strcmp(list->devices[i]->id.name, list->devices[0]->id.name) == 0;
        bool has_slices = list->gpus[i].slice_count || list->gpus[0].slice_count;
        if (has_slices || !(by_bus || is_alike))
            return false;
    }
    return true;
}

/* Leaves `visible` alone where CUDA does not work, since then nothing runs in its order. */
static erg_status ask_cuda(const ergi_gpu_list *list, ergi_visible *visible) {
    ergi_visible shown = {0};
    if (!ergi_gpu_list_ask_driver(list, ERG_FRAMEWORK_CUDA, &shown)) {
        ergi_cuda_answer answer;
        erg_status status = ergi_cuda_helper_ask(ERGI_CUDA_HELPER_SECONDS, &answer);
        if (status != ERG_OK || !answer.cuda_works)
            return status;
        for (size_t i = 0; i < answer.count; i++) {
            ergi_hardware_id id = {.pci = answer.gpus[i].pci};
            memcpy(id.uuid, answer.gpus[i].uuid, sizeof id.uuid);
            ergi_gpu_list_show(list, &id, &shown);
        }
    }
    memcpy(shown.slices, visible->slices, sizeof shown.slices);
    *visible = shown;
    return ERG_OK;
}

static void note_unknown_order(ergi_registry *registry) {
    pthread_mutex_lock(&registry->lock);
    snprintf(registry->visibility_note, sizeof registry->visibility_note,
             "CUDA's order is unknown, so every NVIDIA GPU counts as visible (%s); set "
             "CUDA_DEVICE_ORDER=PCI_BUS_ID, or name GPUs by UUID",
             erg_last_error());
    pthread_mutex_unlock(&registry->lock);
}

ergi_knowledge ergi_apply_cuda_order(ergi_gpu_list *list, ergi_knowledge needed) {
    uint8_t slice_uuids[MAX_SLICES][ERGI_UUID_BYTES];
    note_slices(list, slice_uuids);
    const char *value = getenv(VARIABLE);
    ergi_visible visible = ergi_visible_to_cuda(value, list->gpus, list->count);

    bool order_is_unknown = (!value || visible.used_indices) && !counts_in_bus_order(list);
    bool set_is_unknown =
        (order_is_unknown || visible.unknown_slice) && visible.count < list->count;
    bool asks = set_is_unknown || (order_is_unknown && needed == ERGI_KNOWS_ORDER);
    /* A guess could pass an idle GPU's energy off as the working one's. */
    bool is_blind = asks && ask_cuda(list, &visible) != ERG_OK;
    if (is_blind)
        note_unknown_order(list->registry);
    ergi_gpu_list_apply(list, &visible, value && !is_blind ? VARIABLE : NULL);
    return order_is_unknown && !asks ? ERGI_KNOWS_VISIBLE : ERGI_KNOWS_ORDER;
}
