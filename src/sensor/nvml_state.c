/* What an NVIDIA board is doing, and who uses it. */
#include "base/error.h"
#include "sensor/nvml_sensor.h"

#include <math.h>
#include <stdlib.h>

/* Not idleness, nor clocks that someone chose. */
static const unsigned long long POWER_OR_HEAT =
    ERGI_nvmlClocksEventReasonSwPowerCap | ERGI_nvmlClocksEventReasonSwThermalSlowdown |
    ERGI_nvmlClocksThrottleReasonHwSlowdown | ERGI_nvmlClocksThrottleReasonHwThermalSlowdown |
    ERGI_nvmlClocksThrottleReasonHwPowerBrakeSlowdown;

#define ASK(sensor, name, ...) ERGI_NVML_CALL((sensor)->nvml, name, (sensor)->device, __VA_ARGS__)
#define ANSWERS(...) (ASK(__VA_ARGS__) == ERGI_NVML_SUCCESS)

double ergi_nvml_power_limit(const ergi_nvml_sensor *sensor) {
    unsigned milliwatts = 0;
    bool known = ANSWERS(sensor, nvmlDeviceGetEnforcedPowerLimit, &milliwatts) && milliwatts > 0;
    return known ? milliwatts / 1e3 : NAN;
}

static bool read_reasons(const ergi_nvml_sensor *sensor, unsigned long long *reasons) {
    return ANSWERS(sensor, nvmlDeviceGetCurrentClocksEventReasons, reasons) ||
           ANSWERS(sensor, nvmlDeviceGetCurrentClocksThrottleReasons, reasons);
}

bool ergi_nvml_is_only_power_capped(ergi_sensor *base) {
    unsigned long long reasons = 0;
    return read_reasons((ergi_nvml_sensor *)base, &reasons) &&
           !(reasons & POWER_OR_HEAT & ~(unsigned long long)ERGI_nvmlClocksEventReasonSwPowerCap);
}

erg_status ergi_nvml_read_load(ergi_sensor *base, erg_device_state *state) {
    const ergi_nvml_sensor *sensor = (ergi_nvml_sensor *)base;
    unsigned long long reasons = 0;
    if (read_reasons(sensor, &reasons))
        state->throttled = (reasons & POWER_OR_HEAT) != 0;
    ergi_nvml_utilization utilization = {0};
    ergi_nvml_result result = ASK(sensor, nvmlDeviceGetUtilizationRates, &utilization);
    if (result == ERGI_NVML_SUCCESS)
        state->utilization = utilization.gpu_percent / 100.0;
    /* Any other failure leaves a member unknown, as MIG does the utilisation. */
    if (result == ERGI_NVML_ERROR_GPU_IS_LOST)
        return ergi_nvml_check(sensor->nvml, result, "read the GPU's state");
    return ERG_OK;
}

erg_status ergi_nvml_read_state(ergi_sensor *base, erg_device_state *state) {
    const ergi_nvml_sensor *sensor = (ergi_nvml_sensor *)base;
    ERGI_TRY(ergi_nvml_read_load(base, state));
    unsigned value = 0;
    if (ANSWERS(sensor, nvmlDeviceGetTemperature, ERGI_NVML_TEMPERATURE_GPU, &value))
        state->temperature_celsius = value;
    if (ANSWERS(sensor, nvmlDeviceGetClockInfo, ERGI_NVML_CLOCK_SM, &value))
        state->core_clock_hertz = value * 1e6;
    if (ANSWERS(sensor, nvmlDeviceGetClockInfo, ERGI_NVML_CLOCK_MEM, &value))
        state->memory_clock_hertz = value * 1e6;
    double limit = ergi_nvml_power_limit(sensor);
    if (!isnan(limit))
        state->power_limit_watts = limit;
    ergi_nvml_memory memory = {0};
    if (ANSWERS(sensor, nvmlDeviceGetMemoryInfo, &memory)) {
        state->memory_total_bytes = (int64_t)memory.total;
        state->memory_free_bytes = (int64_t)memory.free;
    }
    return ERG_OK;
}

erg_status ergi_nvml_list_processes(ergi_sensor *base, pid_t *pids, size_t capacity,
                                    size_t *count) {
    const ergi_nvml_sensor *sensor = (ergi_nvml_sensor *)base;
    *count = 0;
    unsigned found = 0;
    ergi_nvml_result result = ERGI_NVML_ERROR_INSUFFICIENT_SIZE;
    /* More may start between two calls. */
    for (int attempt = 0; attempt < 3 && result == ERGI_NVML_ERROR_INSUFFICIENT_SIZE; attempt++) {
        unsigned room = found = found + 32;
        /* Twice the room, since early R535 drivers write larger entries through version 3. */
        ergi_nvml_process *processes = calloc(room, 2 * sizeof *processes);
        if (!processes)
            return ERGI_OUT_OF_MEMORY();
        result = ASK(sensor, nvmlDeviceGetComputeRunningProcesses_v2, &found, processes);
        if (result == ERGI_NVML_ERROR_FUNCTION_NOT_FOUND)
            result = ASK(sensor, nvmlDeviceGetComputeRunningProcesses_v3, &found, processes);
        for (; result == ERGI_NVML_SUCCESS && *count < found && *count < room; ++*count)
            if (*count < capacity)
                pids[*count] = (pid_t)processes[*count].pid;
        free(processes);
    }
    return ergi_nvml_check(sensor->nvml, result, "list the GPU's processes");
}

static int by_time(const void *a, const void *b) {
    double left = ((const ergi_holder *)a)->time, right = ((const ergi_holder *)b)->time;
    return (left > right) - (left < right);
}

erg_status ergi_nvml_read_holders(ergi_sensor *base, double after, ergi_holder *holders,
                                  size_t capacity, size_t *count) {
    enum { ROOM = 512 };
    const ergi_nvml_sensor *sensor = (ergi_nvml_sensor *)base;
    ergi_nvml_process_sample samples[ROOM] = {0};
    unsigned found = ROOM;
    double wall_ahead = ergi_read_clock_pair().wall_ahead;
    ergi_nvml_result result = ASK(sensor, nvmlDeviceGetProcessUtilization, samples, &found,
                                  (unsigned long long)(1e6 * fmax(after + wall_ahead, 0)));
    *count = 0;
    if (result == ERGI_NVML_ERROR_NOT_FOUND)
        return ERG_OK;
    ERGI_TRY(ergi_nvml_check(sensor->nvml, result, "tell which process has the GPU"));
    double now = erg_now();
    for (unsigned i = 0; i < found && i < ROOM && *count < capacity; i++) {
        double time = 1e-6 * (double)samples[i].wall_microseconds - wall_ahead;
        /* One from the future is from before a step of the wall clock. */
        if (time > after && time <= now && samples[i].sm_percent <= 100)
            holders[(*count)++] =
                (ergi_holder){time, (pid_t)samples[i].pid, samples[i].sm_percent / 100.0,
                              samples[i].memory_percent / 100.0};
    }
    qsort(holders, *count, sizeof *holders, by_time);
    return ERG_OK;
}
