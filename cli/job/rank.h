/* This process's place in a job, as its launcher tells it. */
#ifndef CLI_JOB_RANK_H
#define CLI_JOB_RANK_H

#include "core/arguments.h"
#include "store/summary.h"

/* Starts as {0}. */
typedef struct {
    bool reports_on_all_ranks;
    bool is_quiet;      /* another rank gives the summary */
    run_metadata place; /* for the recording */
    const char *record;
} cli_rank;

/* The row of --all-ranks in a table of options. */
cli_option cli_all_ranks_option(cli_rank *rank);

/* Reads the environment, and expands the patterns in *record and in -o. Returns an exit status, and
 * has printed the cause of a failure. */
int cli_rank_start(cli_rank *rank, cli_arguments *arguments, const char **record);

/* For a recording that could not be created. Returns the exit status. */
int cli_rank_explain_clash(const cli_rank *rank);

/* A rank without a summary still says why its program was ended. */
void cli_rank_tell_of_budget(const cli_rank *rank, const run_metadata *metadata);

#endif
