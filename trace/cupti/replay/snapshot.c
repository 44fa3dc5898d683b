#include "cupti/replay/snapshot.h"

#include "cupti/replay/gpu.h"
#include "cupti/replay/zeros.h"
#include "log.h"

#include <inttypes.h>
#include <stdlib.h>

static size_t aligned(size_t bytes) {
    enum { ALIGNMENT = 256 };
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Goes on after a failure, to restore all that it can. */
static ergi_cu_result copy(const ergi_snapshot *self, bool is_restore) {
    ergi_cu_result failure = ERGI_CUDA_SUCCESS;
    ergi_cu_pointer kept = self->copy;
    for (size_t i = 0; i < self->copied.count; i++) {
        ergi_extent extent = self->copied.items[i];
        ergi_cu_result result = ergi_cuda.cuMemcpyDtoDAsync_v2(is_restore ? extent.start : kept,
                                                               is_restore ? kept : extent.start,
                                                               extent.bytes, ergi_replay_stream);
        if (result && !failure)
            ergi_log("cannot copy %zu bytes at %#" PRIx64 ": error %u", extent.bytes, extent.start,
                     result);
        failure = failure ? failure : result;
        kept += aligned(extent.bytes);
    }
    for (size_t i = 0; is_restore && i < self->zeros.count; i++) {
        ergi_extent extent = self->zeros.items[i];
        ergi_cu_result result = ergi_cuda.cuMemsetD32Async(
            extent.start, 0, extent.bytes / sizeof(uint32_t), ergi_replay_stream);
        failure = failure ? failure : result;
    }
    ergi_cu_result result = ergi_cuda.cuStreamSynchronize(ergi_replay_stream);
    return failure ? failure : result;
}

static ergi_cu_result allocate(ergi_snapshot *self) {
    size_t bytes = aligned(1);
    for (size_t i = 0; i < self->copied.count; i++)
        bytes += aligned(self->copied.items[i].bytes);
    ergi_log("saving %zu MiB in %zu pieces", bytes >> 20, self->copied.count);
    ergi_cu_pointer room = 0;
    ergi_cu_result result = ergi_cuda.cuMemAlloc_v2(&room, bytes);
    self->copy = result ? 0 : room;
    return result;
}

const char *ergi_snapshot_save(ergi_snapshot *self, const ergi_extents *memory) {
    *self = (ergi_snapshot){0};
    for (size_t i = 0; i < memory->count; i++)
        if (!ERGI_PUSH(&self->copied, memory->items[i]))
            return "the host is out of memory";
    ergi_cu_result result = allocate(self);
    /* A pool that was taken in advance, as JAX's is, is mostly as the driver has cleared it. */
    if (result == ERGI_CUDA_ERROR_OUT_OF_MEMORY) {
        self->copied.count = 0;
        const char *failure = ergi_zeros_split(memory, &self->zeros, &self->copied);
        if (failure)
            ergi_log("cannot leave zeros out: %s", failure);
        result = failure ? result : allocate(self);
    }
    if (result == ERGI_CUDA_ERROR_OUT_OF_MEMORY)
        return "the GPU has no room for a copy of the program's memory";
    return ergi_gpu_check(result ? result : copy(self, false), "save the program's memory");
}

const char *ergi_snapshot_restore(const ergi_snapshot *self) {
    return ergi_gpu_check(copy(self, true), "restore the program's memory");
}

void ergi_snapshot_free(ergi_snapshot *self) {
    if (self->copy)
        ergi_cuda.cuMemFree_v2(self->copy);
    free(self->copied.items);
    free(self->zeros.items);
    *self = (ergi_snapshot){0};
}
