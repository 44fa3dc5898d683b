/* A launch's shape is a hash of its name, grid, block and dynamic shared memory. */
#ifndef ERGI_TRACE_REPLAY_SHAPE_H
#define ERGI_TRACE_REPLAY_SHAPE_H

#include "base/hash.h"
#include "base/table.h"

static inline uint64_t ergi_shape_of(const char *name, const uint32_t grid[3],
                                     const uint32_t block[3], uint32_t shared_bytes) {
    uint64_t hash = ergi_hash(ergi_hash_text(name), grid, 3 * sizeof *grid);
    hash = ergi_hash(hash, block, 3 * sizeof *block);
    return ergi_hash(hash, &shared_bytes, sizeof shared_bytes);
}

#endif
