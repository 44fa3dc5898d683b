#include "render/calibration.h"

#include "common/json.h"
#include "common/text.h"
#include "render/calibration_text.h"
#include "render/energy.h"
#include "render/record.h"

#include <gpuerg_private.h>

#define SET_FIGURE(entry, calibration, name) json_set_number(entry, #name, (calibration)->name)

static void set_figures(json_t *entry, const erg_calibration *calibration) {
    SET_FIGURE(entry, calibration, unix_seconds);
    SET_FIGURE(entry, calibration, power_limit_watts);
    SET_FIGURE(entry, calibration, idle_watts);
    SET_FIGURE(entry, calibration, active_watts);
    SET_FIGURE(entry, calibration, peak_watts);
    SET_FIGURE(entry, calibration, flops_per_second);
    SET_FIGURE(entry, calibration, flops_per_joule);
    SET_FIGURE(entry, calibration, flops_per_joule_error);
    SET_FIGURE(entry, calibration, bytes_per_second);
    SET_FIGURE(entry, calibration, bytes_per_joule);
    SET_FIGURE(entry, calibration, bytes_per_joule_error);
    SET_FIGURE(entry, calibration, counter_period_seconds);
    SET_FIGURE(entry, calibration, counter_period_seconds_error);
    SET_FIGURE(entry, calibration, counter_lag_seconds);
    SET_FIGURE(entry, calibration, counter_lag_seconds_error);
    SET_FIGURE(entry, calibration, power_lag_seconds);
    SET_FIGURE(entry, calibration, power_lag_seconds_error);
}

static json_t *json_of_costs(const erg_count_costs *costs) {
    static const char *const keys[ERG_COUNTERS] = {
        NULL,         "tensor_cycles",   "instructions",      "l1_wavefronts",
        "l2_sectors", "dram_read_bytes", "dram_written_bytes"};
    json_t *object = json_object();
    for (int i = ERG_COUNTER_CYCLES + 1; i < ERG_COUNTERS; i++)
        json_set_number(object, keys[i], costs->joules[i]);
    return object;
}

/* A measurement's usual remedies, such as more time, do not all apply to a calibration. */
void calibration_warn(warning_list *list, const calibrated_device *device) {
    uint32_t warnings = device->calibration.warnings;
    const char *name = device->identity.name;
    if (warnings & ERG_WARNING_NO_SENSOR)
        warnings_add(list, "no_sensor",
                     "%s: it had no readable sensor, so only its throughput was measured", name);
    if (warnings & ERG_WARNING_IMPRECISE)
        warnings_add(list, "imprecise", "%s: its power or speed was not steady to 1%%", name);
    erg_energy energy = unknown_energy(0);
    energy.warnings = warnings;
    warnings_add_energy(list, &energy, ~(uint32_t)(ERG_WARNING_NO_SENSOR | ERG_WARNING_IMPRECISE),
                        name);
}

static void add_device(json_t *devices, const calibrated_device *device) {
    json_t *entry = json_append_object(devices);
    json_set_identity(entry, &device->identity);
    set_figures(entry, &device->calibration);
    json_object_set_new(entry, "joules_per_count",
                        device->costs ? json_of_costs(device->costs) : json_null());
    json_set_calibration(entry, device->identity.sensor);
    json_set_string(entry, "file", device->path);
    warning_list warnings = {0};
    calibration_warn(&warnings, device);
    json_object_set_new(entry, "warnings", json_of_warnings(warnings));
}

static void add_rank(json_t *ranking, const ranked_device *device, erg_bound bound) {
    const erg_efficiency *efficiency = &device->efficiency;
    json_t *place = json_append_object(ranking);
    bool is_compute = bound == ERG_BOUND_COMPUTE;
    json_set_identity(place, &device->identity);
    json_set_string(place, "basis", erg_efficiency_basis_name(efficiency->basis));
    json_set_number(place, is_compute ? "flops_per_joule" : "bytes_per_joule",
                    efficiency->work_per_joule);
    json_set_number(place, is_compute ? "flops_per_joule_error" : "bytes_per_joule_error",
                    efficiency->work_per_joule_error);
    json_set_number(place, is_compute ? "flops_per_second" : "bytes_per_second",
                    efficiency->work_per_second);
}

const char *bound_name(erg_bound bound) {
    return bound == ERG_BOUND_MEMORY ? "memory" : "compute";
}

bool render_calibration(FILE *stream, output_format format, const void *report) {
    const calibration_report *self = report;
    json_t *root = json_result_with(self->warnings), *devices = json_set_array(root, "devices");
    for (size_t i = 0; i < self->device_count; i++)
        add_device(devices, &self->devices[i]);
    json_t *rankings = json_set_object(root, "ranking");
    for (erg_bound bound = ERG_BOUND_COMPUTE; bound <= ERG_BOUND_MEMORY; bound++) {
        json_t *ranking = json_set_array(rankings, bound_name(bound));
        for (size_t i = 0; i < self->rankings[bound].count; i++)
            add_rank(ranking, &self->rankings[bound].places[i], bound);
    }
    return render_views(stream, format, &calibration_views, root);
}
