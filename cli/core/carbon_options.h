/* The carbon options of `run`, `profile` and `report`. */
#ifndef CLI_CORE_CARBON_OPTIONS_H
#define CLI_CORE_CARBON_OPTIONS_H

#include "analysis/carbon.h"
#include "core/arguments.h"

cli_option cli_carbon_option(carbon_rates *carbon, size_t index);

/* Rows for a table of options. */
#define CLI_CARBON_OPTIONS(carbon)                                                                 \
    cli_carbon_option(carbon, 0), cli_carbon_option(carbon, 1), cli_carbon_option(carbon, 2),      \
        cli_carbon_option(carbon, 3), cli_carbon_option(carbon, 4), cli_carbon_option(carbon, 5),  \
        cli_carbon_option(carbon, 6), cli_carbon_option(carbon, 7), cli_carbon_option(carbon, 8)

/* Checks the options, and reads the file. For a program that is to run, the file must cover now.
 * Returns an exit status, and has printed the cause of a failure. */
int cli_carbon_load(carbon_rates *carbon, const cli_arguments *arguments);

#endif
