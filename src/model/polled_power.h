/* A power reading that the sensor renews once a period, as the mean of a window, and that polls
 * show again and again. Each renewal becomes one sample, at the tick that made it. */
#ifndef ERGI_MODEL_POLLED_POWER_H
#define ERGI_MODEL_POLLED_POWER_H

#include "model/series.h"

#include <gpuerg/analysis.h>

/* Starts as {0}. */
typedef struct {
    bool has_polled;
    double polled_at;
    double watts;
    double earliest; /* the latest change came between these */
    double latest;
} ergi_polled_power;

static inline bool ergi_power_is_polled(const erg_sensor_model *model) {
    return !model->has_history && model->power_window_seconds > 0;
}

/* Shortens the model's window if the reading moves faster than so long a mean can. */
erg_status ergi_polled_power_add(ergi_polled_power *polled, erg_sensor_model *model,
                                 const erg_reading *poll, ergi_series *samples);

#endif
