/* A copy of device memory, on the device. CUPTI's checkpoints would also roll back pinned host
 * memory, which other threads write without any call that could be held. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_SNAPSHOT_H
#define ERGI_TRACE_CUPTI_REPLAY_SNAPSHOT_H

#include "replay/allocations.h"
#include "vendor/cuda.h"

const char *ergi_snapshot_save(const ergi_extents *memory, ergi_cu_pointer *snapshot);

/* Also frees it. */
const char *ergi_snapshot_restore(const ergi_extents *memory, ergi_cu_pointer snapshot);

#endif
