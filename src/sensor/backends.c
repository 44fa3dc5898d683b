#include "sensor/sensor.h"

extern const ergi_sensor_backend ergi_nvml_backend;
extern const ergi_sensor_backend ergi_amdgpu_backend;
extern const ergi_sensor_backend ergi_intel_gpu_backend;
extern const ergi_sensor_backend ergi_jetson_backend;
extern const ergi_sensor_backend ergi_rapl_backend;
extern const ergi_sensor_backend ergi_grace_backend;
extern const ergi_sensor_backend ergi_sysman_backend;

const ergi_sensor_backend *const ergi_sensor_backends[] = {
    &ergi_nvml_backend, &ergi_amdgpu_backend, &ergi_intel_gpu_backend, &ergi_jetson_backend,
    &ergi_rapl_backend, &ergi_grace_backend,  &ergi_sysman_backend,    NULL,
};
