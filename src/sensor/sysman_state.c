#include "sensor/sysman_state.h"

#include <math.h>
#include <stdlib.h>

static bool succeeded(ergi_ze_result result) {
    return result == ERGI_ZE_RESULT_SUCCESS;
}

static void set_if_known(double *member, double value) {
    if (!isnan(value))
        *member = value;
}

double ergi_sysman_power_limit(const ergi_sysman *sysman) {
    if (!sysman->domains.count || !ergi_ze.zesPowerGetLimits)
        return NAN;
    double watts = 0;
    for (size_t i = 0; i < sysman->domains.count; i++) {
        ergi_zes_power_sustained_limit limit = {0};
        bool known =
            succeeded(ergi_ze.zesPowerGetLimits(sysman->domains.items[i], &limit, NULL, NULL)) &&
            limit.enabled && limit.power > 0;
        watts += known ? limit.power / 1e3 : NAN;
    }
    return watts;
}

/* The hottest tile's GPU sensor, or else the hottest point of the board. */
static void read_temperature(ergi_ze_device device, erg_device_state *state) {
    ergi_ze_handles sensors = {0};
    ergi_ze_enumerate(ergi_ze.zesDeviceEnumTemperatureSensors, device, &sensors);
    double gpu = NAN;
    double board = NAN;
    for (size_t i = 0; i < sensors.count; i++) {
        ergi_zes_temp_properties properties = {.stype = ERGI_ZES_STRUCTURE_TYPE_TEMP_PROPERTIES};
        double celsius;
        if (!succeeded(ergi_ze.zesTemperatureGetProperties(sensors.items[i], &properties)) ||
            !succeeded(ergi_ze.zesTemperatureGetState(sensors.items[i], &celsius)))
            continue;
        if (properties.type == ERGI_ZES_TEMP_SENSORS_GPU)
            gpu = fmax(gpu, celsius);
        else if (properties.type == ERGI_ZES_TEMP_SENSORS_GLOBAL)
            board = fmax(board, celsius);
    }
    free(sensors.items);
    set_if_known(&state->temperature_celsius, isnan(gpu) ? board : gpu);
}

typedef struct {
    double core_hertz; /* of the fastest tile */
    double memory_hertz;
    int throttled;
} clocks;

static clocks read_clocks(ergi_ze_device device) {
    const uint32_t power_or_heat = ERGI_ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP |
                                   ERGI_ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP |
                                   ERGI_ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT |
                                   ERGI_ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT |
                                   ERGI_ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT;
    clocks found = {NAN, NAN, -1};
    ergi_ze_handles domains = {0};
    ergi_ze_enumerate(ergi_ze.zesDeviceEnumFrequencyDomains, device, &domains);
    for (size_t i = 0; i < domains.count; i++) {
        ergi_zes_freq_properties properties = {.stype = ERGI_ZES_STRUCTURE_TYPE_FREQ_PROPERTIES};
        ergi_zes_freq_state now = {.stype = ERGI_ZES_STRUCTURE_TYPE_FREQ_STATE};
        if (!succeeded(ergi_ze.zesFrequencyGetProperties(domains.items[i], &properties)) ||
            !succeeded(ergi_ze.zesFrequencyGetState(domains.items[i], &now)))
            continue;
        double hertz = now.actual < 0 ? NAN : now.actual * 1e6;
        if (properties.type == ERGI_ZES_FREQ_DOMAIN_GPU) {
            found.core_hertz = fmax(found.core_hertz, hertz);
            found.throttled = found.throttled > 0 || (now.throttleReasons & power_or_heat);
        } else if (properties.type == ERGI_ZES_FREQ_DOMAIN_MEMORY) {
            found.memory_hertz = fmax(found.memory_hertz, hertz);
        }
    }
    free(domains.items);
    return found;
}

static void read_memory(ergi_ze_device device, erg_device_state *state) {
    ergi_ze_handles modules = {0};
    bool complete =
        succeeded(ergi_ze_enumerate(ergi_ze.zesDeviceEnumMemoryModules, device, &modules));
    uint64_t total = 0;
    uint64_t unused = 0;
    for (size_t i = 0; i < modules.count && complete; i++) {
        ergi_zes_mem_state module = {.stype = ERGI_ZES_STRUCTURE_TYPE_MEM_STATE};
        complete = succeeded(ergi_ze.zesMemoryGetState(modules.items[i], &module));
        total += module.size;
        unused += module.free;
    }
    free(modules.items);
    if (complete && total) {
        state->memory_total_bytes = (int64_t)total;
        state->memory_free_bytes = (int64_t)unused;
    }
}

void ergi_sysman_load(const ergi_sysman *sysman, erg_device_state *state) {
    int throttled = read_clocks(sysman->device).throttled;
    if (throttled >= 0)
        state->throttled = throttled;
}

void ergi_sysman_state(const ergi_sysman *sysman, erg_device_state *state) {
    clocks now = read_clocks(sysman->device);
    set_if_known(&state->core_clock_hertz, now.core_hertz);
    set_if_known(&state->memory_clock_hertz, now.memory_hertz);
    if (now.throttled >= 0)
        state->throttled = now.throttled;
    set_if_known(&state->power_limit_watts, ergi_sysman_power_limit(sysman));
    read_temperature(sysman->device, state);
    read_memory(sysman->device, state);
}
