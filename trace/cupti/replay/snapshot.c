#include "cupti/replay/snapshot.h"

#include "cupti/replay/gpu.h"
#include "log.h"

#include <inttypes.h>

static size_t aligned(size_t bytes) {
    enum { ALIGNMENT = 256 };
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Goes on after a failure, to restore all that it can. */
static ergi_cu_result copy(const ergi_extents *memory, ergi_cu_pointer snapshot, bool is_restore) {
    ergi_cu_result failure = ERGI_CUDA_SUCCESS;
    for (size_t i = 0; i < memory->count; i++) {
        ergi_extent extent = memory->items[i];
        ergi_cu_result result = ergi_cuda.cuMemcpyDtoDAsync_v2(is_restore ? extent.start : snapshot,
                                                               is_restore ? snapshot : extent.start,
                                                               extent.bytes, ergi_replay_stream);
        if (result && !failure)
            ergi_log("cannot copy %zu bytes at %#" PRIx64 ": error %u", extent.bytes, extent.start,
                     result);
        failure = failure ? failure : result;
        snapshot += aligned(extent.bytes);
    }
    ergi_cu_result result = ergi_cuda.cuStreamSynchronize(ergi_replay_stream);
    return failure ? failure : result;
}

const char *ergi_snapshot_save(const ergi_extents *memory, ergi_cu_pointer *snapshot) {
    size_t bytes = aligned(1);
    for (size_t i = 0; i < memory->count; i++)
        bytes += aligned(memory->items[i].bytes);
    ergi_log("saving %zu MiB in %zu pieces", bytes >> 20, memory->count);
    ergi_cu_result result = ergi_cuda.cuMemAlloc_v2(snapshot, bytes);
    if (result == ERGI_CUDA_ERROR_OUT_OF_MEMORY)
        return "the GPU has no room for a copy of the program's memory (for JAX, set "
               "XLA_PYTHON_CLIENT_PREALLOCATE=false)";
    if (!result && (result = copy(memory, *snapshot, false)))
        ergi_cuda.cuMemFree_v2(*snapshot);
    return ergi_gpu_check(result, "save the program's memory");
}

const char *ergi_snapshot_restore(const ergi_extents *memory, ergi_cu_pointer snapshot) {
    ergi_cu_result result = copy(memory, snapshot, true);
    ergi_cuda.cuMemFree_v2(snapshot);
    return ergi_gpu_check(result, "restore the program's memory");
}
