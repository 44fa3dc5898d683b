/* One result from those of a search's shards. */
#ifndef STORE_SHARDS_H
#define STORE_SHARDS_H

#include <jansson.h>

/* A result that is merged already must come alone, and keeps its figures. Returns NULL, or the
 * cause of a failure, which the caller frees; then there is no result. */
char *shards_merge(const json_t *parts, json_t **merged);

#endif
