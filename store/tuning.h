/* The saved results of a search, or of its shards. */
#ifndef STORE_TUNING_H
#define STORE_TUNING_H

#include <gpuerg/tuner.h>

#include <jansson.h>
#include <stdbool.h>

/* Of the keys that merging reads. */
enum { TUNING_VERSION = 1 };

enum { TUNING_OUTCOME_COUNT = ERG_TUNE_OUTCOME_HUNG + 1 };

/* Each gives the first value that has no name for a name that it does not know. */
erg_tune_objective tuning_objective(const json_t *result);
erg_tune_outcome tuning_outcome(const json_t *configuration);
erg_tune_entry tuning_entry(const json_t *configuration);

/* Whether `report` made it, of shards. */
bool tuning_is_merged(const json_t *result);

/* Appends a result to `shards`, if it is another shard of the search that is there. Returns NULL,
 * or the cause of a failure, which the caller frees. */
char *tuning_read_shard(const char *path, json_t *shards);

#endif
