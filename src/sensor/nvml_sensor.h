/* What the files of the NVML back end share. */
#ifndef ERGI_SENSOR_NVML_SENSOR_H
#define ERGI_SENSOR_NVML_SENSOR_H

#include "sensor/sample_clock.h"
#include "sensor/sensor.h"
#include "vendor/nvml.h"

typedef struct {
    ergi_sensor base;
    ergi_sensor_ops ops;
    ergi_nvml *nvml; /* shared with the other boards */
    ergi_nvml_device device;
    bool reads_instant_power;
    ergi_sample_clock sample_clock;
} ergi_nvml_sensor;

/* Tries each source of energy, and fills the model and the functions that read them. */
void ergi_nvml_probe_energy(ergi_nvml_sensor *sensor);

/* NaN if unknown. */
double ergi_nvml_power_limit(const ergi_nvml_sensor *sensor);

erg_status ergi_nvml_read_state(ergi_sensor *base, erg_device_state *state);
erg_status ergi_nvml_read_load(ergi_sensor *base, erg_device_state *state);
bool ergi_nvml_is_only_power_capped(ergi_sensor *base);
erg_status ergi_nvml_list_processes(ergi_sensor *base, pid_t *pids, size_t capacity, size_t *count);
erg_status ergi_nvml_read_holders(ergi_sensor *base, double after, ergi_holder *holders,
                                  size_t capacity, size_t *count);

#endif
