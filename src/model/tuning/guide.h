/* Chooses what to try next where a space is too large to try whole. It knows a configuration only
 * as a level of each parameter, and a result only as a race's entry. */
#ifndef ERGI_MODEL_TUNING_GUIDE_H
#define ERGI_MODEL_TUNING_GUIDE_H

#include "model/tuning/race.h"

typedef struct ergi_guide ergi_guide;

/* Keeps the race. Its entries that have an outcome count as tried, as do those chosen later. */
erg_status ergi_guide_create(const ergi_race *race, uint64_t seed, ergi_guide **guide);
void ergi_guide_destroy(ergi_guide *guide);

/* Never chooses that one. */
void ergi_guide_exclude(ergi_guide *guide, size_t index);

/* The untried configuration with the largest expected improvement, or -1. Earlier choices need not
 * have their results yet. */
int64_t ergi_guide_next(ergi_guide *guide);

#endif
