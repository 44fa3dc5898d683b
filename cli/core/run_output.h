/* Writes the result of one run, for `run`, `profile` and `report`. */
#ifndef CLI_CORE_RUN_OUTPUT_H
#define CLI_CORE_RUN_OUTPUT_H

#include "analysis/profile.h"
#include "core/arguments.h"
#include "store/result.h"

/* The row of --by in a table of options. */
cli_option cli_grouping_option(row_grouping *target);

/* `recording` is the summary's, or NULL. `profiled` may be NULL too. Returns an exit status, and
 * has printed the cause of a failure. */
int cli_output_run(const cli_arguments *arguments, const char *recording,
                   const run_summary *summary, row_grouping grouping,
                   void (*profiled)(const kernel_profile *profile));

#endif
