/* The power of a load that has only just begun, from samples that are still catching up with it. */
#ifndef ERGI_MODEL_TUNING_STEP_POWER_H
#define ERGI_MODEL_TUNING_STEP_POWER_H

#include "model/timeline.h"

/* The samples have a first-order lag, and the load ran from `start` to `end`. What came before
 * plays no part. False until two samples lie within the load. */
bool ergi_step_power(const ergi_series *samples, const erg_sensor_model *model, double start,
                     double end, double *watts, double *error);

#endif
