#include "cupti/replay/gpu.h"

#include "base/array.h"
#include "base/clock.h"
#include "cupti/replay/nccl.h"
#include "cupti/subscription.h"
#include "log.h"
#include "replay/keys.h"

#include <pthread.h>
#include <stdatomic.h>

ergi_cuda_replay_api ergi_cuda_replay;
ergi_cu_stream ergi_replay_stream;

static _Atomic int64_t stream_id = -1;
static ergi_cu_event drained;
static int device;
static bool is_loaded;

bool ergi_is_replay_stream(uint32_t cupti_id) {
    return stream_id == cupti_id;
}

const char *ergi_gpu_check(ergi_cu_result result, const char *action) {
    return ergi_cuda_check(result, action) == ERG_OK ? NULL : erg_last_error();
}

static void load(void) {
#define SYMBOL(...) ERGI_SYMBOL_ENTRY(ergi_cuda_replay_api, __VA_ARGS__)
    static const ergi_symbol symbols[] = {ERGI_CUDA_REPLAY_SYMBOLS(SYMBOL)};
    static const char *const names[] = {"libcuda.so.1", NULL};
    is_loaded =
        ergi_cuda_load() == ERG_OK && ergi_cuda.cuFuncGetParamInfo && ergi_cuda.cuFuncGetName &&
        ergi_library_load(names, symbols, ERGI_COUNT_OF(symbols), &ergi_cuda_replay) == ERG_OK;
}

const char *ergi_gpu_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded ? NULL : "the driver is older than CUDA 12.4";
}

/* Only Hopper's power samples are known to follow a brief loop. */
static bool has_quick_samples(void) {
    int major = 0;
    ergi_cuda.cuDeviceGetAttribute(&major, ERGI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                   device);
    return major == 9;
}

const char *ergi_gpu_prepare(ergi_cu_context context) {
    if (stream_id >= 0)
        return NULL;
    ergi_cu_result result = ergi_cuda.cuCtxGetDevice(&device);
    if (!result)
        result = ergi_cuda.cuEventCreate(&drained, 0);
    if (!result)
        result = ergi_cuda.cuStreamCreateWithPriority(&ergi_replay_stream,
                                                      ERGI_CU_STREAM_NON_BLOCKING, 0);
    if (result)
        return ergi_gpu_check(result, "make a stream");
    uint32_t id = 0;
    ergi_cupti_result refusal = ergi_cupti.cuptiGetStreamIdEx(context, ergi_replay_stream, 0, &id);
    if (refusal)
        return ergi_cupti_text(refusal);
    stream_id = id;
    if (has_quick_samples())
        ergi_keys_allow_brief_loops();
    ergi_log("replay uses stream %u of device %d", id, device);
    return NULL;
}

const char *ergi_gpu_drain(ergi_cu_context context, double deadline) {
    if (ergi_cuda_replay.cuCtxRecordEvent && !ergi_cuda_replay.cuCtxRecordEvent(context, drained)) {
        double start = erg_now();
        while (ergi_cuda.cuEventQuery(drained) == ERGI_CUDA_ERROR_NOT_READY) {
            double now = erg_now();
            if (now > deadline)
                return "the GPU did not finish the program's work in time";
            ergi_sleep_until(now + (now - start) / 16);
        }
    } else if (ergi_nccl_has_launched()) {
        return "with NCCL the wait for the GPU needs a time limit, and so a driver of CUDA 12.5";
    }
    return ergi_gpu_check(ergi_cuda_replay.cuCtxSynchronize(), "wait for the GPU");
}

/* False if the driver failed. Of a pointer that it does not know, it leaves `value` alone. */
static bool ask(void *value, unsigned attribute, ergi_cu_pointer pointer) {
    ergi_cu_result result = ergi_cuda.cuPointerGetAttribute(value, attribute, pointer);
    return !result || result == ERGI_CUDA_ERROR_INVALID_VALUE ||
           result == ERGI_CUDA_ERROR_INVALID_CONTEXT;
}

ergi_memory_kind ergi_memory_kind_of(ergi_cu_pointer pointer) {
    unsigned type = 0;
    unsigned is_managed = 0;
    int owner = device;
    if (!ask(&type, ERGI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer))
        return ERGI_MEMORY_UNTOLD;
    if (!type)
        return ERGI_MEMORY_NONE;
    if (!ask(&is_managed, ERGI_CU_POINTER_ATTRIBUTE_IS_MANAGED, pointer) ||
        !ask(&owner, ERGI_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer))
        return ERGI_MEMORY_UNTOLD;
    if (is_managed)
        return ERGI_MEMORY_MANAGED;
    if (type != ERGI_CU_MEMORYTYPE_DEVICE)
        return ERGI_MEMORY_HOST;
    return owner == device ? ERGI_MEMORY_DEVICE : ERGI_MEMORY_PEER;
}
