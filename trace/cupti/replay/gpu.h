/* Replay's use of the driver, from inside a callback and behind the closed gate. Here and in the
 * rest of replay, a function that returns text returns NULL, or why it cannot go on. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_GPU_H
#define ERGI_TRACE_CUPTI_REPLAY_GPU_H

#include "vendor/cuda_replay.h"

extern ergi_cuda_replay_api ergi_cuda_replay;

/* All of replay's work goes here, which is how its records are told from the program's. */
extern ergi_cu_stream ergi_replay_stream;
bool ergi_is_replay_stream(uint32_t cupti_id);

/* Thread-safe, and needs no gate. */
const char *ergi_gpu_load(void);

/* Makes the stream, the first time. */
const char *ergi_gpu_prepare(ergi_cu_context context);

/* Waits for all the context's work, which may itself be waiting for a thread that we hold. */
const char *ergi_gpu_drain(ergi_cu_context context, double deadline);

/* The text lasts until the next failure. */
const char *ergi_gpu_check(ergi_cu_result result, const char *action);

typedef enum {
    ERGI_MEMORY_NONE, /* not CUDA's */
    ERGI_MEMORY_DEVICE,
    ERGI_MEMORY_HOST,
    ERGI_MEMORY_MANAGED,
    ERGI_MEMORY_PEER,
    ERGI_MEMORY_UNTOLD, /* the driver failed */
} ergi_memory_kind;

ergi_memory_kind ergi_memory_kind_of(ergi_cu_pointer pointer);

#endif
