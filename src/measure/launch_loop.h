/* Keeps a device busy with one kernel or the caller's work, in batches, and times the batches. */
#ifndef ERGI_MEASURE_LAUNCH_LOOP_H
#define ERGI_MEASURE_LAUNCH_LOOP_H

#include "model/statistics.h"
#include "runtime/timing.h"

#include <gpuerg/benchmark.h>

enum { ERGI_LOOP_EVENTS = 4 };

typedef struct {
    erg_queue *queue; /* NULL for work that the host times */
    ergi_batch *batch;
    const erg_work *work; /* in place of the batch */
    unsigned batch_launches;
    double batch_seconds; /* as expected from one launch */
    double started_at;
    /* The end of the batch that ended last, and then those of the batches in flight. */
    erg_event *events[ERGI_LOOP_EVENTS];
    size_t event_count;
    /* Seconds per launch, of each batch that has ended. The owner may reset it. */
    ergi_summary seconds;
    /* Of the caller's work: the batches that the device had to wait for, less the others. */
    int64_t starvation;
} ergi_launch_loop;

/* Waits for a first launch or two, to size the batches. On failure too, end with the stop. */
erg_status ergi_launch_loop_start(ergi_launch_loop *loop, erg_queue *queue, erg_kernel *kernel,
                                  const erg_range *range);

/* The same, for a caller that knows how long a launch takes. */
erg_status ergi_launch_loop_start_sized(ergi_launch_loop *loop, erg_queue *queue,
                                        erg_kernel *kernel, const erg_range *range,
                                        unsigned batch_launches, double launch_seconds);
erg_status ergi_time_one_launch(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                                double *seconds);

/* The same as the first, for the caller's work, which must outlive the loop. */
erg_status ergi_launch_loop_start_work(ergi_launch_loop *loop, erg_queue *queue,
                                       const erg_work *work);

/* Replaces the batches that have ended, and pauses for a small part of one. */
erg_status ergi_launch_loop_step(ergi_launch_loop *loop);

/* Waits for the batches in flight. */
erg_status ergi_launch_loop_stop(ergi_launch_loop *loop);

#endif
