/* Weighs a carbon file's intensities by a run's energy, a second at a time. */
#ifndef CLI_RUN_INTENSITY_H
#define CLI_RUN_INTENSITY_H

#include "core/carbon_options.h"
#include "run/meter.h"

/* How far one device has been weighed. */
typedef struct {
    double seconds;
    weighted_energy energy;
} cli_weighed_device;

/* Starts as {0}. Devices are kept apart, since only the end shows which GPUs count. */
typedef struct {
    double next_time;
    cli_weighed_device *devices;
} cli_intensity;

/* Weighs what has been used since the last time, and brings the metadata up to date. */
void cli_intensity_catch_up(cli_intensity *intensity, carbon_rates *carbon, cli_meter *meter);

/* The same when it is due. Returns the seconds until it must be called again. */
double cli_intensity_step(cli_intensity *intensity, carbon_rates *carbon, cli_meter *meter);

void cli_intensity_free(cli_intensity *intensity);

#endif
