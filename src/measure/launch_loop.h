/* Keeps a device busy with one kernel, in batches, and times the batches on the device. */
#ifndef ERGI_MEASURE_LAUNCH_LOOP_H
#define ERGI_MEASURE_LAUNCH_LOOP_H

#include "model/statistics.h"
#include "runtime/timing.h"

enum { ERGI_LOOP_EVENTS = 4 };

typedef struct {
    erg_queue *queue;
    ergi_batch *batch;
    unsigned batch_launches;
    double batch_seconds; /* as expected from one launch */
    double started_at;
    /* The end of the batch that ended last, and then those of the batches in flight. */
    erg_event *events[ERGI_LOOP_EVENTS];
    size_t event_count;
    /* Seconds per launch, of each batch that has ended. The owner may reset it. */
    ergi_summary seconds;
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

/* Replaces the batches that have ended, and pauses for a small part of one. */
erg_status ergi_launch_loop_step(ergi_launch_loop *loop);

/* Waits for the batches in flight. */
erg_status ergi_launch_loop_stop(ergi_launch_loop *loop);

#endif
