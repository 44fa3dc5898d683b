/* Which NVIDIA boards CUDA shows, and in what order. NVML's identities settle that on most
 * machines; CUDA itself is asked only where they do not. */
#include "device/fleet.h"

#include "device/cuda_helper.h"

#include <stdlib.h>
#include <string.h>

#define VARIABLE "CUDA_VISIBLE_DEVICES"

enum { MAX_SLICES = 1024 };

static void note_slices(ergi_fleet *fleet, uint8_t uuids[MAX_SLICES][ERGI_UUID_BYTES]) {
    const ergi_device_list *devices = &fleet->registry->devices;
    size_t used = 0;
    for (size_t gpu = 0; gpu < fleet->count; gpu++) {
        fleet->gpus[gpu].slices = uuids[used < MAX_SLICES ? used : 0];
        for (size_t i = 0; i < devices->count && used < MAX_SLICES; i++) {
            const erg_device *slice = devices->items[i];
            if (slice->board != fleet->devices[gpu] || slice->board == slice || !slice->is_early)
                continue;
            memcpy(uuids[used++], slice->id.uuid, ERGI_UUID_BYTES);
            fleet->gpus[gpu].slice_count++;
        }
    }
}

/* CUDA puts the fastest first, by a rule of its own, and equals in the order of the bus. It leaves
 * some boards out of the count while any has MIG slices. */
static bool counts_in_bus_order(const ergi_fleet *fleet) {
    const char *order = getenv("CUDA_DEVICE_ORDER");
    bool by_bus = order && strcmp(order, "PCI_BUS_ID") == 0;
    for (size_t i = 1; i < fleet->count; i++) {
        bool is_alike = strcmp(fleet->devices[i]->id.name, fleet->devices[0]->id.name) == 0;
        bool has_slices = fleet->gpus[i].slice_count || fleet->gpus[0].slice_count;
        if (has_slices || !(by_bus || is_alike))
            return false;
    }
    return true;
}

/* Leaves `visible` alone where CUDA does not work, since then nothing runs in its order. */
static erg_status ask_cuda(const ergi_fleet *fleet, ergi_visible *visible) {
    ergi_visible shown = {0};
    if (!ergi_fleet_ask_driver(fleet, ERG_FRAMEWORK_CUDA, &shown)) {
        ergi_cuda_answer answer;
        erg_status status = ergi_cuda_helper_ask(ERGI_CUDA_HELPER_SECONDS, &answer);
        if (status != ERG_OK || !answer.cuda_works)
            return status;
        for (size_t i = 0; i < answer.count; i++) {
            ergi_hardware_id id = {.pci = answer.gpus[i].pci};
            memcpy(id.uuid, answer.gpus[i].uuid, sizeof id.uuid);
            ergi_fleet_show(fleet, &id, &shown);
        }
    }
    memcpy(shown.slices, visible->slices, sizeof shown.slices);
    *visible = shown;
    return ERG_OK;
}

static void note_doubt(ergi_registry *registry) {
    pthread_mutex_lock(&registry->lock);
    snprintf(registry->visibility_note, sizeof registry->visibility_note,
             "CUDA's order is unknown, so every NVIDIA GPU counts as visible (%s); set "
             "CUDA_DEVICE_ORDER=PCI_BUS_ID, or name GPUs by UUID",
             erg_last_error());
    pthread_mutex_unlock(&registry->lock);
}

ergi_knowledge ergi_apply_cuda_order(ergi_fleet *fleet, ergi_knowledge needed) {
    uint8_t slice_uuids[MAX_SLICES][ERGI_UUID_BYTES];
    note_slices(fleet, slice_uuids);
    const char *value = getenv(VARIABLE);
    ergi_visible visible = ergi_visible_to_cuda(value, fleet->gpus, fleet->count);

    bool doubts_order = (!value || visible.used_indices) && !counts_in_bus_order(fleet);
    bool doubts_set = (doubts_order || visible.unknown_slice) && visible.count < fleet->count;
    bool asks = doubts_set || (doubts_order && needed == ERGI_KNOWS_ORDER);
    /* A guess could pass an idle GPU's energy off as the working one's. */
    bool is_blind = asks && ask_cuda(fleet, &visible) != ERG_OK;
    if (is_blind)
        note_doubt(fleet->registry);
    ergi_fleet_apply(fleet, &visible, value && !is_blind ? VARIABLE : NULL);
    return doubts_order && !asks ? ERGI_KNOWS_VISIBLE : ERGI_KNOWS_ORDER;
}
