/* Judges the changes that `advise --try` makes to a program, each on top of those that paid. */
#ifndef ANALYSIS_ADVICE_PROOF_H
#define ANALYSIS_ADVICE_PROOF_H

#include "analysis/trial.h"
#include "store/tuning.h"

enum { HOOK_MOST_LOSSES = 16, HOOK_MOST_LINES = 32 };

typedef struct {
    const char *change, *text;
} hook_line;

/* What the hook within the program saw. */
typedef struct {
    bool has_torch;
    hook_line lines[HOOK_MOST_LINES]; /* that would make the changes which took effect */
    size_t line_count;
    double losses[HOOK_MOST_LOSSES]; /* the first */
    size_t loss_count;
    double pass_seconds; /* from one backward pass to the next, late in the run; or NaN */
} hook_report;

typedef struct {
    const char *changes;
    trial_result trial;
    hook_report report;
} program_variant;

typedef struct {
    erg_tune_figures figures;
    erg_method method;
    int runs; /* 0 if it is unknown */
} measured_step;

typedef struct {
    const char *change, *code, *outcome, *message;
    measured_step step;
    measured_saving saving;
    double loss_change;
} tried_change;

typedef struct {
    size_t count; /* 0 if none was seen */
    double before, after, change, repeat_change;
} loss_check;

/* Starts with `first`, which has a step, and `best` a copy of it. free(proof.tried) ends it. */
typedef struct {
    program_variant first, best;
    tried_change *tried;
    size_t tried_count;
    measured_step before, after;
    measured_saving saving;
    loss_check loss;
    text_list command;
    int runs;
    double wall_seconds;
    warning_list warnings;
} change_proof;

/* NULL if it failed or has none. */
const energy_row *variant_step(const program_variant *self);

/* The first untried change that a finding of the best run calls for; or NULL. */
const char *proof_next_change(const change_proof *self, const finding **cause);

/* If the change paid, `after` trades places with the best. */
void proof_judge(change_proof *self, const char *change, const finding *cause,
                 program_variant *after);

/* If any paid: with the second runs of the first and the best, which may have failed. */
void proof_confirm(change_proof *self, const program_variant *first, const program_variant *best);

void proof_finish(change_proof *self);

#endif
