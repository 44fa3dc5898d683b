/* Names, state, processes and MIG. */
#include "fakes/nvml/fake.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double UTILIZATION_SECONDS = 1.0 / 6;

static unsigned whole_number(ergi_nvml_device device, const char *key, double fallback) {
    return (unsigned)fake_board_number(device->gpu, key, fallback);
}

const char *nvmlErrorString(ergi_nvml_result result) {
    switch (result) {
    case ERGI_NVML_ERROR_NOT_SUPPORTED: return "Not Supported";
    case ERGI_NVML_ERROR_NO_PERMISSION: return "Insufficient Permissions";
    case ERGI_NVML_ERROR_GPU_IS_LOST: return "GPU is lost";
    default: return "Unknown Error";
    }
}

ergi_nvml_result nvmlSystemGetDriverVersion(char *text, unsigned capacity) {
    return fake_nvml_copy(text, capacity, fake_board_text(0, "driver", "580.178.04"));
}

ergi_nvml_result nvmlDeviceGetName(ergi_nvml_device device, char *text, unsigned capacity) {
    char name[ERGI_NVML_DEVICE_NAME_V2_BUFFER_SIZE];
    snprintf(name, sizeof name, "%s%s", fake_board_text(device->gpu, "name", ""),
             device->slice == FAKE_BOARD_WHOLE ? "" : " MIG 1g.10gb");
    return fake_nvml_copy(text, capacity, name);
}

