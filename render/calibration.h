/* Calibrations, and the ranking of devices. */
#ifndef RENDER_CALIBRATION_H
#define RENDER_CALIBRATION_H

#include "render/format.h"

#include <gpuerg/calibration.h>
#include <gpuerg_private.h>

typedef struct {
    erg_device_identity identity;
    erg_calibration calibration;
    const erg_count_costs *costs; /* or NULL */
    const char *path;             /* "" if it is not stored */
} calibrated_device;

typedef struct {
    erg_device_identity identity;
    erg_efficiency efficiency;
} ranked_device;

typedef struct {
    calibrated_device *devices;
    size_t device_count;
    struct {
        ranked_device *places;
        size_t count;
    } rankings[ERG_BOUND_MEMORY + 1];
    warning_list warnings;
} calibration_report;

/* "compute" or "memory". */
const char *bound_name(erg_bound bound);

/* Puts the calibration's warnings into words. */
void calibration_warn(warning_list *list, const calibrated_device *device);

bool render_calibration(FILE *stream, output_format format, const void *report);

#endif
