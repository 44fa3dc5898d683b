#include "measure/tracker.h"

#include "base/channel.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>

static const double pass_spacing = 0.05;
/* The thread sleeps after this long without a span. */
static const double awake_seconds = 1;
/* The next span is likely to come soon, and needs the tick before it. */
static const double every_tick_seconds = 3;

/* Several threads can make spans faster than one can track them. Beyond this many, 35 MB of them,
 * each new one waits a moment. */
enum { LONGEST_BACKLOG = 1 << 18 };
/* Each open region takes its share of every fold, so regions that are never ended must not pile up.
 */
enum { MOST_OPEN_REGIONS = 16384 };

void ergi_tracker_init(ergi_tracker *tracker, ergi_sampler *sampler, const char *device_id) {
    *tracker = (ergi_tracker){.sampler = sampler, .open_span_demand.interval = 1};
    ERGI_COPY_STRING(tracker->device_id, device_id);
    pthread_mutex_init(&tracker->inbox_lock, NULL);
    pthread_mutex_init(&tracker->tracking_lock, NULL);
    ergi_condition_init(&tracker->inbox_changed);
}

/* The caller holds the inbox's lock. */
static void put_in_inbox(ergi_tracker *tracker, erg_span *span) {
    if (span->is_in_inbox)
        return;
    span->is_in_inbox = true;
    span->next = NULL;
    *(tracker->last ? &tracker->last->next : &tracker->first) = span;
    tracker->last = span;
    if (tracker->is_asleep) {
        tracker->is_asleep = false;
        pthread_cond_signal(&tracker->inbox_changed);
    }
}

static void send_start(const erg_span *span, double start) {
    if (span->tracker->sends_spans)
        ergi_channel_open_span((uintptr_t)span, span->tracker->device_id, span->label->name, start);
}

static void send_whole(const erg_span *span, double start, double end) {
    if (span->tracker->sends_spans)
        ergi_channel_send_region((uintptr_t)span, span->tracker->device_id, span->label->name,
                                 start, end);
}

/* One pass over the inbox. */
typedef struct {
    ergi_tracker *tracker;
    /* A span that has yet to start, and so have the later ones on its queue. The inbox is not in
     * order: a span that begins during a pass comes before those that the pass puts back. */
    const erg_queue *busy_queue;
    uint64_t busy_from;
    erg_device *kept_device; /* so that dropping a queue cannot free the tracker meanwhile */
} pass;

static bool is_known_to_wait(const pass *p, const erg_span *span) {
    return span->queue == p->busy_queue && span->number > p->busy_from;
}

static bool has_happened(erg_span *span, erg_event *event) {
    erg_status status = erg_event_query(event);
    if (status != ERG_OK && status != ERG_ERROR_NOT_READY)
        span->failure = status;
    return status == ERG_OK;
}

/* Sets those of the span's times that the device can tell by now. */
static void ask_device(pass *p, erg_span *span, const ergi_span_progress *progress, double *start,
                       double *end) {
    bool has_ended = progress->end_event && has_happened(span, progress->end_event);
    if (!span->entry && !has_ended && !has_happened(span, span->start_event)) {
        p->busy_queue = span->queue;
        p->busy_from = span->number;
        return;
    }
    if (!span->entry && span->failure == ERG_OK)
        span->failure = erg_event_time(span->start_event, start);
    double seconds = NAN;
    if (has_ended && span->failure == ERG_OK)
        span->failure = erg_event_elapsed(span->start_event, progress->end_event, &seconds);
    *end = *start + seconds;
    /* A device's clock can run on through a suspend, in which ours stands still. */
    const double worst_drift_seconds = 0.1 + 1e-3 * seconds;
    if (*end > erg_now() + worst_drift_seconds && span->failure == ERG_OK)
        span->failure = erg_event_time(progress->end_event, end);
}

static void count_open_span(ergi_tracker *tracker, bool is_opened) {
    if (is_opened && tracker->open_spans++ == 0)
        ergi_sampler_listen(tracker->sampler, &tracker->open_span_demand);
    if (!is_opened && --tracker->open_spans == 0)
        ergi_sampler_unlisten(tracker->sampler, &tracker->open_span_demand);
}

/* `end` is NaN while the span is open. */
static void enter_in_ledger(ergi_tracker *tracker, erg_span *span, double start, double end,
                            bool is_released) {
    ergi_ledger *ledger = &tracker->sampler->ledger;
    pthread_mutex_lock(&tracker->sampler->lock);
    span->label->names_kernel |= span->is_launch;
    if (span->entry && !isnan(end)) {
        ergi_ledger_end_span(ledger, span->entry, end);
        count_open_span(tracker, false);
    } else if (!span->entry) {
        bool is_held = isnan(end) || !is_released;
        span->failure = ergi_ledger_add_span(
            ledger, span->label, start, isnan(end) ? INFINITY : end, is_held ? &span->entry : NULL);
        if (span->failure == ERG_OK && isnan(end))
            count_open_span(tracker, true);
    }
    pthread_mutex_unlock(&tracker->sampler->lock);
}

