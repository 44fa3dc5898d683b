/* The carbon options of `run`, `profile` and `report`. What they come to is kept in a summary's
 * metadata. Those that return an int return an exit status, and have printed a failure's cause. */
#ifndef CLI_CARBON_CARBON_H
#define CLI_CARBON_CARBON_H

#include "carbon/file.h"
#include "core/arguments.h"
#include "recording/summary.h"

/* Energy, and the same weighted by its intensity. */
typedef struct {
    double joules;
    double weighted;
} cli_weighing;

typedef struct {
    /* NaN or NULL unless given: */
    double intensity, pue, price;
    const char *file, *zone;
    cli_carbon_hints hints; /* its place is --country */
    /* With a file: */
    cli_series series;
    cli_weighing gpus, cpus;
    const cli_period *last_period;
    char *failure; /* the first time that the file does not cover */
} cli_carbon;

cli_carbon cli_carbon_create(void);
void cli_carbon_destroy(cli_carbon *carbon);

cli_option cli_carbon_option(cli_carbon *carbon, size_t index);

/* Rows for a table of options. */
#define CLI_CARBON_OPTIONS(carbon)                                                                 \
    cli_carbon_option(carbon, 0), cli_carbon_option(carbon, 1), cli_carbon_option(carbon, 2),      \
        cli_carbon_option(carbon, 3), cli_carbon_option(carbon, 4), cli_carbon_option(carbon, 5),  \
        cli_carbon_option(carbon, 6), cli_carbon_option(carbon, 7)

/* Checks the options, and reads the file. For a program that is to run, the file must cover now. */
int cli_carbon_load(cli_carbon *carbon, const cli_arguments *arguments);

/* With a file: adds energy that was used between two times in seconds since 1970. */
void cli_carbon_weigh(cli_carbon *carbon, erg_device_kind kind, double start, double end,
                      double joules);

/* Sets what the options give, and the default intensity if the metadata has none. */
void cli_carbon_describe(const cli_carbon *carbon, json_t *metadata);

/* The same for a recording, whose one-second totals weigh a file's intensities. */
int cli_carbon_describe_recording(cli_carbon *carbon, const char *path, cli_summary *summary);

#endif
