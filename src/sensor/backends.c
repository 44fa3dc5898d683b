#include "sensor/sensor.h"

const ergi_sensor_backend *const ergi_sensor_backends[] = {
    NULL,
};