static void drop_queue(pass *p, erg_span *span, erg_event *end_event) {
    if (!p->kept_device)
        p->kept_device = erg_device_retain(erg_context_device(erg_queue_context(span->queue)));
    erg_event_destroy(span->start_event);
    erg_event_destroy(end_event);
    erg_queue_destroy(span->queue);
}

static void advance(pass *p, erg_span *span, const ergi_span_progress *progress) {
    ergi_tracker *tracker = p->tracker;
    double start = span->entry ? span->entry->start : span->start;
    double end = progress->has_ended && !progress->end_event ? progress->end : NAN;
    if (span->queue && span->failure == ERG_OK && isnan(end) && !is_known_to_wait(p, span))
        ask_device(p, span, progress, &start, &end);
    /* Its end could not be put on the queue. */
    if (span->queue && span->failure == ERG_OK && progress->has_ended && !progress->end_event)
        span->failure = ERG_ERROR_DRIVER;

    if (span->failure != ERG_OK && !progress->has_ended)
        return;
    /* A region on the host's clock was sent by its caller. */
    bool is_sent = !span->queue, is_new = !span->entry;
    if (span->failure != ERG_OK && span->entry) {
        enter_in_ledger(tracker, span, start, erg_now(), progress->is_released);
    } else if (span->failure == ERG_OK && !isnan(start)) {
        enter_in_ledger(tracker, span, start, end, progress->is_released);
        is_sent |= !isnan(end);
        if (span->queue && is_sent)
            send_whole(span, start, end);
        else if (span->queue && is_new)
            send_start(span, start);
    }
    span->is_complete = progress->has_ended && (span->failure != ERG_OK || !isnan(end));
    if (span->is_complete && span->failure != ERG_OK) {
        span->label->has_lost_spans = true;
        if (tracker->sends_spans && !is_sent)
            ergi_channel_lose_span((uintptr_t)span);
    }
    tracker->latest_end = fmax(tracker->latest_end, end);
    if (span->is_complete && span->queue)
        drop_queue(p, span, progress->end_event);
}

static void track(pass *p, erg_span *span, const ergi_span_progress *progress) {
    ergi_tracker *tracker = p->tracker;
    if (!span->is_complete)
        advance(p, span, progress);
    if (span->is_complete && progress->is_released) {
        if (span->entry) {
            pthread_mutex_lock(&tracker->sampler->lock);
            ergi_ledger_release_span(span->entry);
            pthread_mutex_unlock(&tracker->sampler->lock);
        }
        free(span);
    } else if (!span->is_complete && span->queue && span->failure == ERG_OK &&
               (!span->entry || progress->has_ended)) {
        pthread_mutex_lock(&tracker->inbox_lock);
        put_in_inbox(tracker, span);
        pthread_mutex_unlock(&tracker->inbox_lock);
    }
}

/* Returns a reference to release once the tracker is no longer in use, or NULL. */
static erg_device *pass_over_inbox(ergi_tracker *tracker) {
    pass p = {.tracker = tracker};
    pthread_mutex_lock(&tracker->tracking_lock);
    pthread_mutex_lock(&tracker->inbox_lock);
    erg_span *next = tracker->first;
    tracker->first = tracker->last = NULL;
    tracker->spans_taken = tracker->spans_begun;
    bool sends_spans = tracker->sends_spans;
    pthread_mutex_unlock(&tracker->inbox_lock);

    if (next) {
        pthread_mutex_lock(&tracker->sampler->lock);
        ergi_sampler_want_ticks(tracker->sampler, every_tick_seconds);
        pthread_mutex_unlock(&tracker->sampler->lock);
    }
    while (next) {
        erg_span *span = next;
        pthread_mutex_lock(&tracker->inbox_lock);
        ergi_span_progress progress = span->progress;
        next = span->next;
        span->is_in_inbox = false;
        pthread_mutex_unlock(&tracker->inbox_lock);
        track(&p, span, &progress);
    }
    pthread_mutex_lock(&tracker->sampler->lock);
    ergi_sampler_note_silence(tracker->sampler);
    pthread_mutex_unlock(&tracker->sampler->lock);
    if (sends_spans)
        ergi_channel_flush();
    pthread_mutex_unlock(&tracker->tracking_lock);
    return p.kept_device;
}

void ergi_tracker_catch_up(ergi_tracker *tracker) {
    erg_device_release(pass_over_inbox(tracker));
}

void ergi_tracker_pause(double start) {
    /* Polling, since the tracker owns the events. The sensor takes far longer than a pause. */
    ergi_sleep_until(erg_now() + fmin(1e-4 + (erg_now() - start) / 8, 0.02));
}

static bool has_work_to_run(ergi_tracker *tracker, const ergi_label *label, uint64_t begun) {
    pthread_mutex_lock(&tracker->tracking_lock);
    pthread_mutex_lock(&tracker->inbox_lock);
    const erg_span *span = tracker->first;
    while (span && !(span->label == label && span->number < begun && span->progress.has_ended &&
                     !span->is_complete))
        span = span->next;
    pthread_mutex_unlock(&tracker->inbox_lock);
    pthread_mutex_unlock(&tracker->tracking_lock);
    return span;
}

