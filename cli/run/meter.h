/* The devices of a run, and the monitor that watches them. */
#ifndef CLI_RUN_METER_H
#define CLI_RUN_METER_H

#include "store/summary.h"

#include <gpuerg/monitor.h>

typedef struct {
    erg_monitor *monitor;    /* NULL without a device */
    run_summary summary;     /* its devices are in the monitor's order */
    double suspended_before; /* since the machine booted, until the start */
} cli_meter;

/* Measures the selected GPU, or every one that a child would see, and the processors. Returns an
 * exit status, and has printed the cause of a failure. Destroy the meter after one too. */
int cli_meter_start(cli_meter *meter, const char *selector, bool keep_readings);

/* The running total of the GPUs, or of the processors. */
erg_energy cli_meter_so_far(const cli_meter *meter, erg_device_kind kind);

/* For how long the machine has been suspended since the start. No clock of a result counts that. */
double cli_meter_suspended_seconds(const cli_meter *meter);

/* Fills in the summary's energies and its "stop_seconds". */
void cli_meter_stop(cli_meter *meter);
void cli_meter_destroy(cli_meter *meter);

#endif
