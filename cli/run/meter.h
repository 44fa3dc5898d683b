/* The devices of a run, and the monitor that watches them. */
#ifndef CLI_RUN_METER_H
#define CLI_RUN_METER_H

#include "store/summary.h"

#include <gpuerg/monitor.h>

typedef struct {
    /* NULL without a device. After the summary's, it has the GPUs that a child could use and whose
     * sensor cannot be read. */
    erg_monitor *monitor;
    run_summary summary;     /* its devices are in the monitor's order */
    double suspended_before; /* since the machine booted, until the start */
} cli_meter;

typedef enum { CLI_METER_WATCHES, CLI_METER_RUNS, CLI_METER_RECORDS } cli_meter_purpose;

/* Measures the selected GPUs, or every one that a child could use, and the processors. Returns an
 * exit status, and has printed the cause of a failure. Destroy the meter after one too. */
int cli_meter_start(cli_meter *meter, const char *selectors, cli_meter_purpose purpose);

/* Brings each device's `use` up to date, and the names of the neighbours. */
void cli_meter_update_use(cli_meter *meter);

/* The same for the last time: the GPUs that do not count leave the total. */
void cli_meter_settle_use(cli_meter *meter);

/* For how long the machine has been suspended since the start. No clock of a result counts that. */
double cli_meter_suspended_seconds(const cli_meter *meter);

/* Fills in the summary's energies and its "stop_seconds". */
void cli_meter_stop(cli_meter *meter);
void cli_meter_destroy(cli_meter *meter);

#endif
