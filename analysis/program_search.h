/* A search of a whole program's arguments. Every configuration runs once, and then those that could
 * win run again. The caller runs them. */
#ifndef ANALYSIS_PROGRAM_SEARCH_H
#define ANALYSIS_PROGRAM_SEARCH_H

#include "analysis/trial.h"
#include "analysis/tuning.h"

enum { MOST_PROGRAM_RUNS = 2 };

/* What is kept of a run. */
typedef struct {
    energy_row step, total; /* the step's count is 0 without one */
    bool is_whole;
    double work;      /* of a step, as its regions count it */
    const char *unit; /* of that; or NULL */
} program_run;

typedef struct {
    erg_tune_configuration configuration;
    erg_tune_outcome outcome;
    const char *message;
    program_run runs[MOST_PROGRAM_RUNS];
    size_t run_count;
} program_candidate;

/* Starts with only the first three set. erg_tuning_destroy(search.listing) ends it. */
typedef struct {
    tuning_space space;
    const char *work, *unit; /* an expression for a step's work, and its unit; or NULL */
    erg_tuning *listing;
    program_candidate *candidates;
    erg_tune_entry *entries;
    size_t count, reference;
    const char *batch;        /* the expression that is taken for a step's samples, or NULL */
    const char *counted_unit; /* in which the regions of all count their work, or NULL */
    bool is_by_step;
    bool has_finals; /* or else a finalist without its second run would lose to any that had one */
    energy_row device;
} program_search;

erg_status program_search_start(program_search *self);
void program_search_add(program_search *self, size_t index, const trial_result *trial);

/* The reference, the best few of those that are near the winner, and the fastest if it sets a
 * limit. The caller frees the marks. */
bool *program_search_finalists(program_search *self);

tuning_result program_search_result(program_search *self, bool is_complete);

#endif
