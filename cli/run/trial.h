/* Short profiles of a program, one after another, for the commands that compare its variants. Each
 * is ended once its step has been steady for long enough. Those that return an int return an exit
 * status, and have printed the cause of a failure. */
#ifndef CLI_RUN_TRIAL_H
#define CLI_RUN_TRIAL_H

#include "core/arguments.h"
#include "run/input.h"
#include "store/result.h"

#include <gpuerg/tuner.h>

/* Starts with only the first three set. */
typedef struct {
    const char *device;
    double steady_seconds;  /* 0 for the default */
    double timeout_seconds; /* 0 for none */
    const char *folder;     /* temporary, for the callers' files too */
    cli_input input;
    int count;
} cli_trials;

/* result_destroy(&trial.result) ends it. */
typedef struct {
    erg_tune_outcome outcome; /* ERG_TUNE_OUTCOME_NOT_RUN if the user interrupted it */
    const char *message;      /* why it failed, with the program's last lines; or "" */
    bool is_whole;            /* the program came to its own end */
    energy_result result;
} cli_trial;

cli_option cli_trials_option(double *steady_seconds);

/* Close them after a failure too. */
int cli_trials_open(cli_trials *self);
void cli_trials_close(cli_trials *self);

/* `name` is for the progress line. A program that fails is an outcome, not a failure. */
int cli_trials_run(cli_trials *self, const char *name, text_list command, cli_trial *trial);

/* A row over that amount of work, with an allowance for how one run differs from the next. */
erg_tune_figures cli_trial_figures(const energy_row *row, double work);

#endif
