/* Runs a program under measurement, for `run` and for the commands that build on it. */
#ifndef CLI_RUN_RUN_H
#define CLI_RUN_RUN_H

#include "core/arguments.h"
#include "recording/summary.h"

/* Called in this order. Those that return an exit status have printed the cause of a failure. */
typedef struct {
    const cli_option *options;
    void *user;
    /* Sets the program's environment. */
    int (*prepare)(void *user);
    /* The program has its environment, and no driver is loaded here yet. */
    void (*forked)(void *user);
    void (*describe)(void *user, json_t *metadata);
    /* Writes the result. Not called if the recording failed. */
    int (*report)(void *user, const cli_arguments *arguments, const char *record,
                  cli_summary *summary);
} cli_run_extension;

/* `extension` may be NULL. Returns the exit status. */
int cli_run_program(const cli_command *command, const cli_run_extension *extension, int argc,
                    char **argv);

#endif
