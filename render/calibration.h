/* Calibrations and rankings in JSON, and from that as text and CSV. */
#ifndef RENDER_CALIBRATION_H
#define RENDER_CALIBRATION_H

#include "render/format.h"

#include <gpuerg/calibration.h>
#include <gpuerg_private.h>

/* Adds to the result's "devices", and to its warnings. `path` is "" if it is not stored. */
void json_add_calibration(json_t *result, const erg_device_identity *identity,
                          const erg_calibration *calibration, const erg_count_costs *costs,
                          const char *path);

void json_add_rank(json_t *ranking, const erg_device_identity *identity, erg_bound bound,
                   const erg_efficiency *efficiency);

extern const json_views calibration_views;

#endif
