/* A short profile of one variant of a program. */
#ifndef ANALYSIS_TRIAL_H
#define ANALYSIS_TRIAL_H

#include "store/result.h"

#include <gpuerg/tuner.h>

/* result_destroy(&trial.result) ends it. */
typedef struct {
    erg_tune_outcome outcome; /* ERG_TUNE_OUTCOME_NOT_RUN if the user interrupted it */
    const char *message;      /* why it failed, with the program's last lines; or "" */
    bool is_whole;            /* the program came to its own end */
    energy_result result;
} trial_result;

/* A row over that amount of work, with an allowance for how one run differs from the next. */
erg_tune_figures trial_figures(const energy_row *row, double work);

#endif
