/* What follows from a result's configurations, whether one search or several shards gave them. */
#ifndef STORE_TUNING_RANK_H
#define STORE_TUNING_RANK_H

#include <jansson.h>

/* Ranks the result's "configurations", and sets all that follows from that but the saving. Returns
 * NULL, or the cause of a failure, which the caller frees. */
char *tuning_rank(json_t *result);

/* The winner against the reference, as `measured_in` has the two. */
void tuning_set_saving(json_t *result, const json_t *measured_in);

/* The same between any two objects with joules, seconds and their errors. Returns it. */
json_t *tuning_set_saving_between(json_t *result, const json_t *after, const json_t *before);

#endif
