/* The entry point that the CUDA driver calls from cuInit(), and the thread that flushes. */
#include "activity.h"
#include "base/channel.h"
#include "base/fork.h"
#include "base/thread.h"
#include "buffers.h"
#include "calls.h"
#include "log.h"
#include "replay/replay.h"
#include "subscription.h"

#include <stdatomic.h>
#include <stdlib.h>

int InitializeInjection(void);

static const double flush_seconds = 0.2;
static const double start_seconds = 10; /* for which cuInit() may still be running */
static const double exit_patience_seconds = 5;

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool is_flushing;
    bool is_exiting;
    unsigned generation;
} flusher = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static bool flush(uint32_t flags) {
    ergi_activity_follow_clock();
    ergi_cupti_result result = ergi_cupti.cuptiActivityFlushAll(flags);
    if (result != ERGI_CUPTI_SUCCESS)
        ergi_log("cannot flush: %s", ergi_cupti_text(result));
    ergi_channel_flush();
    return result == ERGI_CUPTI_SUCCESS;
}

static void *flush_regularly(void *unused) {
    double started = erg_now() + start_seconds;
    pthread_mutex_lock(&flusher.mutex);
    for (;;) {
        ergi_condition_wait_until(&flusher.changed, &flusher.mutex, erg_now() + flush_seconds);
        if (flusher.is_exiting)
            break;
        flusher.is_flushing = true;
        pthread_mutex_unlock(&flusher.mutex);
        if (ergi_buffers_have_been_used() || erg_now() > started)
            flush(0);
        ergi_replay_choose();
        pthread_mutex_lock(&flusher.mutex);
        flusher.is_flushing = false;
        pthread_cond_broadcast(&flusher.changed);
    }
    pthread_mutex_unlock(&flusher.mutex);
    return unused;
}

/* Registered after CUPTI's own handlers, and so run before them. It does not wait for the GPU. */
static void finish(void) {
    if (ergi_is_inherited(flusher.generation))
        return;
    double deadline = erg_now() + exit_patience_seconds;
    pthread_mutex_lock(&flusher.mutex);
    flusher.is_exiting = true;
    pthread_cond_broadcast(&flusher.changed);
    while (flusher.is_flushing &&
           ergi_condition_wait_until(&flusher.changed, &flusher.mutex, deadline))
        continue;
    bool is_stuck = flusher.is_flushing;
    pthread_mutex_unlock(&flusher.mutex);
    if (is_stuck || !flush(ERGI_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED))
        ergi_notify("trace_cut_short", "CUPTI did not hand over the last kernels at exit");
    ergi_buffers_finish();
    ergi_replay_finish();
    ergi_activity_log_totals();
}

static void start_flushing(void) {
    flusher.generation = ergi_generation();
    ergi_condition_init(&flusher.changed);
    pthread_t thread;
    if (ergi_thread_start(&thread, "gpuerg-flush", flush_regularly, NULL) == ERG_OK)
        pthread_detach(thread);
    else
        ergi_log("%s", erg_last_error());
    if (atexit(finish) != 0)
        ergi_notify("trace_cut_short", "the last kernels before exit cannot be traced");
}

static void start(void) {
    if (!ergi_channel_is_open()) {
        ergi_log("nothing is traced: no gpuerg listens at " ERG_CHANNEL_VARIABLE);
        return;
    }
    ergi_cupti_subscriber subscriber = ergi_subscribe(ergi_calls_receive);
    if (!subscriber)
        return;
    /* Now, since a callback must not wait for the loader's lock. */
    if (ergi_cuda_load() != ERG_OK)
        ergi_log("%s", erg_last_error());
    ergi_cupti_result result = ergi_buffers_start();
    if (result != ERGI_CUPTI_SUCCESS) {
        ergi_notify("no_cupti", "no kernels were traced: CUPTI refused (%s)",
                    ergi_cupti_text(result));
        ergi_cupti.cuptiUnsubscribe(subscriber);
        return;
    }
    ergi_calls_start(subscriber);
    start_flushing();
    ergi_log("tracing");
}

/* Always succeeds: the program runs, traced or not. */
int InitializeInjection(void) {
    static atomic_flag has_started = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_started))
        start();
    return 1;
}
