/* Operational CO2 and cost. The rates that hold for a run are kept in its metadata. */
#ifndef ANALYSIS_CARBON_H
#define ANALYSIS_CARBON_H

#include "store/carbon/table.h"
#include "store/summary.h"

/* Energy, and the same weighted by its intensity. */
typedef struct {
    double joules;
    double weighted;
} weighted_energy;

typedef struct {
    /* NaN or NULL unless given: */
    double intensity, pue, price;
    const char *file;
    carbon_hints hints; /* its place is --country */
    /* With a file: */
    carbon_series series;
    weighted_energy gpus, cpus;
    const carbon_period *last_period;
    char *failure; /* the first time that the file does not cover */
} carbon_rates;

carbon_rates carbon_create(void);
void carbon_destroy(carbon_rates *carbon);

weighted_energy *carbon_sum_of(carbon_rates *carbon, erg_device_kind kind);

/* With a file: adds energy that was used between two times in seconds since 1970. */
void carbon_add_energy(carbon_rates *carbon, weighted_energy *sum, double start, double end,
                       double joules);

/* Sets the rates that were given, and the default intensity if the metadata has none. */
void carbon_describe(const carbon_rates *carbon, run_metadata *metadata);

/* The same for a recording, whose one-second totals weigh a file's intensities. Returns NULL, or a
 * message, which the caller frees. */
char *carbon_describe_recording(carbon_rates *carbon, const char *path, run_summary *summary);

/* For a row with the energy of that kind of device. */
void carbon_fill_row(energy_row *row, const run_metadata *metadata, erg_device_kind kind);

#endif
