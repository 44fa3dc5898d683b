/* Which devices are listed, in what order, and which is the default. */
#include "device/registry.h"

#include "base/error.h"

#include <stdlib.h>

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

/* CUDA and Level Zero obey the variables themselves, and have the last word: the program may have
 * changed one between our reading it and their start. */
bool ergi_is_visible(const erg_device *device) {
    const ergi_compute_device *view = ergi_preferred_view(device);
    return !(device->hidden_by || device->board->hidden_by) ||
           (view && view->backend->framework != ERG_FRAMEWORK_OPENCL);
}

erg_status ergi_list_visible(ergi_registry *registry, ergi_device_list *list) {
    *list = (ergi_device_list){0};
    pthread_mutex_lock(&registry->lock);
    bool ok = ERGI_RESERVE(list, registry->devices.count);
    for (size_t i = 0; ok && i < registry->devices.count; i++)
        if (ergi_is_visible(registry->devices.items[i]))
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

static bool is_measurable_gpu(const erg_device *device, const void *unused) {
    (void)unused;
    return device->id.kind == ERG_DEVICE_GPU && ergi_sensor_is_readable(device->sensor);
}

static bool is_in_scope(const erg_device *device, erg_device_scope scope) {
    switch (scope) {
    case ERG_DEVICES_MEASURABLE_GPUS: return is_measurable_gpu(device, NULL);
    case ERG_DEVICES_MEASURABLE_CPUS: return device->id.kind == ERG_DEVICE_CPU && device->is_early;
    case ERG_DEVICES_UNREADABLE_GPUS:
        return device->id.kind == ERG_DEVICE_GPU && device->sensor &&
               !ergi_sensor_is_readable(device->sensor);
    default: return true;
    }
}

erg_status erg_device_list(erg_device_scope scope, erg_device **devices, size_t capacity,
                           size_t *count) {
    ERGI_REQUIRE(count);
    *count = 0;
    if (capacity)
        ERGI_REQUIRE(devices);
    ergi_registry *registry;
    ERGI_TRY(ergi_registry_acquire(&registry));
    ergi_device_list visible = {0};
    erg_status status = ergi_prepare_scope(registry, scope);
    if (status == ERG_OK)
        status = ergi_list_visible(registry, &visible);
    for (size_t i = 0; i < visible.count; i++) {
        if (!is_in_scope(visible.items[i], scope))
            continue;
        if (*count < capacity)
            devices[*count] = erg_device_retain(visible.items[i]);
        ++*count;
    }
    free(visible.items);
    ergi_registry_release(registry);
    return status;
}

static bool computes_as(const erg_device *device, const void *kind) {
    return ergi_preferred_view(device) &&
           (!kind || device->id.kind == *(const erg_device_kind *)kind);
}

static erg_device *choose_default(ergi_registry *registry) {
    ergi_learn_visibility(registry, ERGI_KNOWS_ORDER);
    erg_device *device = ergi_first_device(registry, is_measurable_gpu, NULL);
    for (size_t slot = 0; !device && ergi_compute_backends[slot]; slot++) {
        ergi_start_framework(registry, slot);
        device = ergi_first_device(registry, computes_as, &(erg_device_kind){ERG_DEVICE_GPU});
    }
    return device ? device : ergi_first_device(registry, computes_as, NULL);
}

erg_status erg_device_default(erg_device **device) {
    ERGI_REQUIRE(device);
    *device = NULL;
    ergi_registry *registry;
    ERGI_TRY(ergi_registry_acquire(&registry));
    *device = choose_default(registry);
    erg_status status = *device
                            ? ERG_OK
                            : ergi_fail_with_reports(registry, ERG_DEVICES_ALL, ERG_ERROR_NO_DEVICE,
                                                     "no device has a sensor or a compute runtime");
    ergi_registry_release(registry);
    return status;
}
