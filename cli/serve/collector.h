/* Keeps the latest figures of some devices, so that asking for them never waits on a driver. */
#ifndef CLI_SERVE_COLLECTOR_H
#define CLI_SERVE_COLLECTOR_H

#include "render/metrics.h"

#include <gpuerg/device.h>

typedef struct cli_collector cli_collector;

/* The devices must outlive it. NULL after a failure, which it reports. */
cli_collector *cli_collector_start(erg_device *const *devices, size_t count, double interval);
void cli_collector_destroy(cli_collector *collector);

/* Waits a part of the interval, and takes in what the sensors have shown. One thread calls it again
 * and again. */
void cli_collector_advance(cli_collector *collector);

/* Whether the energy counters have started to run. */
bool cli_collector_is_ready(const cli_collector *collector);

/* From any thread. The caller frees its accounts. */
device_figures cli_collector_figures(cli_collector *collector, size_t index);

#endif
