/* What follows from a sensor's model. */
#ifndef ERGI_MODEL_SENSOR_MODEL_H
#define ERGI_MODEL_SENSOR_MODEL_H

#include <gpuerg/analysis.h>

/* The part by which a period may differ from the model's: an A100's does by 1.2%. */
#define ERGI_PERIOD_SPREAD 0.02

/* Whether the model was fitted to such a board, so that its clocks are known and its counter is
 * sound. Only that fit gives the samples' delay. */
static inline bool ergi_is_measured_board(const erg_sensor_model *model) {
    return model->power_delay_seconds > 0;
}

/* Whether a power reading is the mean of several periods. */
static inline bool ergi_power_is_long_mean(const erg_sensor_model *model) {
    return model->power_window_seconds >= 1.5 * model->power_period_seconds;
}

static inline bool ergi_power_sees_all(const erg_sensor_model *model) {
    double window = model->power_window_seconds;
    return window == 0 || window >= model->power_period_seconds;
}

#endif