void ergi_tracker_await_label(ergi_tracker *tracker, const ergi_label *label) {
    pthread_mutex_lock(&tracker->inbox_lock);
    uint64_t begun = tracker->spans_begun;
    pthread_mutex_unlock(&tracker->inbox_lock);
    ergi_tracker_catch_up(tracker);
    for (double start = erg_now(); has_work_to_run(tracker, label, begun);) {
        ergi_tracker_pause(start);
        ergi_tracker_catch_up(tracker);
    }
}

/* Waits until a pass is due. False once the tracker is stopping. */
static bool await_pass(ergi_tracker *tracker, double *active_at) {
    pthread_mutex_lock(&tracker->inbox_lock);
    double due = erg_now() + pass_spacing;
    while (!tracker->is_stopping &&
           ergi_condition_wait_until(&tracker->inbox_changed, &tracker->inbox_lock, due))
        continue;
    tracker->is_asleep = !tracker->first && due > *active_at + awake_seconds;
    while (tracker->is_asleep && !tracker->is_stopping)
        pthread_cond_wait(&tracker->inbox_changed, &tracker->inbox_lock);
    if (tracker->first)
        *active_at = erg_now();
    bool goes_on = !tracker->is_stopping;
    pthread_mutex_unlock(&tracker->inbox_lock);
    return goes_on;
}

static void *run(void *argument) {
    ergi_tracker *tracker = argument;
    bool was_freed = false;
    tracker->was_freed = &was_freed;
    double active_at = erg_now();
    /* The last reference to the device can be a queue's that the pass dropped. */
    do
        erg_device_release(pass_over_inbox(tracker));
    while (!was_freed && await_pass(tracker, &active_at));
    return NULL; /* NOLINT(clang-analyzer-core.StackAddressEscape): only this thread uses it. */
}

void ergi_tracker_stop(ergi_tracker *tracker) {
    pthread_mutex_lock(&tracker->inbox_lock);
    bool had_thread = tracker->has_thread && !tracker->is_stopping;
    tracker->is_stopping = true;
    pthread_cond_signal(&tracker->inbox_changed);
    pthread_mutex_unlock(&tracker->inbox_lock);
    if (had_thread && pthread_equal(pthread_self(), tracker->thread)) {
        *tracker->was_freed = true;
        pthread_detach(tracker->thread);
    } else if (had_thread) {
        pthread_join(tracker->thread, NULL);
    }
}

void ergi_tracker_free(ergi_tracker *tracker) {
    ergi_labels_free(&tracker->labels);
    pthread_cond_destroy(&tracker->inbox_changed);
    pthread_mutex_destroy(&tracker->tracking_lock);
    pthread_mutex_destroy(&tracker->inbox_lock);
}

erg_status ergi_tracker_begin(ergi_tracker *tracker, erg_span *span, const char *label) {
    span->tracker = tracker;
    pthread_mutex_lock(&tracker->inbox_lock);
    if (tracker->spans_begun - tracker->spans_taken > LONGEST_BACKLOG && !tracker->is_stopping) {
        pthread_mutex_unlock(&tracker->inbox_lock);
        ergi_sleep_until(erg_now() + 0.001);
        pthread_mutex_lock(&tracker->inbox_lock);
    }
    bool is_open = !span->progress.has_ended;
    erg_status status =
        is_open && tracker->open_regions == MOST_OPEN_REGIONS
            ? ERGI_INVALID("%d regions are open on the device, which is the limit: end some",
                           MOST_OPEN_REGIONS)
            : ergi_labels_intern(&tracker->labels, label, &span->label);
    if (status == ERG_OK && !tracker->has_thread && !tracker->is_stopping) {
        status = ergi_thread_start(&tracker->thread, "gpuerg-tracker", run, tracker);
        tracker->has_thread = status == ERG_OK;
    }
    if (status == ERG_OK) {
        if (tracker->spans_begun == 0)
            tracker->sends_spans = ergi_channel_is_open();
        tracker->open_regions += is_open;
        span->number = tracker->spans_begun++;
        put_in_inbox(tracker, span);
        /* Last, so that the span holds none of this. */
        span->start = span->queue ? NAN : erg_now();
        /* Under the lock, so that no pass sends its end first. */
        send_start(span, span->start);
    }
    pthread_mutex_unlock(&tracker->inbox_lock);
    return status;
}

void ergi_tracker_end(erg_span *span, double end, erg_event *end_event) {
    /* Now, since the process may not live until the next pass. */
    if (!isnan(span->start))
        send_whole(span, span->start, end);
    pthread_mutex_lock(&span->tracker->inbox_lock);
    span->tracker->open_regions--;
    span->progress = (ergi_span_progress){end, end_event, true, false};
    put_in_inbox(span->tracker, span);
    pthread_mutex_unlock(&span->tracker->inbox_lock);
}

void ergi_tracker_release(erg_span *span) {
    ergi_tracker *tracker = span->tracker;
    pthread_mutex_lock(&tracker->inbox_lock);
    span->progress.is_released = true;
    put_in_inbox(tracker, span);
    pthread_mutex_unlock(&tracker->inbox_lock);
}
