#include "device/discovery.h"

#include "base/error.h"
#include "base/future.h"
#include "device/adopt.h"
#include "device/gpu_list.h"
#include "sensor/drm_card.h"

#include <stdlib.h>

/* The bridges inside a card take a few bus numbers. */
enum { MAX_BUSES_BETWEEN_DIES = 7 };

static void record(ergi_outcome *outcome, erg_status status, size_t found) {
    outcome->tried = true;
    outcome->status = status;
    outcome->found = found;
    if (status != ERG_OK)
        ERGI_COPY_STRING(outcome->message, erg_last_error());
}

typedef struct {
    const ergi_sensor_backend *backend;
    ergi_sensor_list found;
} search;

static erg_status run_search(void *argument) {
    search *it = argument;
    return it->backend->discover(&it->found);
}

static void discard_search(void *argument) {
    search *it = argument;
    for (size_t i = 0; i < it->found.count; i++)
        it->found.items[i]->ops->destroy(it->found.items[i]);
    free(it->found.items);
    free(it);
}

static erg_status discover_in_time(const ergi_sensor_backend *backend, ergi_sensor_list *sensors) {
    if (backend->patience == 0)
        return backend->discover(sensors);
    search *it = malloc(sizeof *it);
    if (!it)
        return ERGI_OUT_OF_MEMORY();
    *it = (search){.backend = backend};
    ergi_future *future;
    erg_status status = ergi_future_start(run_search, discard_search, it, &future);
    if (status == ERG_OK && !ergi_future_wait_for(future, &(double){backend->patience})) {
        ergi_future_abandon(future);
        return ERGI_FAIL(ERG_ERROR_TIMEOUT,
                         "its driver did not answer in time, so its devices are not measured");
    }
    if (status == ERG_OK)
        status = ergi_future_finish(future);
    *sensors = it->found;
    free(it);
    return status;
}

static void try_sensor_backend(ergi_registry *registry, size_t slot, bool is_early) {
    const ergi_sensor_backend *backend = ergi_sensor_backends[slot];
    ergi_sensor_list sensors = {0};
    ergi_outcome outcome = {0};
    erg_status status = discover_in_time(backend, &sensors);
    for (size_t i = 0; i < sensors.count; i++)
        if (!ergi_sensor_is_readable(sensors.items[i]))
            ERGI_COPY_STRING(outcome.message, sensors.items[i]->unreadable_reason);
    record(&outcome, status, sensors.count);

    pthread_mutex_lock(&registry->lock);
    status = ergi_adopt_sensors(registry, backend, &sensors, is_early);
    if (status != ERG_OK)
        record(&outcome, status, 0);
    registry->sensors[slot] = outcome;
    pthread_mutex_unlock(&registry->lock);
    free(sensors.items);
}

static void try_sensor_backends(ergi_registry *registry, bool last_resorts, bool is_early) {
    for (size_t slot = 0; slot < ERGI_MAX_SENSOR_BACKENDS && ergi_sensor_backends[slot]; slot++)
        if (ergi_sensor_backends[slot]->starts_compute_driver == last_resorts &&
            !registry->sensors[slot].tried)
            try_sensor_backend(registry, slot, is_early);
}

/* The last resort is Sysman, which can help only Intel's GPUs. */
static bool is_intel_gpu(const ergi_hardware_id *id) {
    return id->vendor == ERG_VENDOR_INTEL && id->kind == ERG_DEVICE_GPU;
}

static bool sensors_need_last_resort(const ergi_registry *registry) {
    bool measures_a_gpu = false;
    for (size_t i = 0; i < registry->devices.count; i++) {
        const erg_device *device = registry->devices.items[i];
        bool readable = ergi_sensor_is_readable(device->sensor);
        if (!readable && is_intel_gpu(&device->id))
            return true;
        measures_a_gpu |= readable && device->id.kind == ERG_DEVICE_GPU;
    }
    return !measures_a_gpu;
}

static bool view_needs_last_resort(const ergi_registry *registry, const ergi_hardware_id *id) {
    for (size_t i = 0; i < registry->devices.count; i++)
        if (ergi_same_pci(&registry->devices.items[i]->id, id))
            return false;
    return is_intel_gpu(id);
}

static bool is_die(const erg_device *device, bool has_the_sensor) {
    return (device->sensor->model.warnings & ERG_WARNING_SHARED_SENSOR) &&
           ergi_sensor_is_readable(device->sensor) == has_the_sensor;
}

/* The first die of an MI250 has the sensor for both, and the second is the next GPU on the bus. */
static void pair_dies(ergi_registry *registry) {
    ergi_gpu_list list;
    ergi_gpu_list_gather(&list, registry, ERG_VENDOR_AMD);
    for (size_t i = 1; i < list.count; i++) {
        erg_device *first = list.devices[i - 1];
        erg_device *second = list.devices[i];
        if (is_die(first, true) && is_die(second, false) &&
            first->id.pci.domain == second->id.pci.domain &&
            second->id.pci.bus - first->id.pci.bus <= MAX_BUSES_BETWEEN_DIES) {
            second->board = first;
            ergi_drm_join_dies(first->sensor, second->sensor);
        }
    }
}

erg_status ergi_discover_sensors(ergi_registry *registry) {
    try_sensor_backends(registry, false, true);
    if (sensors_need_last_resort(registry))
        try_sensor_backends(registry, true, true);
    pair_dies(registry);
    return ergi_adopt_slices(registry);
}

static void try_framework(ergi_registry *registry, size_t slot) {
    ergi_compute_device_list views = {0};
    ergi_outcome outcome = {0};
    erg_status status = ergi_compute_backends[slot]->discover(&views);
    record(&outcome, status, views.count);
    for (size_t i = 0; i < views.count; i++)
        if (view_needs_last_resort(registry, &views.items[i].id))
            try_sensor_backends(registry, true, false);

    pthread_mutex_lock(&registry->lock);
    registry->views[slot] = views;
    status = ergi_adopt_views(registry, slot);
    if (status != ERG_OK)
        record(&outcome, status, 0);
    registry->frameworks[slot] = outcome;
    pthread_mutex_unlock(&registry->lock);
}

void ergi_start_framework(ergi_registry *registry, size_t slot) {
    pthread_mutex_lock(&registry->lock);
    bool tried = registry->frameworks[slot].tried;
    pthread_mutex_unlock(&registry->lock);
    if (tried)
        return;
    pthread_mutex_lock(&registry->starting);
    if (!registry->frameworks[slot].tried)
        try_framework(registry, slot);
    pthread_mutex_unlock(&registry->starting);
}
