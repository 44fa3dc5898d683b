/* What a check of a sensor found. */
#ifndef RENDER_SENSOR_CHECK_H
#define RENDER_SENSOR_CHECK_H

#include "render/format.h"

#include <gpuerg/calibration.h>

json_t *json_of_sensor_check(const erg_device_identity *identity,
                             const erg_sensor_finding *findings, size_t count);

extern const json_views sensor_check_views;

#endif
