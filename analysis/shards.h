/* One result from those of a search's shards. */
#ifndef ANALYSIS_SHARDS_H
#define ANALYSIS_SHARDS_H

#include "store/tuning.h"

/* A result that is merged already must come alone, and keeps its figures. Returns NULL, or the
 * cause of a failure, which the caller frees. */
char *shards_merge(const char *const *paths, size_t count, tuning_result *merged);

#endif
