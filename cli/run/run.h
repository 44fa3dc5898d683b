/* Runs a program under measurement, for `run` and for the commands that build on it. */
#ifndef CLI_RUN_RUN_H
#define CLI_RUN_RUN_H

#include "analysis/profile.h"
#include "core/arguments.h"
#include "store/result.h"

/* Called in this order. Those that return an exit status have printed the cause of a failure. */
typedef struct {
    const cli_option *options;
    void *user;
    /* Sets the program's environment. */
    int (*prepare)(void *user);
    /* The program has its environment, and no driver is loaded here yet. */
    void (*forked)(void *user);
    /* The devices are known, and the program has yet to start. */
    void (*measuring)(void *user, const run_summary *summary);
    void (*describe)(void *user, run_metadata *metadata);
    void (*profiled)(const kernel_profile *profile);
    const row_grouping *grouping;
    int stop; /* as for cli_profile_until() */
} cli_run_extension;

/* `extension` may be NULL. Returns the exit status. */
int cli_run_program(const cli_command *command, const cli_run_extension *extension, int argc,
                    char **argv);

#endif
