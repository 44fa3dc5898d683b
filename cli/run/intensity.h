/* Weighs a carbon file's intensities by a run's energy, a second at a time. */
#ifndef CLI_RUN_INTENSITY_H
#define CLI_RUN_INTENSITY_H

#include "core/carbon_options.h"
#include "run/meter.h"

/* Starts as {0}. */
typedef struct {
    double next_time;
    double seconds[2]; /* how far the GPUs and the processors have been weighed */
    double joules[2];
} cli_intensity;

/* Weighs what has been used since the last time, and brings the metadata up to date. */
void cli_intensity_catch_up(cli_intensity *intensity, carbon_rates *carbon, cli_meter *meter);

/* The same when it is due. Returns the seconds until it must be called again. */
double cli_intensity_step(cli_intensity *intensity, carbon_rates *carbon, cli_meter *meter);

#endif
