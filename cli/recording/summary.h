/* What a run measured, whether it comes from the monitor or from a recording. */
#ifndef CLI_RECORDING_SUMMARY_H
#define CLI_RECORDING_SUMMARY_H

#include <gpuerg/analysis.h>
#include <gpuerg/device.h>

#include <jansson.h>

typedef struct {
    erg_device_identity identity;
    erg_sensor_model model;
    erg_energy energy;
} cli_device_summary;

typedef struct {
    char *label;
    size_t device;
    int64_t count;
    erg_energy energy;
} cli_region_summary;

typedef struct {
    json_t *metadata; /* the rows of a recording's metadata table, and "warnings" */
    cli_device_summary *devices;
    size_t device_count;
    cli_region_summary *regions;
    size_t region_count;
} cli_summary;

cli_summary cli_summary_create(void);
void cli_summary_destroy(cli_summary *summary);

/* Valid until the next is added. */
cli_device_summary *cli_summary_add_device(cli_summary *summary);

#endif
