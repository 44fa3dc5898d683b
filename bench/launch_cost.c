/* What queueing an empty kernel costs the caller: through the CUDA driver, and through gpuerg with
 * and without energy. Prints "WAY SECONDS" for each way in each round. */
#include "check.h"
#include "driver.h"

#include <unistd.h>

#define CUDA "libcuda.so.1"

/* A batch, with the events of its spans, stays well below the depth of the launch queue. */
enum { ROUNDS = 200, BATCH = 100, PAUSE_MICROSECONDS = 3000, STREAM_NON_BLOCKING = 1 };

static const char empty_ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                ".visible .entry empty()\n{\n    ret;\n}\n";
static const erg_range one_thread = {.grid = {1}, .block = {1}};

typedef int (*launch_function)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                               unsigned block_x, unsigned block_y, unsigned block_z,
                               unsigned shared_bytes, void *stream, void **parameters,
                               void **extra);

typedef struct rig {
    launch_function launch;
    void *context;
    void *function;
    void *stream;
    erg_queue *queue;
    erg_kernel *kernel;
} rig;

static void launch_raw(const rig *on) {
    driver_check(on->launch(on->function, 1, 1, 1, 1, 1, 1, 0, on->stream, NULL, NULL),
                 "cuLaunchKernel");
}

static void launch_plain(const rig *on) {
    check(erg_launch(on->queue, on->kernel, &one_thread));
}

static void launch_span(const rig *on) {
    erg_span *span = NULL;
    check(erg_launch_span(on->queue, on->kernel, &one_thread, &span));
    erg_span_release(span);
}

/* A program that uses CUDA itself has a context current; one that uses gpuerg alone has none. */
static const struct way {
    const char *name;
    void (*launch)(const rig *);
    bool context_is_current;
} ways[] = {
    {"raw", launch_raw, true},
    {"launch", launch_plain, true},
    {"launch_no_context", launch_plain, false},
    {"span", launch_span, true},
    {"span_no_context", launch_span, false},
};
enum { WAYS = sizeof ways / sizeof *ways };

static void enter_context(const rig *on) {
    DRIVER_CALL(CUDA, cuCtxPushCurrent_v2, (void *), on->context);
}

static void leave_context(void) {
    void *left = NULL;
    DRIVER_CALL(CUDA, cuCtxPopCurrent_v2, (void **), &left);
}

static void open_driver(rig *on) {
    int device = 0;
    void *module = NULL;
    DRIVER_CALL(CUDA, cuInit, (unsigned), 0);
    DRIVER_CALL(CUDA, cuDeviceGet, (int *, int), &device, 0);
    DRIVER_CALL(CUDA, cuDevicePrimaryCtxRetain, (void **, int), &on->context, device);
    enter_context(on);
    DRIVER_CALL(CUDA, cuModuleLoadDataEx, (void **, const void *, unsigned, int *, void **),
                &module, empty_ptx, 0, NULL, NULL);
    DRIVER_CALL(CUDA, cuModuleGetFunction, (void **, void *, const char *), &on->function, module,
                "empty");
    DRIVER_CALL(CUDA, cuStreamCreateWithPriority, (void **, unsigned, int), &on->stream,
                STREAM_NON_BLOCKING, 0);
    on->launch = (launch_function)driver_symbol(CUDA, "cuLaunchKernel");
}

/* On the driver's own stream, so that the ways differ in nothing but the call. */
static void open_gpuerg(rig *on) {
    erg_device *device = NULL;
    check(erg_device_default(&device));
    check(erg_queue_borrow(device, ERG_FRAMEWORK_CUDA, on->stream, &on->queue));
    erg_device_release(device);

    erg_program_source source = ERG_INIT(erg_program_source);
    source.language = ERG_LANGUAGE_PTX;
    source.code = empty_ptx;
    erg_program *program = NULL;
    check(erg_program_create(erg_queue_context(on->queue), &source, &program));
    check(erg_kernel_create(program, "empty", &on->kernel));
    erg_program_destroy(program);
}

static double time_batch(const rig *on, const struct way *way) {
    if (way->context_is_current)
        enter_context(on);
    double start = erg_now();
    for (int i = 0; i < BATCH; i++)
        way->launch(on);
    double seconds = erg_now() - start;
    check(erg_queue_finish(on->queue));
    if (way->context_is_current)
        leave_context();
    return seconds / BATCH;
}

int main(void) {
    rig on = {0};
    open_driver(&on);
    open_gpuerg(&on);
    leave_context();
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < WAYS; turn++) {
            const struct way *way = &ways[(round + turn) % WAYS]; /* each goes first as often */
            printf("%s %.6g\n", way->name, time_batch(&on, way));
        }
        usleep(PAUSE_MICROSECONDS);
    }
    erg_kernel_destroy(on.kernel);
    erg_queue_destroy(on.queue);
    return 0;
}
