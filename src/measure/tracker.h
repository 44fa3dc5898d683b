/* Carries spans from the caller's thread to the ledger. The caller only notes a change, under a
 * lock that is never held for long; the tracker's thread does the rest, and asks the device when
 * queued work ran. */
#ifndef ERGI_MEASURE_TRACKER_H
#define ERGI_MEASURE_TRACKER_H

#include "measure/sampler.h"

#include <gpuerg/span.h>

typedef struct ergi_tracker ergi_tracker;

/* What the caller has done with a span. */
typedef struct {
    double end; /* of a span on the host's clock */
    erg_event *end_event;
    bool has_ended;
    bool is_released;
} ergi_span_progress;

struct erg_span {
    /* Fixed before the tracker sees the span: */
    ergi_tracker *tracker;
    erg_device *device; /* retained until the span is released */
    unsigned generation;
    bool is_launch;
    ergi_label *label;
    uint64_t number; /* in order of beginning */
    double start;    /* NaN for a span on a queue */

    /* With the sensor; only the caller uses it. None is left once the span has been ready, since
     * a counter that loses its clock can look unsettled again. */
    double patience;
    bool has_work; /* likewise the caller's */

    /* Under the inbox's lock: */
    ergi_span_progress progress;
    erg_span *next;
    bool is_in_inbox;

    /* Under the tracking lock. A span on a queue holds it and its events until it is complete. */
    erg_queue *queue;
    erg_event *start_event;
    ergi_span *entry;
    bool is_complete;
    erg_status failure;
};

struct ergi_tracker {
    ergi_sampler *sampler;
    char device_id[ERG_ID_SIZE];

    pthread_mutex_t inbox_lock;
    pthread_cond_t inbox_changed;
    ergi_labels labels;
    size_t open_regions; /* as their callers see them */
    uint64_t spans_begun;
    uint64_t spans_taken; /* of those, by a pass */
    erg_span *first;      /* the spans that have changed, or whose work has yet to run */
    erg_span *last;
    bool sends_spans; /* to a recording; fixed when the first span begins */
    bool has_thread;
    bool is_asleep;
    bool is_stopping;
    pthread_t thread;
    bool *was_freed; /* on the thread's stack */

    pthread_mutex_t tracking_lock; /* taken before the other locks */
    size_t open_spans;             /* in the ledger */
    ergi_listener open_span_demand;
    double latest_end;
};

void ergi_tracker_init(ergi_tracker *tracker, ergi_sampler *sampler, const char *device_id);

/* Ends the thread. Stopping twice is harmless. */
void ergi_tracker_stop(ergi_tracker *tracker);
void ergi_tracker_free(ergi_tracker *tracker);

/* On success the tracker frees the span, once it is released. */
erg_status ergi_tracker_begin(ergi_tracker *tracker, erg_span *span, const char *label);

/* With a NULL event, at `end` on the host's clock. */
void ergi_tracker_end(erg_span *span, double end, erg_event *end_event);
void ergi_tracker_release(erg_span *span);

/* Brings the ledger up to date now. The caller holds a reference to the device. */
void ergi_tracker_catch_up(ergi_tracker *tracker);

/* Catches up until the label's spans that have ended by now have run. Likewise. */
void ergi_tracker_await_label(ergi_tracker *tracker, const ergi_label *label);

/* The sleep between two questions to a device that has been waited for since `start`. */
void ergi_tracker_pause(double start);

#endif
