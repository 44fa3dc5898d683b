/* A copy of device memory, on the device. CUPTI's checkpoints would also roll back pinned host
 * memory, which other threads write without any call that could be held. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_SNAPSHOT_H
#define ERGI_TRACE_CUPTI_REPLAY_SNAPSHOT_H

#include "replay/allocations.h"
#include "vendor/cuda.h"

typedef struct {
    ergi_extents copied;
    ergi_extents zeros; /* left out of a copy that would not fit otherwise */
    ergi_cu_pointer copy;
} ergi_snapshot;

/* It is to be freed after a failure too. */
const char *ergi_snapshot_save(ergi_snapshot *self, const ergi_extents *memory);
const char *ergi_snapshot_restore(const ergi_snapshot *self);
void ergi_snapshot_free(ergi_snapshot *self);

#endif
