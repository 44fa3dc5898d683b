#include "base/array.h"
#include "fakes/cupti/fake.h"

#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RECORD_BYTES = 216, DROPPED_PER_BUFFER = 3 };

typedef struct buffer {
    struct buffer *next;
    uint8_t *data;
    size_t bytes, used;
    double complete_at;
} buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t delivery_lock = PTHREAD_MUTEX_INITIALIZER;
static buffer *oldest, *newest;
static ergi_cupti_request request;
static ergi_cupti_completion complete;
static _Atomic uint64_t enabled_kinds;
static bool has_faults;
static atomic_size_t dropped;

static uint64_t wall_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t (*read_clock)(void) = wall_clock;

/* How far that clock is ahead of the board's, or 0 if their readings are in order. */
static uint64_t clock_ahead(void) {
    const uint64_t rounding = 1000;
    uint64_t before = (uint64_t)(fake_board_now() * 1e9);
    uint64_t read = read_clock();
    uint64_t after = (uint64_t)(fake_board_now() * 1e9);
    return read + rounding >= before && read <= after + rounding ? 0 : read - after;
}

uint64_t fake_cupti_timestamp(double seconds) {
    return clock_ahead() + (uint64_t)(seconds * 1e9);
}

static bool is_full(const buffer *self) {
    return self->used + RECORD_BYTES > self->bytes;
}

static void add(const void *record, size_t bytes, double end) {
    if (!(enabled_kinds >> ((const ergi_cupti_activity *)record)->kind & 1))
        return;
    pthread_mutex_lock(&lock);
    if (!newest || is_full(newest)) {
        buffer *fresh = calloc(1, sizeof *fresh);
        if (!fresh)
            abort();
        request(&fresh->data, &fresh->bytes, &(size_t){0});
        *(newest ? &newest->next : &oldest) = fresh;
        newest = fresh;
    }
    if (newest->data && !is_full(newest)) {
        memcpy(newest->data + newest->used, record, bytes);
        newest->used += RECORD_BYTES;
        newest->complete_at = fmax(newest->complete_at, end);
    } else {
        dropped++;
    }
    pthread_mutex_unlock(&lock);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

/* A record's name outlives its module. */
static const char *lasting(const char *name) {
    static void *names;
    char **found = tfind(name, &names, compare_names);
    return *(found ? found : (char **)tsearch(strdup(name), &names, compare_names));
}

static void add_kernel(const fake_work *work, uint32_t correlation) {
    static _Atomic int64_t last_grid_id;
    ergi_cupti_kernel kernel = {.kind = ERGI_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                .registers = 32,
                                .place = work->place,
                                .dynamic_shared_bytes = work->launch->shared_bytes,
                                .correlation = correlation,
                                .grid_id = ++last_grid_id,
                                .name = lasting(work->name),
                                .graph_node = work->graph_node};
    memcpy(kernel.grid, work->launch->grid, sizeof kernel.grid);
    memcpy(kernel.block, work->launch->block, sizeof kernel.block);
    uint64_t start = fake_cupti_timestamp(work->start), end = fake_cupti_timestamp(work->end);
    const uint64_t times[][2] = {{start, end}, {0, 0}, {end, start}, {start, end}};
    for (size_t i = 0; i < (has_faults ? ERGI_COUNT_OF(times) : 1); i++) {
        kernel.start = times[i][0];
        kernel.end = times[i][1];
        add(&kernel, sizeof kernel, work->end);
    }
}

void fake_cupti_add_work(const fake_work *work, uint32_t correlation) {
    static const uint8_t copy_kinds[ERG_CHANNEL_MEMSET + 1] = {
        [ERG_CHANNEL_COPY_TO_DEVICE] = ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
        [ERG_CHANNEL_COPY_TO_HOST] = ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
        [ERG_CHANNEL_COPY_IN_DEVICE] = ERGI_CUPTI_ACTIVITY_MEMCPY_KIND_DTOD};
    if (work->launch) {
        add_kernel(work, correlation);
        return;
    }
    ergi_cupti_transfer transfer = {.kind = work->direction == ERG_CHANNEL_MEMSET
                                                ? ERGI_CUPTI_ACTIVITY_KIND_MEMSET
                                                : ERGI_CUPTI_ACTIVITY_KIND_MEMCPY,
                                    .copy_kind = copy_kinds[work->direction],
                                    .bytes = work->bytes,
                                    .start = fake_cupti_timestamp(work->start),
                                    .end = fake_cupti_timestamp(work->end),
                                    .place = work->place,
                                    .local.correlation = correlation};
    add(&transfer, sizeof transfer, work->start);
}

static buffer *take(bool only_if_full, double now) {
    pthread_mutex_lock(&lock);
    buffer *taken = oldest;
    if (taken && (!only_if_full || is_full(taken)) && taken->complete_at <= now) {
        oldest = taken->next;
        newest = oldest ? newest : NULL;
    } else {
        taken = NULL;
    }
    pthread_mutex_unlock(&lock);
    return taken;
}

static void deliver(bool only_if_full, double now) {
    pthread_mutex_lock(&delivery_lock);
    for (buffer *taken; (taken = take(only_if_full, now)); free(taken)) {
        if (has_faults) {
            complete(NULL, 0, NULL, 0, RECORD_BYTES);
            dropped += DROPPED_PER_BUFFER;
        }
        complete(NULL, 0, taken->data, taken->bytes, taken->used);
    }
    pthread_mutex_unlock(&delivery_lock);
}

void fake_cupti_deliver_full_buffers(void) {
    deliver(true, fake_board_now());
}

ergi_cupti_result cuptiActivityFlushAll(uint32_t flags) {
    deliver(false, flags & ERGI_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? INFINITY : fake_board_now());
    return 0;
}

ergi_cupti_result cuptiActivityRegisterCallbacks(ergi_cupti_request on_request,
                                                 ergi_cupti_completion on_completion) {
    pthread_mutex_lock(&delivery_lock);
    pthread_mutex_lock(&lock);
    request = on_request;
    complete = on_completion;
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&delivery_lock);
    has_faults = fake_board_flag(0, "cupti_faults");
    return 0;
}

ergi_cupti_result cuptiActivityEnable(unsigned kind) {
    enabled_kinds |= UINT64_C(1) << kind;
    return 0;
}

/* What was launched before still leaves its record. */
ergi_cupti_result cuptiActivityDisable(unsigned kind) {
    enabled_kinds &= ~(UINT64_C(1) << kind);
    return 0;
}

ergi_cupti_result cuptiActivityGetNextRecord(uint8_t *data, size_t valid_bytes,
                                             ergi_cupti_activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + RECORD_BYTES : data;
    if (next >= data + valid_bytes)
        return ERGI_CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (ergi_cupti_activity *)next;
    return 0;
}

ergi_cupti_result cuptiActivityGetNumDroppedRecords(ergi_cu_context context, uint32_t stream,
                                                    size_t *count) {
    *count = atomic_exchange(&dropped, 0);
    return 0;
}

ergi_cupti_result cuptiGetTimestamp(uint64_t *now) {
    *now = read_clock();
    return 0;
}

ergi_cupti_result cuptiActivityRegisterTimestampCallback(uint64_t (*callback)(void)) {
    if (fake_board_number(0, "cupti_keeps_clock", 0) != 0)
        return ERGI_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    read_clock = callback;
    return 0;
}
