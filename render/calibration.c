#include "render/calibration.h"

#include "common/json.h"
#include "common/text.h"
#include "render/energy.h"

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
static void warn(json_t *object, uint32_t warnings, const char *name) {
    if (warnings & ERG_WARNING_NO_SENSOR)
        json_warn(object, "no_sensor",
                  "%s: it had no readable sensor, so only its throughput was measured", name);
    if (warnings & ERG_WARNING_IMPRECISE)
        json_warn(object, "imprecise", "%s: its power or speed was not steady to 1%%", name);
    erg_energy energy = unknown_energy(0);
    energy.warnings = warnings;
    json_warn_energy(object, &energy, ~(uint32_t)(ERG_WARNING_NO_SENSOR | ERG_WARNING_IMPRECISE),
                     name);
}

void json_add_calibration(json_t *result, const erg_device_identity *identity,
                          const erg_calibration *calibration, const erg_count_costs *costs,
                          const char *path) {
    json_t *entry = json_append_object(json_object_get(result, "devices"));
    json_set_identity(entry, identity);
    set_figures(entry, calibration);
    json_object_set_new(entry, "joules_per_count", costs ? json_of_costs(costs) : json_null());
    json_set_calibration(entry, identity->sensor);
    json_set_string(entry, "file", path);
    json_set_array(entry, "warnings");
    warn(entry, calibration->warnings, identity->name);
    warn(result, calibration->warnings, identity->name);
}

void json_add_rank(json_t *ranking, const erg_device_identity *identity, erg_bound bound,
                   const erg_efficiency *efficiency) {
    json_t *place = json_append_object(ranking);
    bool is_compute = bound == ERG_BOUND_COMPUTE;
    json_set_identity(place, identity);
    json_set_string(place, "basis", erg_efficiency_basis_name(efficiency->basis));
    json_set_number(place, is_compute ? "flops_per_joule" : "bytes_per_joule",
                    efficiency->work_per_joule);
    json_set_number(place, is_compute ? "flops_per_joule_error" : "bytes_per_joule_error",
                    efficiency->work_per_joule_error);
    json_set_number(place, is_compute ? "flops_per_second" : "bytes_per_second",
                    efficiency->work_per_second);
}
