#include "sensor/sensor.h"

extern const ergi_sensor_backend ergi_nvml_backend;
extern const ergi_sensor_backend ergi_sysman_backend;

const ergi_sensor_backend *const ergi_sensor_backends[] = {
    &ergi_nvml_backend,
    &ergi_sysman_backend,
    NULL,
};
