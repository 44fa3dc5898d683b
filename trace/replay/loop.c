#include "replay/loop.h"

#include "base/clock.h"
#include "log.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>

static const double lead_seconds = 0.05; /* over three of the sensor's time constants */
static const double steady_seconds = 0.17;
static const double brief_steady_seconds = 0.085; /* four samples of 20 ms */
/* Bursts and pauses are too short for the sensor to resolve, and keep the mean below the cap. */
static const double burst_seconds = 0.003;
static const double pause_ratio = 0.3;
static const double longest_paused_kernel = 0.005;
/* A kernel this long gains little from warm caches unless it is too light to reach the cap. */
static const double shortest_capped_kernel = 1e-4;
static const double shortest_period = 5e-6;

static struct {
    pthread_mutex_t mutex;
    double since; /* earlier launches are not counted */
    double seconds;
    uint64_t count;
} traced = {.mutex = PTHREAD_MUTEX_INITIALIZER};

typedef struct {
    uint64_t launches;
    double busy_seconds; /* on the host's clock, so with the gaps between launches */
} stretch;

bool ergi_is_about(double seconds, double reference, double fraction) {
    return fabs(seconds - reference) <= fraction * reference + 2e-6;
}

void ergi_loop_note_kernel(double start, double end) {
    pthread_mutex_lock(&traced.mutex);
    if (start >= traced.since) {
        traced.seconds += end - start;
        traced.count++;
    }
    pthread_mutex_unlock(&traced.mutex);
}

static void restart_tracing(void) {
    pthread_mutex_lock(&traced.mutex);
    traced.since = erg_now() - 1e-4; /* the clocks agree no better */
    traced.seconds = 0;
    traced.count = 0;
    pthread_mutex_unlock(&traced.mutex);
}

static double mean_duration(const ergi_looped_work *work, stretch looped) {
    work->flush();
    pthread_mutex_lock(&traced.mutex);
    uint64_t count = traced.count;
    double seconds = traced.seconds;
    pthread_mutex_unlock(&traced.mutex);
    ergi_log("%" PRIu64 " launches kept the stream busy for %lld us; %" PRIu64 " were traced",
             looped.launches, (long long)(looped.busy_seconds * 1e6), count);
    return count ? seconds / (double)count : looped.busy_seconds / (double)looped.launches;
}

const char *ergi_loop_time_one(const ergi_looped_work *work, double *seconds) {
    work->flush();
    restart_tracing();
    const char *failure = work->launch();
    failure = failure ? failure : work->wait();
    work->flush();
    pthread_mutex_lock(&traced.mutex);
    *seconds = traced.count == 1 ? traced.seconds : NAN;
    pthread_mutex_unlock(&traced.mutex);
    return failure;
}

double ergi_loop_seconds(double kernel_seconds, bool is_brief) {
    return lead_seconds + (is_brief ? brief_steady_seconds : steady_seconds) + 2 * kernel_seconds;
}

static const char *run_for(double seconds, const ergi_looped_work *work, double kernel_seconds,
                           bool pauses, stretch *done) {
    uint64_t burst = (uint64_t)ceil(burst_seconds / fmax(kernel_seconds, shortest_period));
    const char *failure = NULL;
    for (double end = erg_now() + seconds; !failure && (!done->launches || erg_now() < end);) {
        double start = erg_now();
        for (uint64_t i = 0; i < burst && !failure; i++)
            failure = work->launch();
        failure = failure ? failure : work->wait();
        done->launches += burst;
        done->busy_seconds += erg_now() - start;
        if (pauses)
            ergi_sleep_until(start + (1 + pause_ratio) * (double)burst * kernel_seconds);
    }
    return failure;
}

static const char *check_duration(const erg_channel_replay *result) {
    if (ergi_is_about(result->looped_seconds, result->original_seconds, ERGI_LOOP_TOLERANCE))
        return NULL;
    return result->looped_seconds < result->original_seconds
               ? "it ran much faster in the loop, so it did other work there"
               : "it ran much slower in the loop, so it did other work there";
}

const char *ergi_loop_run(const ergi_looped_work *work, bool is_brief, erg_channel_replay *result) {
    double original = result->original_seconds;
    bool pauses = original <= longest_paused_kernel;
    stretch lead = {0}, steady = {0};
    restart_tracing();
    const char *failure = run_for(lead_seconds, work, original, pauses, &lead);
    double lead_period = lead.busy_seconds / (double)lead.launches;
    if (!failure && lead_period < original / 2) {
        result->looped_seconds = lead_period;
        if (check_duration(result))
            return check_duration(result);
    }
    /* In a program that is held at the cap, the pauses would give it a higher clock and voltage. */
    if (!failure && pauses && original >= shortest_capped_kernel &&
        mean_duration(work, lead) < 0.95 * original) {
        pauses = false;
        failure = run_for(lead_seconds, work, original, pauses, &lead);
    }
    restart_tracing();
    result->steady_start = erg_now();
    if (!failure)
        failure = run_for(is_brief ? brief_steady_seconds : steady_seconds, work, original, pauses,
                          &steady);
    result->steady_end = erg_now();
    if (failure)
        return failure;
    result->launches = steady.launches;
    result->looped_seconds = mean_duration(work, steady);
    return check_duration(result);
}
