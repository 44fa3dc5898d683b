/* Which configurations are worth measuring further. Nothing is ruled out for good: the rules look
 * at the entries afresh each time, so a leader that fails later lets the others back in. */
#ifndef ERGI_MODEL_TUNING_RACE_H
#define ERGI_MODEL_TUNING_RACE_H

#include <gpuerg/tuner.h>

typedef struct {
    erg_tune_objective objective;
    double slowdown;
    double least_watts; /* that any configuration draws */
    erg_tune_entry *entries;
    size_t count;
} ergi_race;

/* An entry of which nothing is known. */
erg_tune_entry ergi_race_blank_entry(void);

static inline const erg_tune_figures *ergi_race_latest(const erg_tune_entry *entry) {
    return &entry->figures[entry->stage];
}

/* What the objective minimises, and its error. NaN where the figures do not tell. */
double ergi_race_score(erg_tune_objective objective, const erg_tune_figures *figures,
                       double *error);

/* Widens the errors of a stage's figures by what a run of its length cannot show. */
erg_tune_figures ergi_race_allow(erg_tune_stage stage, erg_tune_figures figures);

/* The fastest that has only been timed and could still win, or -1. *left counts all such. */
int64_t ergi_race_next_glance(const ergi_race *race, size_t *left);

/* Up to `most` of those that reached the stage before and could still win, the most promising
 * first. Where a slowdown is measured from the fastest, that may come on top: leave room. */
size_t ergi_race_select(const ergi_race *race, erg_tune_stage stage, size_t most, size_t *chosen);

/* The mean of repeated measurements. Its errors hold their own, and their scatter. */
erg_tune_figures ergi_race_pool(const erg_tune_figures *visits, size_t count);

#endif
