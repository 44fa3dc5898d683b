/* The carbon options of `run`, `profile` and `report`. */
#ifndef CLI_CORE_CARBON_OPTIONS_H
#define CLI_CORE_CARBON_OPTIONS_H

#include "analysis/carbon.h"
#include "core/arguments.h"

cli_option cli_carbon_options(carbon_rates *carbon);

/* Checks the options, and reads the file. For a program that is to run, the file must cover now.
 * Returns an exit status, and has printed the cause of a failure. */
int cli_carbon_load(carbon_rates *carbon, const cli_arguments *arguments);

#endif
