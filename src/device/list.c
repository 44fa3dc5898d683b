/* The list of devices, and the default one. */
#include "base/error.h"
#include "device/discovery.h"
#include "device/environment.h"
#include "device/init.h"
#include "device/report.h"
#include "device/scope.h"

#include <stdlib.h>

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
        status = ergi_list_visible(registry, scope, &visible);
    *count = visible.count;
    for (size_t i = 0; i < visible.count && i < capacity; i++)
        devices[i] = erg_device_retain(visible.items[i]);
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
    erg_device *device = ergi_first_device(registry, ergi_is_in_scope,
                                           &(erg_device_scope){ERG_DEVICES_DEFAULT_GPUS});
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
