/* A fake libcuda.so.1 for the boards of fakes/board/board.h. It executes no kernel: a launch takes
 * simulated time on CLOCK_MONOTONIC, one after another on each GPU, and adds to the board's load.
 * It is strict about the current context, graph capture and fork(), and honours
 * CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER (by default the highest capability comes first).
 * The build in cuda-11 lacks what came after CUDA 11.0.
 *
 * Its keys in FAKE_GPUS, with their defaults:
 *
 *     kernel_seconds=0.0005  kernel_watts=200   of one launch; the watts are above idle
 *     context_watts=0        by which the first context raises idle power, for good
 *     drift=0                of the GPU's clock, in parts per million
 *     sms=132  bus_bits=5120
 *     cuda_version=13000  cuda_error=0          on the first GPU: what the driver and cuInit report
 *
 * In PTX, a comment "// fake: seconds=0.001 watts=300" sets those of the kernels that follow it.
 * There, "effect=N" gives a kernel of a pointer and a double one of the effects of observer.h.
 * The kernel gpuerg_find_zeros does what the injector's does, or with the key wrong_zeros, less.
 * A module has the `__constant__` variables of its PTX, at zero.
 * An allocation of more than 256 MiB holds no data, so that the built-in copy stays cheap.
 *
 * cuInit() starts the library that CUDA_INJECTION64_PATH names, as the real one does.
 * FAKE_CUDA_LOG names a file to which every call appends its name.
 * FAKE_CUDA_FAIL="cuMemAlloc_v2:2" makes that function return that error while it is set. */
#ifndef TESTS_FAKES_CUDA_FAKE_H
#define TESTS_FAKES_CUDA_FAKE_H

#include "base/array.h"
#include "fakes/board/board.h"
#include "fakes/cuda/observer.h"
#include "vendor/cuda_replay.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator cannot take them. */
#define PROTOTYPE(need, result, name, parameters) result name parameters;
ERGI_CUDA_SYMBOLS(PROTOTYPE)
ERGI_CUDA_REPLAY_SYMBOLS(PROTOTYPE)

#pragma GCC visibility push(hidden)

enum {
    FAKE_MAX_DEVICES = 64,
    FAKE_MAX_PARAMETERS = 64,
    FAKE_MAX_CONSTANTS = 16,
    FAKE_MAX_THREADS = 1024,
    FAKE_SHARED_BYTES = 49152,
    FAKE_OPT_IN_SHARED_BYTES = 232448,
};

struct CUstream_st {
    ergi_cu_context context;
    double busy_until;
    unsigned capture_status;
    ergi_cu_graph captured; /* during a capture */
    unsigned id;            /* 0 for the default stream */
};

/* A device, and its primary context. */
struct CUctx_st {
    int gpu;
    int slice;
    int references;
    bool has_raised_idle;
    double busy_until;
    struct CUstream_st default_stream;
};

struct CUfunc_st {
    ergi_cu_context context;
    char name[256];
    size_t parameter_count;
    size_t parameter_bytes[FAKE_MAX_PARAMETERS];
    int dynamic_shared_limit;
    double seconds;
    double watts;
    double effect;
    ergi_cu_module module;
};

struct CUmod_st {
    size_t count;
    struct CUfunc_st *functions;
    size_t constant_count;
    struct {
        char name[256];
        size_t bytes;
        void *data;
    } constants[FAKE_MAX_CONSTANTS];
};

ergi_cu_result fake_check_launch(const ergi_cu_kernel_node *launch);
/* Returns the launch's duration. `cluster` is its blocks in one, or 0. */
double fake_take_effect(const ergi_cu_kernel_node *launch, unsigned cluster);
/* One load. With `node_ids`, each launch is reported with its function's own duration. */
ergi_cu_result fake_run(ergi_cu_stream stream, double seconds, double watts,
                        const ergi_cu_kernel_node *launches, size_t count,
                        const uint64_t *node_ids);

ergi_cu_graph fake_create_graph(void);
void fake_capture_launch(ergi_cu_graph graph, const ergi_cu_kernel_node *launch, unsigned cluster);
void fake_capture_memset(ergi_cu_graph graph, ergi_cu_memset_node memset);
void fake_capture_copy(ergi_cu_graph graph, ergi_cu_copy copy);

/* Device memory that holds zeros. */
void *fake_allocate(size_t bytes);
void fake_release(void *data);

extern struct CUctx_st fake_devices[FAKE_MAX_DEVICES];
extern int fake_device_count;
void fake_find_devices(void);

/* NULL without a live one. */
ergi_cu_context fake_current(void);

/* Also resolves the default streams. NULL for a stream of another context than the current. */
ergi_cu_stream fake_stream(ergi_cu_stream stream);

/* For a call that is unsafe during a capture: true if that forbids it, which spoils the capture. */
bool fake_spoils_capture(void);

ergi_cu_result fake_uuid(struct CUuuid_st *uuid, int device, bool of_slice);

typedef enum { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT, NEEDS_NO_CAPTURE } fake_need;
ergi_cu_result fake_enter(const char *function, fake_need need);
void fake_leave(ergi_cu_result *unused);

/* Sleeps with the lock released. */
void fake_wait_until(double time);

/* Logs the call, fails it where it should fail, and holds the one lock until it returns. */
#define ENTER(need) ENTER_AS(__func__, need)

void fake_start_injection(void);
void fake_report_work(fake_work work, ergi_cu_stream stream);
uint64_t fake_report_node(uint64_t original); /* returns the new one's id */
void fake_report_call(fake_call *call);

/* The body of a call that the observer sees before and after. `...` fills `type`. */
#define OBSERVED(body, kernel_name, type, ...)                                                     \
    fake_call call_ = {                                                                            \
        .name = __func__, .symbol = (kernel_name), .parameters = &(type){__VA_ARGS__}};            \
    fake_report_call(&call_);                                                                      \
    call_.result = (body);                                                                         \
    call_.has_returned = true;                                                                     \
    fake_report_call(&call_);                                                                      \
    return call_.result

#define ENTER_AS(name, need)                                                                       \
    __attribute__((cleanup(fake_leave))) ergi_cu_result refusal_ = fake_enter(name, need);         \
    if (refusal_)                                                                                  \
    return refusal_

#define EXPECT(condition, error)                                                                   \
    if (!(condition))                                                                              \
    return ERGI_CUDA_ERROR_##error

#pragma GCC visibility pop

#endif
