/* Which configurations are worth measuring further. Nothing is ruled out for good: the rules look
 * at the entries afresh each time, so a leader that fails later lets the others back in. */
#ifndef ERGI_MODEL_TUNING_RACE_H
#define ERGI_MODEL_TUNING_RACE_H

#include <gpuerg_private.h>

typedef struct {
    erg_tune_objective objective;
    double slowdown;
    double least_watts; /* that any configuration draws */
    erg_tune_entry *entries;
    size_t count;
    /* For each entry and parameter, the place of its value among that parameter's. May be NULL,
     * but not for a guide. */
    const uint16_t *levels;
    size_t parameter_count;
} ergi_race;

static inline const uint16_t *ergi_race_levels(const ergi_race *race, size_t index) {
    return &race->levels[index * race->parameter_count];
}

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

/* What a reading that draws more than the power limit comes to once the limit has acted. So too one
 * below the limit, if an earlier one reached it: a limiter swings before it settles. */
erg_tune_figures ergi_race_sustain(erg_tune_figures figures, double limit_watts,
                                   double earlier_watts);

/* The fastest that has only been timed and could still win, or -1. *left counts all such. */
int64_t ergi_race_next_to_read(const ergi_race *race, size_t *left);

/* The power that such a one is taken to draw at least, once each of its values has been read. */
double ergi_race_least_watts(const ergi_race *race);

typedef struct {
    double watts;   /* the mean of those that were read, or 1 */
    double seconds; /* of the fastest */
} ergi_race_norms;

ergi_race_norms ergi_race_find_norms(const ergi_race *race);

/* A best guess at the score, with the usual power if none was read. NaN for a failure. */
double ergi_race_estimate(const ergi_race *race, const ergi_race_norms *norms, size_t index);

/* Up to `most` of those that reached the stage before and could still win, the most promising
 * first. Where a slowdown is measured from the fastest, that may come on top: leave room. */
size_t ergi_race_select(const ergi_race *race, erg_tune_stage stage, size_t most, size_t *chosen);

#endif
