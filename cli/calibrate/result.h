/* Calibrations and rankings in a result, and how they are shown. */
#ifndef CLI_CALIBRATE_RESULT_H
#define CLI_CALIBRATE_RESULT_H

#include "core/output.h"

#include <gpuerg/calibration.h>

/* Adds to the result's "devices", and to its warnings. `is_stored` gives the entry its "file". */
void cli_add_calibration(json_t *result, erg_device *device, const erg_calibration *calibration,
                         bool is_stored);

/* Sets "ranking": a list for each bound. */
erg_status cli_set_rankings(json_t *result);

extern const json_views cli_calibrate_views;

#endif