ergi_nvml_result nvmlDeviceGetCudaComputeCapability(ergi_nvml_device device, int *major,
                                                    int *minor) {
    int tenths = (int)lround(10 * fake_board_number(device->gpu, "capability", 0));
    *major = tenths / 10;
    *minor = tenths % 10;
    return ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlDeviceGetEnforcedPowerLimit(ergi_nvml_device device, unsigned *milliwatts) {
    FAKE_NVML_ENTER(device);
    *milliwatts = 1000 * whole_number(device, "limit", 0);
    return *milliwatts ? ERGI_NVML_SUCCESS : ERGI_NVML_ERROR_NOT_SUPPORTED;
}

ergi_nvml_result nvmlDeviceGetTemperature(ergi_nvml_device device, int sensor, unsigned *celsius) {
    FAKE_NVML_ENTER(device);
    *celsius = whole_number(device, "temperature", 35);
    return ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlDeviceGetClockInfo(ergi_nvml_device device, int clock, unsigned *megahertz) {
    FAKE_NVML_ENTER(device);
    *megahertz = clock == ERGI_NVML_CLOCK_MEM ? whole_number(device, "memory_mhz", 2619)
                                              : whole_number(device, "sm_mhz", 1980);
    return ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlDeviceGetMemoryInfo(ergi_nvml_device device, ergi_nvml_memory *memory) {
    FAKE_NVML_ENTER(device);
    memory->total = (unsigned long long)fake_board_number(device->gpu, "memory", 0);
    memory->used = (unsigned long long)fake_board_number(device->gpu, "memory_used", 0);
    memory->free = memory->total - memory->used;
    return ERGI_NVML_SUCCESS;
}

static double busy_share(int gpu) {
    double now = fake_board_now();
    double before = fake_board_at(gpu, now - UTILIZATION_SECONDS).busy_seconds;
    return (fake_board_at(gpu, now).busy_seconds - before) / UTILIZATION_SECONDS;
}

ergi_nvml_result nvmlDeviceGetUtilizationRates(ergi_nvml_device device,
                                               ergi_nvml_utilization *utilization) {
    FAKE_NVML_ENTER(device);
    if (fake_board_flag(device->gpu, "mig"))
        return ERGI_NVML_ERROR_NOT_SUPPORTED;
    *utilization = (ergi_nvml_utilization){(unsigned)lround(100 * busy_share(device->gpu)), 0};
    return ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlDeviceGetCurrentClocksEventReasons(ergi_nvml_device device,
                                                        unsigned long long *reasons) {
    FAKE_NVML_ENTER(device);
    *reasons = whole_number(device, "throttle", 0);
    if (busy_share(device->gpu) == 0)
        *reasons |= ERGI_nvmlClocksEventReasonGpuIdle;
    return ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlDeviceGetCurrentClocksThrottleReasons(ergi_nvml_device device,
                                                           unsigned long long *reasons) {
    return nvmlDeviceGetCurrentClocksEventReasons(device, reasons);
}

ergi_nvml_result nvmlDeviceGetComputeRunningProcesses_v2(ergi_nvml_device device, unsigned *count,
                                                         ergi_nvml_process *processes) {
    FAKE_NVML_ENTER(device);
    unsigned capacity = *count;
    *count = 0;
    char line[256] = "";
    const char *pid = fake_board_text(device->gpu, "pids", "");
    if (*pid == '@') {
        FILE *file = fopen(pid + 1, "re");
        pid = file && fgets(line, sizeof line, file) ? line : "";
        if (file)
            fclose(file);
    }
    for (; *pid; ++*count) {
        long number = strncmp(pid, "self", 4) == 0 ? getpid() : strtol(pid, NULL, 10);
        if (*count < capacity)
            processes[*count] = (ergi_nvml_process){.pid = (unsigned)number};
        pid += strcspn(pid, "+");
        pid += *pid == '+';
    }
    return *count > capacity ? ERGI_NVML_ERROR_INSUFFICIENT_SIZE : ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlDeviceGetComputeRunningProcesses_v3(ergi_nvml_device device, unsigned *count,
                                                         ergi_nvml_process *processes) {
    return nvmlDeviceGetComputeRunningProcesses_v2(device, count, processes);
}

/* One of those with work, or else the last that had any; 0 for none. */
static unsigned holder_at(const char *path, long poll, double time) {
    unsigned pids[16], count = 0, last = 0;
    double last_end = -INFINITY;
    FILE *file = fopen(path, "re");
    for (char line[128]; file && count < 16 && fgets(line, sizeof line, file);) {
        char *end = strchr(line, ' '), *pid = end ? strchr(end + 1, ' ') : NULL;
        if (!pid || fake_board_parse(line) > time)
            continue;
        if (time < fake_board_parse(end)) {
            pids[count++] = (unsigned)strtol(pid, NULL, 10);
        } else if (fake_board_parse(end) > last_end) {
            last_end = fake_board_parse(end);
            last = (unsigned)strtol(pid, NULL, 10);
        }
    }
    if (file)
        fclose(file);
    return count ? pids[(unsigned)(fabs(sin((double)poll)) * 1e6) % count] : last;
}

ergi_nvml_result nvmlDeviceGetProcessUtilization(ergi_nvml_device device,
                                                 ergi_nvml_process_sample *samples, unsigned *count,
                                                 unsigned long long after_wall_microseconds) {
    const double period = 0.2;
    FAKE_NVML_ENTER(device);
    const char *path = fake_board_text(device->gpu, "holders", NULL);
    if (!path)
        return ERGI_NVML_ERROR_NOT_SUPPORTED;
    double now = fake_board_now(), ahead = fake_nvml_wall_ahead();
    double after = fmax(1e-6 * (double)after_wall_microseconds - ahead, now - 10);
    unsigned capacity = *count;
    *count = 0;
    for (long poll = (long)(after / period) + 1; (double)poll * period <= now; poll++) {
        double time = (double)poll * period;
        double busy = fake_board_at(device->gpu, time).busy_seconds -
                      fake_board_at(device->gpu, time - period).busy_seconds;
        unsigned pid = holder_at(path, poll, time);
        if (pid && *count < capacity)
            samples[(*count)++] =
                (ergi_nvml_process_sample){pid, (unsigned long long)(1e6 * (time + ahead)),
                                           .sm_percent = (unsigned)lround(100 * busy / period)};
    }
    return *count ? ERGI_NVML_SUCCESS : ERGI_NVML_ERROR_NOT_FOUND;
}

ergi_nvml_result nvmlDeviceGetMigMode(ergi_nvml_device device, unsigned *current,
                                      unsigned *pending) {
    *current = *pending = fake_board_flag(device->gpu, "mig");
    return whole_number(device, "capability", 0) >= 8 ? ERGI_NVML_SUCCESS
                                                      : ERGI_NVML_ERROR_NOT_SUPPORTED;
}

ergi_nvml_result nvmlDeviceGetMaxMigDeviceCount(ergi_nvml_device device, unsigned *count) {
    *count = FAKE_NVML_MAX_SLICES;
    return ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlDeviceGetMigDeviceHandleByIndex(ergi_nvml_device device, unsigned index,
                                                     ergi_nvml_device *slice) {
    if (index >= FAKE_NVML_MAX_SLICES)
        return ERGI_NVML_ERROR_INVALID_ARGUMENT;
    *slice = fake_nvml_handle(device->gpu, (int)index);
    return index < whole_number(device, "mig", 0) ? ERGI_NVML_SUCCESS : ERGI_NVML_ERROR_NOT_FOUND;
}
