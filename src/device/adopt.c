#include "device/adopt.h"

#include "base/error.h"
#include "base/fork.h"
#include "device/identity.h"
#include "device/package_sum.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SLICES_OF_A_BOARD = 16 };

static erg_device *add_device(ergi_registry *registry, const ergi_sighting *sighting, int board) {
    erg_device *device = calloc(1, sizeof *device);
    if (!device || !ERGI_PUSH(&registry->devices, device)) {
        free(device);
        return NULL;
    }
    device->generation = ergi_generation();
    device->registry = registry;
    device->board = board == ERGI_NO_MATCH ? device : registry->devices.items[board];
    device->id = sighting->id;
    device->sighting = *sighting;
    device->rank = (registry->devices.count - 1) * ERGI_RANK_STEP;
    ergi_assign_unique_id(registry, device);
    return device;
}

static void learn_ids(ergi_hardware_id *known, const ergi_hardware_id *seen) {
    if (!ergi_has_uuid(known))
        memcpy(known->uuid, seen->uuid, sizeof known->uuid);
    if (!known->pci.known)
        known->pci = seen->pci;
}

/* Sets devices[i] to the known or new device of each sighting; NULL once memory has run out. */
static erg_status place(ergi_registry *registry, ergi_sighting *batch, size_t count,
                        erg_device **devices) {
    size_t known_count = registry->devices.count;
    ergi_sighting *known = calloc(known_count + 1, sizeof *known);
    ergi_match *matches = calloc(count, sizeof *matches);
    bool ok = known && matches;
    for (size_t k = 0; ok && k < known_count; k++)
        known[k] = registry->devices.items[k]->sighting;
    if (ok)
        ergi_merge(known, known_count, batch, count, matches);
    for (size_t i = 0; ok && i < count; i++) {
        devices[i] = matches[i].same == ERGI_NO_MATCH
                         ? add_device(registry, &batch[i], matches[i].board)
                         : registry->devices.items[matches[i].same];
        ok = devices[i] != NULL;
        if (ok)
            learn_ids(&devices[i]->sighting.id, &batch[i].id);
    }
    free(known);
    free(matches);
    return ok ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

/* Gives the device the better of its own sensor and `sensor`, and returns the other. */
static ergi_sensor *offer_sensor(erg_device *device, const ergi_sensor_backend *backend,
                                 ergi_sensor *sensor) {
    ergi_sensor *own = device->sensor;
    if (own && (ergi_sensor_is_readable(own) || !ergi_sensor_is_readable(sensor)))
        return sensor;
    device->sensor = sensor;
    device->sensor_backend = backend;
    return own;
}

erg_status ergi_adopt_sensors(ergi_registry *registry, const ergi_sensor_backend *backend,
                              ergi_sensor_list *sensors, bool is_early) {
    if (sensors->count == 0)
        return ERG_OK;
    size_t published = is_early ? 0 : registry->devices.count;
    ergi_sighting *batch = calloc(sensors->count, sizeof *batch);
    erg_device **devices = calloc(sensors->count, sizeof(erg_device *));
    for (size_t i = 0; batch && i < sensors->count; i++)
        batch[i] = (ergi_sighting){.id = sensors->items[i]->id, .is_sensor = true};
    erg_status status =
        batch && devices ? place(registry, batch, sensors->count, devices) : ERGI_OUT_OF_MEMORY();

    for (size_t i = 0; i < sensors->count; i++) {
        ergi_sensor *spare = sensors->items[i];
        /* A device that a caller may hold keeps the sensor that it has. */
        if (devices && devices[i] && !(published && devices[i]->is_early)) {
            devices[i]->is_early = is_early;
            spare = offer_sensor(devices[i], backend, spare);
        }
        if (spare)
            spare->ops->destroy(spare);
    }
    free(batch);
    free(devices);
    return status;
}

erg_status ergi_adopt_slices(ergi_registry *registry) {
    size_t boards = registry->devices.count;
    for (size_t board = 0; board < boards; board++) {
        ergi_sensor *sensor = registry->devices.items[board]->sensor;
        ergi_hardware_id ids[MAX_SLICES_OF_A_BOARD];
        size_t count = 0;
        if (!sensor->ops->list_partitions ||
            sensor->ops->list_partitions(sensor, ids, ERGI_COUNT_OF(ids), &count) != ERG_OK)
            continue;
        for (size_t i = 0; i < count && i < ERGI_COUNT_OF(ids); i++) {
            ergi_sighting sighting = {.id = ids[i], .is_partition = true};
            erg_device *slice = add_device(registry, &sighting, (int)board);
            if (!slice)
                return ERGI_OUT_OF_MEMORY();
            slice->is_early = true;
            sensor->model.warnings |= ERG_WARNING_SHARED_SENSOR;
        }
    }
    return ERG_OK;
}

/* An OpenCL CPU device runs on every package, so where there are several it needs a device of its
 * own, whose sensor covers them all. */
static erg_status add_all_packages(ergi_registry *registry, const ergi_hardware_id *id) {
    const ergi_sensor_backend *backend = NULL;
    size_t packages = 0;
    for (size_t i = 0; i < registry->devices.count; i++) {
        const erg_device *device = registry->devices.items[i];
        if (device->id.kind != ERG_DEVICE_CPU)
            continue;
        if (!device->is_early)
            return ERG_OK;
        backend = device->sensor_backend;
        packages++;
    }
    if (packages < 2)
        return ERG_OK;
    ergi_sensor *sum;
    ERGI_TRY(ergi_package_sum_create(backend, packages, &sum));
    erg_device *device = add_device(registry, &(ergi_sighting){.id = *id}, ERGI_NO_MATCH);
    if (!device) {
        sum->ops->destroy(sum);
        return ERGI_OUT_OF_MEMORY();
    }
    offer_sensor(device, backend, sum);
    return ERG_OK;
}

/* Of two platforms that show one card, the one with the later OpenCL version is likelier to work.
 */
static void offer_view(erg_device *device, size_t slot, const ergi_compute_device *view) {
    const ergi_compute_device *own = device->views[slot];
    if (!own || strcmp(view->info.compute_capability, own->info.compute_capability) > 0)
        device->views[slot] = view;
}

static erg_status adopt_platform(ergi_registry *registry, size_t slot,
                                 const ergi_compute_device *views, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (views[i].id.kind == ERG_DEVICE_CPU)
            ERGI_TRY(add_all_packages(registry, &views[i].id));
    ergi_sighting *batch = calloc(count, sizeof *batch);
    erg_device **devices = calloc(count, sizeof(erg_device *));
    for (size_t i = 0; batch && i < count; i++)
        batch[i] = (ergi_sighting){.id = views[i].id,
                                   .is_partition = views[i].is_partition,
                                   .lacks_pci_domain = views[i].lacks_pci_domain};
    erg_status status =
        batch && devices ? place(registry, batch, count, devices) : ERGI_OUT_OF_MEMORY();
    for (size_t i = 0; devices && i < count && devices[i]; i++)
        offer_view(devices[i], slot, &views[i]);
    free(batch);
    free(devices);
    return status;
}

erg_status ergi_adopt_views(ergi_registry *registry, size_t slot) {
    const ergi_compute_device_list *views = &registry->views[slot];
    for (size_t start = 0, end; start < views->count; start = end) {
        const void *platform = views->items[start].native_platform;
        for (end = start + 1; end < views->count && views->items[end].native_platform == platform;)
            end++;
        ERGI_TRY(adopt_platform(registry, slot, &views->items[start], end - start));
    }
    return ERG_OK;
}
