/* What a check of a sensor found. */
#ifndef RENDER_SENSOR_CHECK_H
#define RENDER_SENSOR_CHECK_H

#include "render/format.h"

#include <gpuerg/calibration.h>

typedef struct {
    erg_device_identity device;
    const erg_sensor_finding *findings;
    size_t count;
} sensor_check;

bool render_sensor_check(FILE *stream, output_format format, const void *check);

#endif
