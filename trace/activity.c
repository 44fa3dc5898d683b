#include "activity.h"

#include "base/array.h"
#include "base/channel.h"
#include "base/clock.h"
#include "devices.h"
#include "log.h"
#include "names.h"
#include "ranges.h"
#include "replay/replay.h"
#include "subscription.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { REMEMBERED_RECORDS = 1 << 14, CLOCK_READS = 5 };

/* How long CUPTI's thread waits for a receiver that has fallen behind. */
static const double patience_seconds = 2;

/* What all kinds of work have. */
typedef struct {
    uint64_t start, end;
    ergi_cupti_place place;
    uint32_t correlation;
    bool in_graph;
} activity;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool has_our_clock;
static _Atomic int64_t clock_offset; /* CUPTI's nanoseconds less ours */
static uint64_t recent[REMEMBERED_RECORDS];
static _Atomic uint64_t buffer_count, sent_count, skipped_count, dropped_count;

static uint64_t our_timestamp(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void ergi_activity_follow_clock(void) {
    double least_delay = INFINITY;
    int64_t offset = clock_offset;
    for (int i = 0; i < CLOCK_READS && !has_our_clock; i++) {
        uint64_t theirs = 0;
        double before = erg_now();
        bool is_read = ergi_cupti.cuptiGetTimestamp(&theirs) == ERGI_CUPTI_SUCCESS;
        double delay = erg_now() - before;
        if (is_read && delay < least_delay) {
            least_delay = delay;
            offset = (int64_t)theirs - (int64_t)((before + delay / 2) * 1e9);
        }
    }
    /* Noise in the offset would make neighbouring kernels overlap. */
    if (fabs((double)(offset - clock_offset)) > 1e4 + least_delay * 1e9)
        clock_offset = offset;
}

void ergi_activity_start_clock(void) {
    ergi_cupti_result refusal = ergi_cupti.cuptiActivityRegisterTimestampCallback(our_timestamp);
    has_our_clock = refusal == ERGI_CUPTI_SUCCESS;
    if (refusal)
        ergi_log("CUPTI keeps its own clock: %s", ergi_cupti_text(refusal));
    ergi_activity_follow_clock();
}

static double seconds_of(uint64_t timestamp) {
    return 1e-9 * (double)(int64_t)(timestamp - (uint64_t)clock_offset);
}

/* A profiler that came before us leaves records on the wall clock, decades ahead of ours. */
static bool has_sound_times(const activity *from) {
    const double day = 86400;
    return from->start > 0 && from->end >= from->start && seconds_of(from->end) < erg_now() + day;
}

static bool is_duplicate(const activity *from, uint64_t detail) {
    uint64_t identity[] = {from->start, from->end, detail,
                           (uint64_t)from->correlation << 32 | from->place.stream};
    uint64_t hash = 0;
    for (size_t i = 0; i < ERGI_COUNT_OF(identity); i++)
        hash = (hash ^ hash >> 32 ^ identity[i]) * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t *slot = &recent[(hash >> 32) % REMEMBERED_RECORDS];
    bool is_known = *slot == hash;
    *slot = hash;
    return is_known;
}

/* `detail` tells apart work of one call that has the same times. */
static bool convert(const activity *from, uint64_t detail, erg_channel_work *work) {
    if (!has_sound_times(from) || is_duplicate(from, detail)) {
        skipped_count++;
        return false;
    }
    *work = (erg_channel_work){.start = seconds_of(from->start),
                               .end = seconds_of(from->end),
                               .device = ergi_device_name(from->place.device),
                               .stream = from->place.stream,
                               .range = ergi_ranges_of_call(from->correlation),
                               .in_graph = from->in_graph};
    return true;
}

static void send_kernel(const ergi_cupti_kernel *from) {
    activity common = {from->start, from->end, from->place, from->correlation, from->graph_node};
    erg_channel_kernel kernel = {.registers = from->registers,
                                 .static_shared_bytes = from->static_shared_bytes,
                                 .dynamic_shared_bytes = from->dynamic_shared_bytes};
    const char *name = from->name ? from->name : "(unnamed)";
    if (!convert(&common, (uint64_t)from->grid_id ^ from->graph_node, &kernel.work) ||
        ergi_replay_claims(&kernel.work, name))
        return;

    kernel.name = ergi_name_id(name);
    memcpy(kernel.grid, from->grid, sizeof kernel.grid);
    memcpy(kernel.block, from->block, sizeof kernel.block);
    kernel.key = ergi_replay_key_of(name, &kernel);
    if (sent_count == 0)
        ergi_log("the first kernel is %.100s: device %u, stream %u, %" PRIu64
                 " ns long, %lld us ago",
                 name, from->place.device, from->place.stream, from->end - from->start,
                 (long long)((erg_now() - kernel.work.end) * 1e6));
    sent_count += ergi_channel_send(ERG_CHANNEL_KERNEL, &kernel, sizeof kernel, NULL, NULL);
}

static erg_channel_direction direction_of(const ergi_cupti_transfer *transfer) {
    if (transfer->kind == ERGI_CUPTI_ACTIVITY_KIND_MEMSET)
        return ERG_CHANNEL_MEMSET;
    switch (transfer->copy_kind) {
    case ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return ERG_CHANNEL_COPY_TO_DEVICE;
    case ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return ERG_CHANNEL_COPY_TO_HOST;
    case ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_DTOD: return ERG_CHANNEL_COPY_IN_DEVICE;
    case ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return ERG_CHANNEL_COPY_TO_PEER;
    default: return ERG_CHANNEL_COPY_OTHER;
    }
}

static void send_transfer(const ergi_cupti_transfer *from) {
    bool is_peer = from->kind == ERGI_CUPTI_ACTIVITY_KIND_MEMCPY2;
    const uint32_t *node = is_peer ? from->peer.graph_node : from->local.graph_node;
    activity common = {from->start, from->end, from->place,
                       is_peer ? from->peer.correlation : from->local.correlation,
                       node[0] || node[1]};
    erg_channel_transfer transfer = {.bytes = from->bytes, .direction = direction_of(from)};
    if (convert(&common, from->bytes ^ node[0], &transfer.work) &&
        !ergi_replay_claims(&transfer.work, NULL))
        ergi_channel_send(ERG_CHANNEL_TRANSFER, &transfer, sizeof transfer, NULL, NULL);
}

static void send_record(const ergi_cupti_activity *record) {
    switch (record->kind) {
    case ERGI_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: send_kernel((const void *)record); break;
    case ERGI_CUPTI_ACTIVITY_KIND_MEMCPY:
    case ERGI_CUPTI_ACTIVITY_KIND_MEMCPY2:
    case ERGI_CUPTI_ACTIVITY_KIND_MEMSET: send_transfer((const void *)record); break;
    default: break;
    }
}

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

void ergi_activity_send(uint8_t *buffer, size_t valid_bytes) {
    size_t dropped = 0;
    ergi_cupti.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped);
    pthread_mutex_lock(&mutex);
    wait_for_receiver();
    uint64_t skipped_before = skipped_count;
    ergi_cupti_activity *record = NULL;
    ergi_cupti_result result = ERGI_CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (buffer && valid_bytes &&
           !(result = ergi_cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &record)))
        send_record(record);
    skipped_count += result != ERGI_CUPTI_ERROR_MAX_LIMIT_REACHED;
    erg_channel_losses losses = {.skipped = skipped_count - skipped_before, .dropped = dropped};
    if (losses.skipped || losses.dropped)
        ergi_channel_send(ERG_CHANNEL_LOSSES, &losses, sizeof losses, NULL, NULL);
    dropped_count += dropped;
    buffer_count++;
    pthread_mutex_unlock(&mutex);
}

void ergi_activity_log_totals(void) {
    ergi_log("%" PRIu64 " buffers: %" PRIu64 " kernels sent, %" PRIu64 " records skipped, %" PRIu64
             " dropped",
             buffer_count, sent_count, skipped_count, dropped_count);
}
