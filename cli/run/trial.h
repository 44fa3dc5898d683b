/* Short profiles of a program, one after another, for the commands that compare its variants. Each
 * is ended once its step has been steady for long enough. Those that return an int return an exit
 * status, and have printed the cause of a failure. */
#ifndef CLI_RUN_TRIAL_H
#define CLI_RUN_TRIAL_H

#include "analysis/trial.h"
#include "core/arguments.h"
#include "run/input.h"

typedef struct {
    double steady_seconds; /* 0 for the default */
    const char *kept;      /* the folder for the recordings, or NULL */
} cli_trial_options;

/* Starts with only the first three set. */
typedef struct {
    const char *device;
    cli_trial_options options;
    double timeout_seconds; /* 0 for none */
    const char *folder;     /* temporary, for the callers' files too */
    cli_input input;
    int count;
    const char *recording; /* of the current run */
} cli_trials;

cli_option cli_steady_time_option(cli_trial_options *options);
cli_option cli_keep_option(cli_trial_options *options);

/* Close them after a failure too. */
int cli_trials_open(cli_trials *self);
void cli_trials_close(cli_trials *self);

/* `name` is for the progress line. A program that fails is an outcome, not a failure. */
int cli_trials_run(cli_trials *self, const char *name, text_list command, trial_result *trial);

#endif
