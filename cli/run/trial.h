/* Short profiles of a program, one after another, for the commands that compare its variants. Each
 * is ended once its step has been steady for long enough. Those that return an int return an exit
 * status, and have printed the cause of a failure. */
#ifndef CLI_RUN_TRIAL_H
#define CLI_RUN_TRIAL_H

#include "analysis/trial.h"
#include "core/arguments.h"
#include "run/input.h"

/* Starts with only the first three set. */
typedef struct {
    const char *device;
    double steady_seconds;  /* 0 for the default */
    double timeout_seconds; /* 0 for none */
    const char *folder;     /* temporary, for the callers' files too */
    cli_input input;
    int count;
} cli_trials;

cli_option cli_trials_option(double *steady_seconds);

/* Close them after a failure too. */
int cli_trials_open(cli_trials *self);
void cli_trials_close(cli_trials *self);

/* `name` is for the progress line. A program that fails is an outcome, not a failure. */
int cli_trials_run(cli_trials *self, const char *name, text_list command, trial_result *trial);

#endif
