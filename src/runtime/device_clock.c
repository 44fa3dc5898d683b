#include "runtime/device_clock.h"

#include "base/error.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { MOST_ANCHORS = 32, TRIES = 4 };

static const double worst_drift = 100e-6;     /* seconds per second, between two cheap crystals */
static const double refresh_seconds = 0.2;    /* so at most 20 us of drift */
static const double patience_seconds = 0.002; /* with a private queue that is held up after all */
static const double spin_seconds = 50e-6;     /* after which the driver may need our processor */

typedef struct {
    void *event;
    double time;
    double error; /* half the gap between the two readings */
} anchor;

struct ergi_device_clock {
    const ergi_compute_ops *ops;
    void *context;
    void *queue;
    pthread_mutex_t mutex;
    void *spare_event;
    bool is_held_up; /* the spare event was recorded, and had not happened when we gave up */
    double refreshed_at;
    anchor anchors[MOST_ANCHORS]; /* oldest first */
    size_t count;
};

/* ERG_ERROR_NOT_READY at the deadline; with none, it waits. */
static erg_status take_anchor(ergi_device_clock *clock, double deadline, anchor *taken) {
    const ergi_compute_ops *ops = clock->ops;
    if (!clock->spare_event)
        ERGI_TRY(ops->event_create(clock->context, &clock->spare_event));
    void *event = clock->spare_event;
    if (clock->is_held_up)
        ERGI_TRY((isinf(deadline) ? ops->event_wait : ops->event_query)(clock->context, event));
    double before = erg_now();
    ERGI_TRY(ops->event_record(clock->queue, event));
    erg_status status;
    while ((status = ops->event_query(clock->context, event)) == ERG_ERROR_NOT_READY) {
        double now = erg_now();
        if (now > deadline)
            break;
        if (now - before > spin_seconds)
            sched_yield();
    }
    double after = erg_now();
    clock->is_held_up = status == ERG_ERROR_NOT_READY;
    *taken = (anchor){event, (before + after) / 2, (after - before) / 2};
    return status;
}

/* Removes an anchor, and returns its event. */
static void *remove_anchor(ergi_device_clock *clock, size_t index) {
    void *event = clock->anchors[index].event;
    for (clock->count--; index < clock->count; index++)
        clock->anchors[index] = clock->anchors[index + 1];
    return event;
}

/* The one that leaves the smallest gap for its age, so that anchors thin out into the past. */
static size_t least_useful(const ergi_device_clock *clock, double now) {
    const anchor *anchors = clock->anchors;
    size_t worst = 1;
    double smallest = INFINITY;
    for (size_t i = 1; i + 1 < clock->count; i++) {
        double gap = (anchors[i + 1].time - anchors[i - 1].time) / (now - anchors[i - 1].time);
        if (gap < smallest) {
            smallest = gap;
            worst = i;
        }
    }
    return worst;
}

/* How well one anchor places the moment of another. */
static double error_at(const anchor *from, const anchor *to) {
    return from->error + worst_drift * fabs(to->time - from->time);
}

static void keep_if_better(ergi_device_clock *clock, const anchor *taken) {
    const anchor *newest = clock->count ? &clock->anchors[clock->count - 1] : NULL;
    if (newest && error_at(newest, taken) <= taken->error)
        return;
    if (newest && error_at(taken, newest) <= newest->error + worst_drift * patience_seconds)
        clock->spare_event = remove_anchor(clock, clock->count - 1);
    else if (clock->count == MOST_ANCHORS)
        clock->spare_event = remove_anchor(clock, least_useful(clock, taken->time));
    else
        clock->spare_event = NULL;
    clock->anchors[clock->count++] = *taken;
}

static erg_status refresh(ergi_device_clock *clock, double patience) {
    clock->refreshed_at = erg_now();
    for (int i = 0; i < TRIES; i++) {
        anchor taken;
        ERGI_TRY(take_anchor(clock, clock->refreshed_at + patience, &taken));
        keep_if_better(clock, &taken);
    }
    return ERG_OK;
}

static erg_status distance(const ergi_device_clock *clock, const anchor *from, void *event,
                           double *seconds) {
    return clock->ops->event_elapsed(clock->context, from->event, event, seconds);
}

/* Host seconds per device second; 1 where the anchors' errors could explain the difference. */
static erg_status measure_rate(const ergi_device_clock *clock, const anchor *first,
                               const anchor *last, double *rate) {
    double host_seconds = last->time - first->time, device_seconds;
    ERGI_TRY(distance(clock, first, last->event, &device_seconds));
    bool has_drifted = fabs(host_seconds - device_seconds) > first->error + last->error;
    *rate = has_drifted && device_seconds > 0 ? host_seconds / device_seconds : 1;
    return ERG_OK;
}

static erg_status place(const ergi_device_clock *clock, void *event, double *seconds) {
    const anchor *first = clock->anchors, *last = first + clock->count - 1;
    double offset;
    ERGI_TRY(distance(clock, last, event, &offset));
    double guess = *seconds = last->time + offset;
    if (fabs(offset) <= refresh_seconds)
        return ERG_OK;

    /* Narrow down to the two anchors around the event, if it lies between any. */
    if (guess > first->time && guess < last->time) {
        while (first[1].time < guess)
            first++;
        last = first + 1;
    }
    const anchor *nearest = guess - first->time < last->time - guess ? first : last;
    double rate;
    ERGI_TRY(measure_rate(clock, first, last, &rate));
    ERGI_TRY(distance(clock, nearest, event, &offset));
    *seconds = nearest->time + offset * rate;
    return ERG_OK;
}

erg_status ergi_device_clock_place(ergi_device_clock *clock, void *event, double *seconds) {
    pthread_mutex_lock(&clock->mutex);
    double now = erg_now();
    erg_status status = ERG_OK;
    if (clock->count == 0)
        status = refresh(clock, INFINITY);
    else if (now - clock->refreshed_at > refresh_seconds)
        refresh(clock, patience_seconds); /* should it fail, the older anchors still serve */
    if (status == ERG_OK)
        status = place(clock, event, seconds);
    pthread_mutex_unlock(&clock->mutex);
    if (status == ERG_OK && *seconds > now)
        *seconds = now;
    return status;
}

erg_status ergi_device_clock_create(const ergi_compute_ops *ops, void *context,
                                    ergi_device_clock **created) {
    ergi_device_clock *clock = malloc(sizeof *clock);
    if (!clock)
        return ERGI_OUT_OF_MEMORY();
    *clock =
        (ergi_device_clock){.ops = ops, .context = context, .mutex = PTHREAD_MUTEX_INITIALIZER};
    erg_status status = ops->queue_create(context, true, &clock->queue);
    if (status != ERG_OK) {
        free(clock);
        return status;
    }
    /* Now, while the device is likely to be idle. The first use pays for the driver's lazy set-up,
     * so let the first event that is placed try again. */
    refresh(clock, patience_seconds);
    clock->refreshed_at = -INFINITY;
    *created = clock;
    return ERG_OK;
}

void ergi_device_clock_destroy(ergi_device_clock *clock) {
    if (!clock)
        return;
    for (size_t i = 0; i < clock->count; i++)
        clock->ops->event_destroy(clock->context, clock->anchors[i].event);
    if (clock->spare_event)
        clock->ops->event_destroy(clock->context, clock->spare_event);
    clock->ops->queue_destroy(clock->queue);
    pthread_mutex_destroy(&clock->mutex);
    free(clock);
}
