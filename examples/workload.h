/* Something to measure: a built-in kernel that is kept running for a while. */
#ifndef GPUERG_EXAMPLES_WORKLOAD_H
#define GPUERG_EXAMPLES_WORKLOAD_H

#include "check.h"

typedef struct workload {
    erg_queue *queue;
    erg_kernel *kernel;
    erg_range range;
} workload;

static inline workload workload_create(erg_device *device, const char *builtin) {
    workload work = {0};
    erg_context *context = NULL;
    erg_builtin_launch launch = ERG_INIT(erg_builtin_launch);
    erg_framework framework = ERG_FRAMEWORK_NONE;
    check(erg_builtin_framework(device, &framework));
    check(erg_context_create(device, framework, &context));
    check(erg_queue_create(context, &work.queue));
    check(erg_builtin_create(context, builtin, 1, &work.kernel, &launch));
    erg_context_destroy(context); /* the queue and the kernel keep it alive */
    work.range = launch.range;
    return work;
}

/* Returns once the device has finished. */
static inline void workload_run(const workload *work, double seconds) {
    double end = erg_now() + seconds;
    do {
        for (int i = 0; i < 4; i++)
            check(erg_launch(work->queue, work->kernel, &work->range));
        check(erg_queue_finish(work->queue));
    } while (erg_now() < end);
}

static inline void workload_destroy(workload *work) {
    erg_kernel_destroy(work->kernel);
    erg_queue_destroy(work->queue);
}

#endif
