/* `gpuerg report` on the recordings of a job. */
#ifndef CLI_MERGE_MERGE_H
#define CLI_MERGE_MERGE_H

#include "carbon/carbon.h"
#include "profile/result.h"

/* The row of --mix-jobs in a table of options. */
cli_option cli_mix_jobs_option(bool *target);

/* Loads and destroys `carbon`. Returns the exit status. */
int cli_merge(const cli_arguments *arguments, cli_grouping grouping, bool mixes_jobs,
              cli_carbon *carbon);

#endif
