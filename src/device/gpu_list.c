#include "device/gpu_list.h"

#include <string.h>

static uint64_t bus_order(const erg_device *device) {
    const ergi_pci_address *pci = &device->id.pci;
    return (uint64_t)pci->domain << 24 | (uint64_t)pci->bus << 16 | (uint64_t)pci->device << 8 |
           pci->function;
}

/* A board that failed before it gave an address has no place in any order. */
static bool belongs(const ergi_gpu_list *list, const erg_device *device) {
    return device->is_early && device->sensor && device->id.kind == ERG_DEVICE_GPU &&
           device->id.vendor == list->vendor &&
           (device->id.pci.known || ergi_has_uuid(&device->id) ||
            ergi_sensor_is_readable(device->sensor));
}

void ergi_gpu_list_gather(ergi_gpu_list *list, ergi_registry *registry, erg_vendor vendor) {
    list->registry = registry;
    list->vendor = vendor;
    list->count = list->withheld_count = 0;
    for (size_t i = 0; i < registry->devices.count && list->count < ERGI_MAX_GPUS; i++) {
        erg_device *device = registry->devices.items[i];
        if (!belongs(list, device))
            continue;
        size_t at = list->count++;
        for (; at > 0 && bus_order(list->devices[at - 1]) > bus_order(device); at--)
            list->devices[at] = list->devices[at - 1];
        list->devices[at] = device;
    }
    for (size_t i = 0; i < list->count; i++) {
        list->gpus[i] = (ergi_gpu){0};
        memcpy(list->gpus[i].uuid, list->devices[i]->id.uuid, ERGI_UUID_BYTES);
    }
}

void ergi_gpu_list_show(const ergi_gpu_list *list, const ergi_hardware_id *id,
                        ergi_visible *visible) {
    for (size_t i = 0; i < list->count; i++) {
        const erg_device *board = list->devices[i];
        if (board && (ergi_same_uuid(&board->id, id) || ergi_same_pci(&board->id, id))) {
            ergi_visible_add(visible, i);
            return;
        }
    }
}

bool ergi_gpu_list_ask_driver(const ergi_gpu_list *list, erg_framework framework,
                              ergi_visible *visible) {
    int slot = ergi_framework_slot(framework);
    if (slot < 0)
        return false;
    const ergi_compute_device_list *views = &list->registry->views[slot];
    for (size_t i = 0; i < views->count; i++)
        ergi_gpu_list_show(list, &views->items[i].id, visible);
    return views->count > 0;
}

/* The board's first place among the visible ones, or their count. */
static size_t place_of(const ergi_gpu_list *list, const ergi_visible *visible,
                       const erg_device *board) {
    size_t place = 0;
    while (place < visible->count && list->devices[visible->gpus[place]] != board)
        place++;
    return place;
}

static bool is_withheld(const ergi_gpu_list *list, const erg_device *board) {
    for (size_t i = 0; i < list->withheld_count; i++)
        if (list->withheld[i] == board)
            return true;
    return false;
}

static void hide_slices(const ergi_registry *registry, const erg_device *board, uint64_t named,
                        const char *variable) {
    uint64_t bit = 1;
    for (size_t i = 0; i < registry->devices.count; i++) {
        erg_device *slice = registry->devices.items[i];
        if (slice->sensor || slice->board != board || !slice->is_early)
            continue;
        slice->hidden_by = board->hidden_by || (named && !(named & bit)) ? variable : NULL;
        bit <<= 1;
    }
}

void ergi_gpu_list_apply(const ergi_gpu_list *list, const ergi_visible *visible,
                         const char *variable) {
    ergi_registry *registry = list->registry;
    size_t first = SIZE_MAX; /* vendors keep the order of their sensor back ends */
    size_t last_place = visible->count;
    pthread_mutex_lock(&registry->lock);
    for (size_t i = 0; i < registry->devices.count; i++) {
        erg_device *board = registry->devices.items[i];
        if (!belongs(list, board))
            continue;
        first = i < first ? i : first;
        size_t place = place_of(list, visible, board);
        bool is_named = place < visible->count;
        board->is_withheld = !is_named && is_withheld(list, board);
        board->hidden_by = board->is_withheld ? "lack of access to its render node in /dev/dri"
                           : is_named         ? NULL
                                              : variable;
        board->rank = first * ERGI_RANK_STEP + (is_named ? place : last_place++);
        hide_slices(registry, board, is_named ? visible->slices[visible->gpus[place]] : 0,
                    variable);
    }
    /* A visible die is measured through its board. */
    for (size_t i = 0; i < list->count; i++)
        if (list->devices[i] && !list->devices[i]->hidden_by)
            list->devices[i]->board->hidden_by = NULL;
    pthread_mutex_unlock(&registry->lock);
}
