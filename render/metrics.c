#include "render/metrics.h"

#include "common/text.h"

#include <math.h>
#include <stddef.h>

typedef struct {
    const char *name;
    size_t figure; /* its offset in device_figures */
    double scale;
    const char *help;
} metric;

#define FIGURE(member) offsetof(device_figures, member)

static const metric own_metrics[] = {
    {"hw_energy_joules_total", FIGURE(joules), 1, "Energy since the exporter started."},
    {"hw_power_watts", FIGURE(watts), 1, "Mean power over the latest interval."},
    {"hw_gpu_utilization_ratio", FIGURE(utilization), 1, "Part of the time that the GPU is busy."},
    {"hw_gpu_memory_usage_bytes", FIGURE(memory_used_bytes), 1, "GPU memory that is not free."},
    {"hw_gpu_memory_limit_bytes", FIGURE(memory_total_bytes), 1, "Size of the GPU's memory."},
    {"hw_temperature_celsius", FIGURE(temperature_celsius), 1, "Temperature of the chip."},
    {"gpuerg_power_limit_watts", FIGURE(power_limit_watts), 1, "The device's power limit."},
    {"gpuerg_throttled", FIGURE(throttled), 1, "1 while power or heat holds the clocks down."},
    {"gpuerg_sensor_up", FIGURE(sensor_up), 1, "1 while the energy sensor gives new readings."},
    {"gpuerg_sensor_counting", FIGURE(sensor_counting), 1,
     "1 while the energy comes from a hardware counter, and not from power samples."},
    {"gpuerg_sensor_plausible", FIGURE(sensor_plausible), 1,
     "0 if the energy so far contradicts the power limit or the power samples."},
    {"gpuerg_sensor_coverage_ratio", FIGURE(coverage), 1,
     "Part of the time since the start that the energy covers."},
};

static const metric dcgm_metrics[] = {
    {"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", FIGURE(joules), 1e3,
     "Energy since the exporter started, in mJ."},
    {"DCGM_FI_DEV_POWER_USAGE", FIGURE(watts), 1, "Mean power over the latest interval, in W."},
    {"DCGM_FI_DEV_GPU_UTIL", FIGURE(utilization), 100, "Time that the GPU is busy, in percent."},
    {"DCGM_FI_DEV_GPU_TEMP", FIGURE(temperature_celsius), 1, "Temperature of the chip, in C."},
    {"DCGM_FI_DEV_FB_USED", FIGURE(memory_used_bytes), 0x1p-20, "Memory that is not free, in MiB."},
    {"DCGM_FI_DEV_FB_FREE", FIGURE(memory_free_bytes), 0x1p-20, "Free memory, in MiB."},
    {"DCGM_FI_DEV_SM_CLOCK", FIGURE(core_clock_hertz), 1e-6, "Core clock, in MHz."},
    {"DCGM_FI_DEV_MEM_CLOCK", FIGURE(memory_clock_hertz), 1e-6, "Memory clock, in MHz."},
};

static void write_heading(FILE *stream, const char *name, const char *type, const char *help) {
    fprintf(stream, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* An unknown figure has no series. */
static void write_metric(FILE *stream, const metric_labels *labels, const device_figures *figures,
                         size_t count, const metric *shown, bool is_dcgm) {
    bool has_heading = false;
    for (size_t i = 0; i < count; i++) {
        const char *own = is_dcgm ? labels[i].dcgm : labels[i].hardware;
        double value = *(const double *)((const char *)&figures[i] + shown->figure);
        if (!own || !isfinite(value))
            continue;
        if (!has_heading)
            write_heading(stream, shown->name,
                          shown->figure == FIGURE(joules) ? "counter" : "gauge", shown->help);
        has_heading = true;
        fprintf(stream, "%s{%s} %.14g\n", shown->name, own, value * shown->scale);
    }
}

static void write_accounts(FILE *stream, const metric_labels *labels, const device_figures *figures,
                           size_t count) {
    static const char *const name = "gpuerg_cgroup_energy_joules_total";
    static const char *const unowned[] = {
        [ACCOUNT_UNASSIGNED] = "cgroup=\"unassigned\"", [ACCOUNT_ENDED] = "cgroup=\"ended\""};
    bool has_heading = false;
    for (size_t i = 0; i < count; i++) {
        const energy_accounts *accounts = figures[i].accounts;
        for (size_t a = 0; accounts && a < accounts->count; a++) {
            double joules = accounts_joules(accounts, a, figures[i].joules);
            if (a == ACCOUNT_ENDED && joules == 0)
                continue;
            if (!has_heading)
                write_heading(
                    stream, name, "counter",
                    "A control group's estimated part of a GPU's energy, idle power included.");
            has_heading = true;
            fprintf(stream, "%s{%s,%s} %.14g\n", name, labels[i].hardware,
                    a < FIRST_OWNED_ACCOUNT ? unowned[a] : accounts->items[a].owner, joules);
        }
    }
}

void render_metrics(FILE *stream, const metric_labels *labels, const device_figures *figures,
                    size_t count) {
    for (size_t i = 0; i < COUNT_OF(own_metrics); i++)
        write_metric(stream, labels, figures, count, &own_metrics[i], false);
    write_accounts(stream, labels, figures, count);
    write_heading(stream, "gpuerg_device_info", "gauge", "A device and its sensor.");
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "gpuerg_device_info{%s} 1\n", labels[i].details);
    for (size_t i = 0; i < COUNT_OF(dcgm_metrics); i++)
        write_metric(stream, labels, figures, count, &dcgm_metrics[i], true);
}

/* A silent sensor is no failure of the exporter: a restart would lose the other devices too. */
void render_health(FILE *stream, const metric_labels *labels, const device_figures *figures,
                   size_t count) {
    fputs("ok\n", stream);
    for (size_t i = 0; i < count; i++)
        if (figures[i].sensor_up == 0)
            fprintf(stream, "silent sensor: %s\n", labels[i].hardware);
}
