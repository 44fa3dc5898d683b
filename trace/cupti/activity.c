#include "cupti/activity.h"

#include "base/clock.h"
#include "cupti/devices.h"
#include "cupti/replay/watch.h"
#include "cupti/subscription.h"
#include "log.h"
#include "sites/sites.h"
#include "windows.h"
#include "work.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum { CLOCK_READS = 5 };

static bool has_our_clock;
static _Atomic int64_t clock_offset; /* CUPTI's nanoseconds less ours */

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

/* CUPTI gives 0 for a time that it does not know. */
static double seconds_of(uint64_t timestamp, int64_t offset) {
    return timestamp ? 1e-9 * (double)(int64_t)(timestamp - (uint64_t)offset) : NAN;
}

double ergi_activity_seconds(uint64_t timestamp) {
    return seconds_of(timestamp, clock_offset);
}

static erg_channel_work work_of(uint64_t start, uint64_t end, ergi_cupti_place place,
                                bool in_graph) {
    int64_t offset = clock_offset;
    return (erg_channel_work){.start = seconds_of(start, offset),
                              .end = seconds_of(end, offset),
                              .device = ergi_device_name(place.device),
                              .stream = place.stream,
                              .in_graph = in_graph};
}

static void send_kernel(const ergi_cupti_kernel *from) {
    erg_channel_kernel kernel = {.work =
                                     work_of(from->start, from->end, from->place, from->graph_node),
                                 .registers = from->registers,
                                 .static_shared_bytes = from->static_shared_bytes,
                                 .dynamic_shared_bytes = from->dynamic_shared_bytes,
                                 .site = ergi_site_of_work(from->correlation, from->graph_node)};
    memcpy(kernel.grid, from->grid, sizeof kernel.grid);
    memcpy(kernel.block, from->block, sizeof kernel.block);
    const char *name = from->name ? from->name : "(unnamed)";
    uint64_t detail = (uint64_t)from->grid_id ^ from->graph_node;
    if (ergi_work_admit(&kernel.work, from->correlation, detail) &&
        !ergi_replay_claims(&kernel.work, name)) {
        ergi_work_send_kernel(&kernel, name);
        ergi_windows_note_kernel(from->place.device, &kernel);
    }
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
    erg_channel_transfer transfer = {
        .work = work_of(from->start, from->end, from->place, node[0] || node[1]),
        .bytes = from->bytes,
        .direction = direction_of(from)};
    uint32_t correlation = is_peer ? from->peer.correlation : from->local.correlation;
    transfer.site = ergi_site_of_work(correlation, (uint64_t)node[1] << 32 | node[0]);
    if (ergi_work_admit(&transfer.work, correlation, from->bytes ^ node[0]) &&
        !ergi_replay_claims(&transfer.work, NULL))
        ergi_work_send_transfer(&transfer);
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

void ergi_activity_send(uint8_t *buffer, size_t valid_bytes) {
    size_t dropped = 0;
    ergi_cupti.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped);
    ergi_work_begin_batch();
    ergi_cupti_activity *record = NULL;
    ergi_cupti_result result = ERGI_CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (buffer && valid_bytes &&
           !(result = ergi_cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &record)))
        send_record(record);
    ergi_work_end_batch(result != ERGI_CUPTI_ERROR_MAX_LIMIT_REACHED, dropped);
}
