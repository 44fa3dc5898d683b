/* A device's frameworks, sensor and information. */
#include "device/device.h"

#include "base/error.h"
#include "base/sized.h"
#include "device/discovery.h"
#include "device/report.h"
#include "device/scope.h"

/* False where starting the driver could not help. */
static bool might_support(const erg_device *device, erg_framework framework) {
    if (framework == ERG_FRAMEWORK_OPENCL)
        return true;
    erg_vendor maker = framework == ERG_FRAMEWORK_CUDA ? ERG_VENDOR_NVIDIA : ERG_VENDOR_INTEL;
    return device->id.kind != ERG_DEVICE_CPU &&
           (device->id.vendor == maker || device->id.vendor == ERG_VENDOR_OTHER);
}

/* A board that is split up computes on its first part, as CUDA's device 0 does. */
static const ergi_compute_device *view_through(erg_device *device, size_t slot, bool *is_own) {
    ergi_registry *registry = device->registry;
    if (might_support(device, ergi_compute_backends[slot]->framework))
        ergi_start_framework(registry, slot);
    pthread_mutex_lock(&registry->lock);
    const ergi_compute_device *view = device->views[slot];
    *is_own = view != NULL;
    for (size_t i = 0; !view && i < registry->devices.count; i++)
        if (registry->devices.items[i]->board == device)
            view = registry->devices.items[i]->views[slot];
    pthread_mutex_unlock(&registry->lock);
    return view;
}

static erg_status explain_missing_view(erg_device *device, size_t slot) {
    const ergi_compute_backend *backend = ergi_compute_backends[slot];
    const char *framework = erg_framework_name(backend->framework);
    if (!might_support(device, backend->framework))
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "%s cannot use %s", device->id.name, framework);
    /* An outcome no longer changes once its back end has been tried. */
    const ergi_outcome *outcome = &device->registry->frameworks[slot];
    if (outcome->status != ERG_OK)
        return ERGI_FAIL(outcome->status, "%s cannot use %s: %s; %s", device->id.name, framework,
                         outcome->message, backend->remedy);
    return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "no %s driver shows %s; %s", framework, device->id.name,
                     backend->remedy);
}

static erg_status preferred_view(erg_device *device, const ergi_compute_device **view) {
    char causes[ERGI_MAX_FRAMEWORKS * ERG_MESSAGE_SIZE];
    ergi_text text = ergi_text_start(causes, sizeof causes);
    for (size_t slot = 0; ergi_compute_backends[slot]; slot++) {
        bool is_own;
        *view = view_through(device, slot, &is_own);
        if (*view)
            return ERG_OK;
        if (might_support(device, ergi_compute_backends[slot]->framework)) {
            explain_missing_view(device, slot);
            ergi_text_add(&text, "\n  %s", erg_last_error());
        }
    }
    return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "%s has no compute runtime%s", device->id.name, causes);
}

erg_status ergi_device_compute(erg_device *device, erg_framework framework,
                               const ergi_compute_device **view) {
    ERGI_TRY(ergi_device_check(device));
    if (framework == ERG_FRAMEWORK_NONE)
        return preferred_view(device, view);
    if (framework != ERG_FRAMEWORK_CUDA && framework != ERG_FRAMEWORK_LEVEL_ZERO &&
        framework != ERG_FRAMEWORK_OPENCL)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "%d is not one erg_framework", (int)framework);
    int slot = ergi_framework_slot(framework);
    if (slot < 0)
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "this build has no %s back end",
                         erg_framework_name(framework));
    bool is_own;
    *view = view_through(device, (size_t)slot, &is_own);
    return *view ? ERG_OK : explain_missing_view(device, (size_t)slot);
}

erg_status erg_device_get_native(erg_device *device, erg_framework framework, void **handle,
                                 void **platform) {
    ERGI_REQUIRE(handle);
    const ergi_compute_device *view;
    ERGI_TRY(ergi_device_compute(device, framework, &view));
    *handle = view->native_device;
    if (platform)
        *platform = view->native_platform;
    return ERG_OK;
}

erg_status ergi_device_sensor(erg_device *device, ergi_sensor **sensor) {
    ERGI_TRY(ergi_device_check(device));
    ergi_sensor *own = device->board->sensor;
    *sensor = ergi_sensor_is_readable(own) ? own : NULL;
    if (*sensor)
        return ERG_OK;
    if (own)
        return ERGI_FAIL(ERG_ERROR_NO_SENSOR, "%s", own->unreadable_reason);
    char summary[ERG_NAME_SIZE + ERG_ID_SIZE];
    snprintf(summary, sizeof summary, "%s has no energy sensor", device->id.name);
    erg_device_scope scope = device->id.kind == ERG_DEVICE_CPU ? ERG_DEVICES_MEASURABLE_CPUS
                                                               : ERG_DEVICES_MEASURABLE_GPUS;
    return ergi_fail_with_reports(device->registry, scope, ERG_ERROR_NO_SENSOR, summary);
}

ergi_sensor *ergi_device_any_sensor(erg_device *device) {
    return device->board->sensor;
}

static erg_device_info info_from_frameworks(erg_device *device) {
    erg_device_info info = {
        .memory_total_bytes = -1,
        .memory_free_bytes = -1,
        .compute_units = -1,
        .max_work_group_size = -1,
        .capability_major = -1,
        .capability_minor = -1,
        .fp64 = -1,
    };
    unsigned frameworks = 0;
    for (size_t slot = 0; ergi_compute_backends[slot]; slot++) {
        bool is_own;
        const ergi_compute_device *view = view_through(device, slot, &is_own);
        if (!view)
            continue;
        if (!frameworks) {
            info = view->info;
            info.framework = ergi_compute_backends[slot]->framework;
            if (!is_own)
                info.memory_total_bytes = info.memory_free_bytes = info.compute_units = -1;
        }
        frameworks |= ergi_compute_backends[slot]->framework;
    }
    info.frameworks = frameworks;
    return info;
}

erg_status erg_device_get_info(erg_device *device, erg_device_info *info) {
    ERGI_TRY(ergi_device_check(device));
    ERGI_TRY(ERGI_SIZED_CHECK(info));
    erg_device_info ours = info_from_frameworks(device);
    /* Only a sensor knows the free memory without a context; its total goes with it. */
    erg_device_state state = ERG_INIT(erg_device_state);
    ERGI_TRY(erg_device_get_state(device, &state));
    if (state.memory_total_bytes >= 0 &&
        (state.memory_free_bytes >= 0 || ours.memory_total_bytes < 0)) {
        ours.memory_total_bytes = state.memory_total_bytes;
        ours.memory_free_bytes = state.memory_free_bytes;
    }
    return ERGI_SIZED_WRITE(info, &ours);
}

bool ergi_device_is_hidden(erg_device *device) {
    pthread_mutex_lock(&device->registry->lock);
    bool is_hidden = ergi_is_left_out(device);
    pthread_mutex_unlock(&device->registry->lock);
    return is_hidden;
}
