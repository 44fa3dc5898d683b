/* Weighs a carbon file's intensities by a run's energy, a second at a time. */
#ifndef CLI_RUN_WEIGHER_H
#define CLI_RUN_WEIGHER_H

#include "carbon/carbon.h"
#include "run/meter.h"

/* Starts as {0}. */
typedef struct {
    double next_time;
    double seconds[2]; /* how far the GPUs and the processors have been weighed */
    double joules[2];
} cli_weigher;

/* Weighs what has been used since the last time, and brings the metadata up to date. */
void cli_weigher_catch_up(cli_weigher *weigher, cli_carbon *carbon, cli_meter *meter);

/* The same when it is due. Returns the seconds until it must be called again. */
double cli_weigher_step(cli_weigher *weigher, cli_carbon *carbon, cli_meter *meter);

#endif
