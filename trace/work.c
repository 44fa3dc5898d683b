#include "work.h"

#include "base/array.h"
#include "base/channel.h"
#include "base/clock.h"
#include "log.h"
#include "names.h"
#include "ranges.h"
#include "replay/replay.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { REMEMBERED_RECORDS = 1 << 14, MOST_DEVICES = 256 };

/* How long the tracer's thread waits for a receiver that has fallen behind. */
static const double patience_seconds = 2;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t recent[REMEMBERED_RECORDS];
static erg_channel_work last_work[MOST_DEVICES]; /* of each device that has had any */
static uint64_t skipped_in_batch;
static _Atomic uint64_t batch_count, sent_count, skipped_count, dropped_count;

/* A receiver that has stopped is waited for only once. */
static void wait_for_receiver(void) {
    static double crowded_since = INFINITY;
    while (ergi_channel_is_crowded()) {
        crowded_since = fmin(crowded_since, erg_now());
        if (erg_now() > crowded_since + patience_seconds)
            return;
        ergi_sleep_until(erg_now() + 0.002);
    }
    crowded_since = INFINITY;
}

void ergi_work_begin_batch(void) {
    pthread_mutex_lock(&mutex);
    wait_for_receiver();
    skipped_in_batch = 0;
}

void ergi_work_end_batch(uint64_t unreadable, uint64_t dropped) {
    erg_channel_losses losses = {.skipped = skipped_in_batch + unreadable, .dropped = dropped};
    if (losses.skipped || losses.dropped)
        ergi_channel_send(ERG_CHANNEL_LOSSES, &losses, sizeof losses, NULL, NULL);
    skipped_count += losses.skipped;
    dropped_count += dropped;
    batch_count++;
    pthread_mutex_unlock(&mutex);
}

/* A profiler that came before us leaves records on the wall clock, decades ahead of ours. */
static bool has_sound_times(const erg_channel_work *work) {
    const double day = 86400;
    return work->end >= work->start && work->end < erg_now() + day;
}

static bool is_duplicate(const erg_channel_work *work, uint32_t correlation, uint64_t detail) {
    uint64_t identity[] = {0, 0, detail, (uint64_t)correlation << 32 | work->stream};
    memcpy(&identity[0], &work->start, sizeof work->start);
    memcpy(&identity[1], &work->end, sizeof work->end);
    uint64_t hash = 0;
    for (size_t i = 0; i < ERGI_COUNT_OF(identity); i++)
        hash = (hash ^ hash >> 32 ^ identity[i]) * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t *slot = &recent[(hash >> 32) % REMEMBERED_RECORDS];
    bool is_known = *slot == hash;
    *slot = hash;
    return is_known;
}

static void note_end(const erg_channel_work *work) {
    erg_channel_work *last = last_work;
    while (last < last_work + MOST_DEVICES - 1 && last->end > 0 && last->device != work->device)
        last++;
    if (work->end > last->end)
        *last = *work;
}

bool ergi_work_admit(erg_channel_work *work, uint32_t correlation, uint64_t detail) {
    if (!has_sound_times(work) || is_duplicate(work, correlation, detail)) {
        skipped_in_batch++;
        return false;
    }
    work->range = ergi_ranges_of_call(correlation);
    note_end(work);
    return true;
}

void ergi_work_send_kernel(erg_channel_kernel *kernel, const char *name) {
    kernel->name = ergi_name_id(name);
    kernel->key = ergi_replay_key_of(name, kernel);
    if (sent_count == 0)
        ergi_log("the first kernel is %.100s: stream %u, %.0f ns long, %.0f us ago", name,
                 kernel->work.stream, (kernel->work.end - kernel->work.start) * 1e9,
                 (erg_now() - kernel->work.end) * 1e6);
    sent_count += ergi_channel_send(ERG_CHANNEL_KERNEL, kernel, sizeof *kernel, NULL, NULL);
}

void ergi_work_send_transfer(const erg_channel_transfer *transfer) {
    ergi_channel_send(ERG_CHANNEL_TRANSFER, transfer, sizeof *transfer, NULL, NULL);
}

void ergi_work_send_untraced(void) {
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < MOST_DEVICES && last_work[i].end > 0; i++) {
        const erg_channel_work *last = &last_work[i];
        erg_channel_kernel rest = {
            .work = {last->end, fmax(last->end, erg_now()), last->device, last->stream},
            .name = ergi_name_id(ERG_UNTRACED_NAME)};
        ergi_channel_send(ERG_CHANNEL_KERNEL, &rest, sizeof rest, NULL, NULL);
    }
    pthread_mutex_unlock(&mutex);
}

void ergi_work_log_totals(void) {
    ergi_log("%" PRIu64 " buffers: %" PRIu64 " kernels sent, %" PRIu64 " records skipped, %" PRIu64
             " dropped",
             batch_count, sent_count, skipped_count, dropped_count);
}
