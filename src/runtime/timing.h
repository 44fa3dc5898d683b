/* What the measuring layer needs from the runtime, beyond the public API. */
#ifndef ERGI_RUNTIME_TIMING_H
#define ERGI_RUNTIME_TIMING_H

#include <gpuerg/kernel.h>

/* The context's own queue, which stands in for a NULL one. Valid while the context lives. */
erg_status ergi_context_queue(erg_context *context, erg_queue **queue);

/* erg_queue_destroy() drops the reference again. */
erg_queue *ergi_queue_retain(erg_queue *queue);

/* A launch between two events, which bracket the kernel as closely as the framework allows. */
erg_status ergi_launch_timed(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                             erg_event **start, erg_event **end);

/* Adds a measured launch to what erg_launch_predict() goes by. */
void ergi_kernel_remember(erg_kernel *kernel, const erg_range *range, double joules);

/* Launches of one kernel, submitted together so that the device does not wait for the host in
 * between. The kernel's arguments must not change while the batch lives. */
typedef struct ergi_batch ergi_batch;

erg_status ergi_batch_create(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                             unsigned launches, ergi_batch **batch);
void ergi_batch_destroy(ergi_batch *batch);

/* Submits the batch, and an event that happens when it has ended. */
erg_status ergi_batch_submit(ergi_batch *batch, erg_event **end);

#endif
