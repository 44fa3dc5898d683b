/* The entry point that the CUDA driver calls from cuInit(), and CUPTI as a tracer. */
#include "base/channel.h"
#include "cupti/activity.h"
#include "cupti/buffers.h"
#include "cupti/calls.h"
#include "cupti/counters.h"
#include "cupti/subscription.h"
#include "flusher.h"
#include "log.h"
#include "schedule.h"
#include "sites/sites.h"
#include "work.h"

#include <stdatomic.h>

int InitializeInjection(void);

static const double start_seconds = 10; /* for which cuInit() may still be running */

static double started_at;

static bool flush_with(uint32_t flags) {
    ergi_activity_follow_clock();
    ergi_cupti_result result = ergi_cupti.cuptiActivityFlushAll(flags);
    if (result != ERGI_CUPTI_SUCCESS)
        ergi_log("cannot flush: %s", ergi_cupti_text(result));
    return result == ERGI_CUPTI_SUCCESS;
}

/* A later profiler can put its buffers in place of ours, and CUPTI tells nobody. That looks like an
 * idle program, so launches are watched for as long as CUPTI is silent. */
static void flush(void) {
    static uint64_t known_exchanges;
    if (ergi_buffers_exchanges() == 0 && erg_now() < started_at + start_seconds)
        return;
    flush_with(0);
    uint64_t exchanges = ergi_buffers_exchanges();
    ergi_calls_watch_launches(exchanges == known_exchanges);
    known_exchanges = exchanges;
}

/* Calls are watched for at least as long as their work is recorded, so that it has its sites. */
static void set_tracing(bool is_on) {
    if (is_on)
        ergi_calls_pause(false);
    ergi_cupti_result result = ergi_buffers_record(is_on);
    if (result != ERGI_CUPTI_SUCCESS)
        ergi_notify("trace_cut_short", "CUPTI refused to %s tracing (%s), so counts are wrong",
                    is_on ? "resume" : "pause", ergi_cupti_text(result));
    if (!is_on)
        ergi_calls_pause(true);
}

static bool finish(void) {
    ergi_schedule_finish();
    uint64_t exchanges = ergi_buffers_exchanges();
    bool is_owed_records = ergi_buffers_are_lent() || ergi_calls_has_unanswered_launch();
    bool is_flushed = flush_with(ERGI_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    if (is_flushed && is_owed_records && ergi_buffers_exchanges() == exchanges) {
        ergi_notify("other_profiler",
                    "another profiler, such as torch.profiler, took CUPTI's records part way, so "
                    "all later work is the one row (untraced); turn that profiler off");
        ergi_work_send_untraced();
    }
    ergi_buffers_finish();
    return is_flushed;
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
    started_at = erg_now();
    static const ergi_tracer tracer = {flush, finish};
    ergi_flusher_start(&tracer);
    ergi_schedule_start(set_tracing, ergi_sites_follow);
    ergi_counters_start();
    ergi_log("tracing");
}

/* Always succeeds: the program runs, traced or not. */
int InitializeInjection(void) {
    static atomic_flag has_started = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_started))
        start();
    return 1;
}
