/* The order in which the finalists are measured, and when that is enough. A round goes forwards
 * and then backwards, so that a steady drift in power falls on all alike. */
#ifndef ERGI_MODEL_TUNING_FINALS_H
#define ERGI_MODEL_TUNING_FINALS_H

#include "model/tuning/race.h"

enum { ERGI_MOST_FINALISTS = 64, ERGI_MOST_ROUNDS = 3 };

typedef struct {
    size_t index;
    size_t visit_count;
    erg_tune_figures visits[2 * ERGI_MOST_ROUNDS];
} ergi_finalist;

typedef struct {
    const ergi_race *race;
    double precision;
    size_t count;
    ergi_finalist finalists[ERGI_MOST_FINALISTS + 2]; /* room for the fastest and the reference */
    size_t round;
    size_t turn, turn_count; /* of this round */
    size_t turns[2 * (ERGI_MOST_FINALISTS + 2)];
} ergi_finals;

void ergi_finals_start(ergi_finals *finals, const ergi_race *race, size_t most, size_t reference,
                       double precision);

/* The entry to measure next, or -1. It goes by the entries, which must hold the pooled figures. */
int64_t ergi_finals_next(ergi_finals *finals);

/* Takes a measurement of the entry that was named last, and returns all of its visits, pooled. */
erg_tune_figures ergi_finals_add(ergi_finals *finals, erg_tune_figures visit);

#endif
