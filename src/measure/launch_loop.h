/* The one loop that keeps a device busy, with a kernel or the caller's work, in timed batches. */
#ifndef ERGI_MEASURE_LAUNCH_LOOP_H
#define ERGI_MEASURE_LAUNCH_LOOP_H

#include "model/statistics.h"
#include "runtime/timing.h"

#include <gpuerg/benchmark.h>

enum { ERGI_LOOP_EVENTS = 4 };

typedef struct {
    erg_device *device;
    const char *label;  /* of the region that keeps the loop from being taken for idling */
    erg_queue *queue;   /* NULL for work that the host times */
    erg_kernel *kernel; /* or else the caller's work */
    const erg_range *range;
    const erg_work *work;
    double launch_seconds; /* 0 to time a launch or two first */
    double batch_seconds;  /* 0 for the usual length; what is in flight at the end is wasted */
} ergi_load;

typedef struct {
    ergi_load load;
    ergi_batch *batch;
    unsigned batch_launches;
    double launch_seconds; /* as expected from one launch */
    double started_at;
    double resumed_at; /* when the first launch since the latest pause began */
    /* The end of the batch that ended last, and then those of the batches in flight. */
    erg_event *events[ERGI_LOOP_EVENTS];
    size_t event_count;
    /* Seconds per launch, of each batch that has ended. The observer may reset it. */
    ergi_summary seconds;
    /* Of the caller's work: the batches that the device had to wait for, less the others. */
    int64_t starvation;
    /* The observer sets these. Draining submits nothing more, until the loop is resumed. */
    bool is_draining;
    bool is_done;
} ergi_launch_loop;

/* Called after each batch, and several times while one runs. */
typedef erg_status (*ergi_loop_observer)(ergi_launch_loop *loop, void *user);

/* Returns once the loop is done and the batches in flight have ended. */
erg_status ergi_launch_loop_run(const ergi_load *load, ergi_loop_observer observer, void *user);

bool ergi_launch_loop_is_drained(const ergi_launch_loop *loop);

/* Waits until `time`, and sets a drained loop going again. */
erg_status ergi_launch_loop_resume(ergi_launch_loop *loop, double time);

erg_status ergi_time_one_launch(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                                double *seconds);

#endif
