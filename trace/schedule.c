#include "schedule.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/thread.h"
#include "log.h"

#include <gpuerg/channel.h>
#include <gpuerg_private.h>

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

static erg_schedule schedule = {.start = -INFINITY, .end = INFINITY};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*set_tracer)(bool is_on); /* NULL once the process exits */
static void (*set_follower)(bool is_on);
static bool is_tracing = true, is_following = true;

/* A window is to hold several steps, so a quarter of it holds one. */
static double lead_seconds(erg_schedule_window window) {
    const double most_seconds = 10;
    return fmin((window.end - window.start) / 4, most_seconds);
}

static void read_schedule(void) {
    char *next = secure_getenv(ERG_SCHEDULE_VARIABLE);
    double seconds[4];
    if (!next)
        return;
    for (size_t i = 0; i < ERGI_COUNT_OF(seconds); i++)
        seconds[i] = 1e-6 * (double)strtoll(next, &next, 10);
    if (*next || seconds[0] <= 0 || (seconds[3] > 0 && seconds[2] <= 0))
        ergi_log(ERG_SCHEDULE_VARIABLE " is no schedule, so all the time is traced");
    else
        schedule = (erg_schedule){seconds[0], seconds[1] > 0 ? seconds[1] : INFINITY, seconds[2],
                                  seconds[3]};
}

/* The first that has not ended by then. Times mostly rise, so it goes on from the last answer. */
static erg_schedule_window window_after(double time) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_size_t latest;
    pthread_once(&once, read_schedule);
    size_t index = latest;
    while (index > 0 && erg_schedule_window_at(&schedule, index - 1).end > time)
        index--;
    erg_schedule_window window;
    while ((window = erg_schedule_window_at(&schedule, index)).end <= time)
        index++;
    if (index != latest)
        latest = index;
    return window;
}

bool ergi_schedule_has_traced_since(double start) {
    double next = window_after(start).start;
    return next <= start || next <= erg_now();
}

/* Returns when the next switch is due. */
static double follow(void) {
    pthread_mutex_lock(&mutex);
    double now = erg_now();
    erg_schedule_window window = window_after(now);
    double lead_start = window.start - lead_seconds(window);
    bool is_due = window.start <= now, is_near = lead_start <= now;
    if (set_tracer && is_near != is_following) {
        set_follower(is_near);
        is_following = is_near;
    }
    if (set_tracer && is_due != is_tracing) {
        set_tracer(is_due);
        is_tracing = is_due;
        ergi_log("tracing is %s, after %.0f us", is_due ? "on" : "off", 1e6 * (erg_now() - now));
    }
    pthread_mutex_unlock(&mutex);
    return is_due ? window.end : is_near ? window.start : lead_start;
}

/* The flusher's thread can be held up for longer than a window lasts. */
static void *follow_to_the_end(void *unused) {
    for (double next; isfinite(next = follow());)
        ergi_sleep_until(next);
    return unused;
}

void ergi_schedule_start(void (*set_tracing)(bool is_on), void (*set_following)(bool is_on)) {
    set_tracer = set_tracing;
    set_follower = set_following;
    if (isinf(follow()))
        return;
    pthread_t thread;
    if (ergi_thread_start(&thread, "gpuerg-schedule", follow_to_the_end, NULL) == ERG_OK)
        pthread_detach(thread);
    else
        ergi_notify("trace_cut_short", "tracing cannot follow its schedule: %s", erg_last_error());
}

void ergi_schedule_finish(void) {
    pthread_mutex_lock(&mutex);
    set_tracer = NULL;
    pthread_mutex_unlock(&mutex);
}
