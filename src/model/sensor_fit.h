/* A sensor's period and lag, from what it showed of a load that went on and off at known times. */
#ifndef ERGI_MODEL_SENSOR_FIT_H
#define ERGI_MODEL_SENSOR_FIT_H

#include "model/timeline.h"

#include <gpuerg/calibration.h>

typedef struct {
    double start;
    double end;
} ergi_burst;

/* The mean power over a tick, or a sample if it starts as it ends. */
typedef struct {
    double start;
    double end;
    double watts;
} ergi_observation;

typedef ERGI_ARRAY(ergi_observation) ergi_observations;

/* Starts as {0} but for `since`. The bursts all draw the same power, and the device idles between
 * them. */
typedef struct {
    double since; /* earlier readings are left out */
    ERGI_ARRAY(ergi_burst) bursts;
    ergi_observations ticks;
    ergi_observations samples;
} ergi_step_response;

/* Takes what is new in the timeline, which may forget it afterwards. */
erg_status ergi_step_response_update(ergi_step_response *response, const ergi_timeline *timeline);
void ergi_step_response_free(ergi_step_response *response);

/* Sets both lags and their errors: NaN where the readings do not follow the bursts as a lag
 * would, or leave it vague. */
void ergi_fit_lags(const ergi_step_response *response, const ergi_timeline *timeline,
                   erg_calibration *calibration);

/* The time that the power readings average over, and its error; NaN as for the lags. */
void ergi_fit_window(const ergi_step_response *response, double *seconds, double *error);

/* Sets the period and its error, from the ticks that were seen, whatever period was expected. */
void ergi_fit_period(const ergi_tick_clock *clock, erg_calibration *calibration);

/* The built-in model, with those fitted figures that clearly differ from it. It rests on longer
 * experiments, so it wins a close call. */
erg_sensor_model ergi_calibrated_model(const erg_sensor_model *built_in,
                                       const erg_calibration *calibration);

#endif
