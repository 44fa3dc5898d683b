#include "device/scope.h"

#include "base/error.h"
#include "device/discovery.h"
#include "device/environment.h"

#include <stdlib.h>

erg_status ergi_prepare_scope(ergi_registry *registry, erg_device_scope scope) {
    switch (scope) {
    case ERG_DEVICES_ALL:
        for (size_t slot = 0; ergi_compute_backends[slot]; slot++)
            ergi_start_framework(registry, slot);
        ergi_learn_visibility(registry, ERGI_KNOWS_ORDER);
        return ERG_OK;
    case ERG_DEVICES_MEASURABLE_GPUS:
    case ERG_DEVICES_UNREADABLE_GPUS:
    case ERG_DEVICES_DEFAULT_GPUS:
    case ERG_DEVICES_HIDDEN_GPUS:
        ergi_learn_visibility(registry, ERGI_KNOWS_VISIBLE);
        return ERG_OK;
    case ERG_DEVICES_MEASURABLE_CPUS: return ERG_OK;
    }
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "%d is not an erg_device_scope", (int)scope);
}

/* Sensors fix the first indices, so those need no compute driver and none can change them. */
typedef enum { EARLY_GPUS, EARLY_SLICES, OTHER_GPUS, COMPUTING_CPUS, OTHER_CPUS } group;

static group group_of(const erg_device *device) {
    if (device->id.kind == ERG_DEVICE_CPU)
        return ergi_preferred_view(device) ? COMPUTING_CPUS : OTHER_CPUS;
    if (!device->is_early || device->hidden_by)
        return OTHER_GPUS;
    return device->sensor ? EARLY_GPUS : EARLY_SLICES;
}

/* The same, whichever driver happened to start first. */
static uint64_t sort_key(const erg_device *device) {
    group its_group = group_of(device);
    uint64_t key = (uint64_t)its_group << 48;
    for (uint64_t slot = 0; its_group >= OTHER_GPUS && slot < ERGI_MAX_FRAMEWORKS; slot++)
        if (device->views[slot])
            return key | slot << 32 |
                   (uint64_t)(device->views[slot] - device->registry->views[slot].items);
    return key | (uint64_t)ERGI_MAX_FRAMEWORKS << 32 | device->rank;
}

static int compare_places(const void *a, const void *b) {
    uint64_t first = sort_key(*(erg_device *const *)a);
    uint64_t second = sort_key(*(erg_device *const *)b);
    return (first > second) - (first < second);
}

erg_status ergi_list_visible(ergi_registry *registry, erg_device_scope scope,
                             ergi_device_list *list) {
    *list = (ergi_device_list){0};
    pthread_mutex_lock(&registry->lock);
    bool ok = ERGI_RESERVE(list, registry->devices.count);
    for (size_t i = 0; ok && i < registry->devices.count; i++)
        if ((scope == ERG_DEVICES_HIDDEN_GPUS ? ergi_is_left_out
                                              : ergi_is_visible)(registry->devices.items[i]) &&
            ergi_is_in_scope(registry->devices.items[i], &scope))
            list->items[list->count++] = registry->devices.items[i];
    if (list->count)
        qsort(list->items, list->count, ERGI_ITEM_SIZE(list), compare_places);
    pthread_mutex_unlock(&registry->lock);
    return ok ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

erg_device *ergi_first_device(ergi_registry *registry, ergi_device_filter *accepts,
                              const void *argument) {
    erg_device *first = NULL;
    pthread_mutex_lock(&registry->lock);
    for (size_t i = 0; i < registry->devices.count; i++) {
        erg_device *device = registry->devices.items[i];
        if (ergi_is_visible(device) && accepts(device, argument) &&
            (!first || sort_key(device) < sort_key(first)))
            first = device;
    }
    pthread_mutex_unlock(&registry->lock);
    return erg_device_retain(first);
}

static bool is_sensed_gpu(const erg_device *device, bool is_integrated) {
    return device->id.kind == ERG_DEVICE_GPU && device->sensor &&
           is_integrated == ((device->sensor->model.warnings & ERG_WARNING_INCLUDES_CPU) != 0);
}

bool ergi_yields_to_discrete_gpu(const erg_device *device) {
    const ergi_device_list *all = &device->registry->devices;
    for (size_t i = 0; is_sensed_gpu(device, true) && i < all->count; i++)
        if (is_sensed_gpu(all->items[i], false) && ergi_is_visible(all->items[i]))
            return true;
    return false;
}

bool ergi_is_left_out(const erg_device *device) {
    return !ergi_is_visible(device) || ergi_yields_to_discrete_gpu(device);
}

bool ergi_is_in_scope(const erg_device *device, const void *scope) {
    bool is_gpu = device->id.kind == ERG_DEVICE_GPU && device->sensor;
    bool is_readable = ergi_sensor_is_readable(device->sensor);
    switch (*(const erg_device_scope *)scope) {
    case ERG_DEVICES_MEASURABLE_GPUS: return is_gpu && is_readable;
    case ERG_DEVICES_HIDDEN_GPUS:
        return is_gpu && device->board == device && !device->is_withheld &&
               ergi_sensor_lists_users(device->sensor);
    case ERG_DEVICES_MEASURABLE_CPUS: return device->id.kind == ERG_DEVICE_CPU && device->is_early;
    case ERG_DEVICES_UNREADABLE_GPUS:
        return is_gpu && !ergi_sensor_is_readable(device->board->sensor) &&
               !ergi_yields_to_discrete_gpu(device);
    case ERG_DEVICES_DEFAULT_GPUS:
        return is_gpu && is_readable && !ergi_yields_to_discrete_gpu(device);
    default: return true;
    }
}
