#include "flusher.h"

#include "base/channel.h"
#include "base/fork.h"
#include "base/thread.h"
#include "log.h"
#include "replay/replay.h"
#include "sites/sites.h"
#include "windows.h"
#include "work.h"

#include <stdlib.h>

static const double flush_seconds = 0.2;
static const double exit_patience_seconds = 5;

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool is_flushing;
    bool is_exiting;
    unsigned generation;
    const ergi_tracer *tracer;
} flusher = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void *flush_regularly(void *unused) {
    pthread_mutex_lock(&flusher.mutex);
    for (;;) {
        ergi_condition_wait_until(&flusher.changed, &flusher.mutex, erg_now() + flush_seconds);
        if (flusher.is_exiting)
            break;
        flusher.is_flushing = true;
        pthread_mutex_unlock(&flusher.mutex);
        flusher.tracer->flush();
        ergi_channel_flush();
        ergi_replay_choose();
        ergi_sites_refresh();
        pthread_mutex_lock(&flusher.mutex);
        flusher.is_flushing = false;
        pthread_cond_broadcast(&flusher.changed);
    }
    pthread_mutex_unlock(&flusher.mutex);
    return unused;
}

/* Registered after the vendor's own handlers, and so run before them. */
static void finish(void) {
    if (ergi_is_inherited(flusher.generation))
        return;
    ergi_windows_finish();
    double deadline = erg_now() + exit_patience_seconds;
    pthread_mutex_lock(&flusher.mutex);
    flusher.is_exiting = true;
    pthread_cond_broadcast(&flusher.changed);
    while (flusher.is_flushing &&
           ergi_condition_wait_until(&flusher.changed, &flusher.mutex, deadline))
        continue;
    bool is_stuck = flusher.is_flushing;
    pthread_mutex_unlock(&flusher.mutex);
    if (is_stuck || !flusher.tracer->finish())
        ergi_notify("trace_cut_short", "the driver did not hand over the last kernels at exit");
    ergi_replay_finish();
    ergi_channel_set_withholding(false);
    ergi_channel_flush();
    ergi_work_log_totals();
}

void ergi_flusher_start(const ergi_tracer *tracer) {
    flusher.tracer = tracer;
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
