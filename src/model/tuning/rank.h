/* The verdict on a search's entries: the winner, its ties and the front. */
#ifndef ERGI_MODEL_TUNING_RANK_H
#define ERGI_MODEL_TUNING_RANK_H

#include "model/tuning/race.h"

/* The best of those that reached the latest stage, or -1. Marks its ties. */
int64_t ergi_rank_winner(const ergi_race *race);

#endif
