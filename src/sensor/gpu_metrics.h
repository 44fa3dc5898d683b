/* amdgpu's binary gpu_metrics table, as the kernel's kgd_pp_interface.h lays it out. */
#ifndef ERGI_SENSOR_GPU_METRICS_H
#define ERGI_SENSOR_GPU_METRICS_H

#include <gpuerg/core.h>

/* A value that the table lacks or leaves unfilled is NaN. */
typedef struct {
    bool is_apu;
    double socket_watts;
    /* The accumulator, taken to count 2^-16 J. The kernel states that unit from version 1.4 on. */
    double joules;
    bool states_energy_unit;
} ergi_gpu_metrics;

/* Pure, and safe on any bytes. */
ergi_gpu_metrics ergi_gpu_metrics_parse(const uint8_t *bytes, size_t length);

#endif
