#include "model/segments.h"

#include "base/error.h"
#include "model/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

erg_status ergi_periods_add(ergi_periods *periods, double start, double end) {
    if (!ERGI_RESERVE(periods, periods->count + 1))
        return ERGI_OUT_OF_MEMORY();
    ergi_period *items = periods->items;
    size_t first = ERGI_FIRST_FROM(periods, start);
    size_t later = first;
    for (; later < periods->count && items[later].start <= end; later++) {
        start = fmin(start, items[later].start);
        end = fmax(end, items[later].end);
    }
    memmove(items + first + 1, items + later, (periods->count - later) * sizeof *items);
    items[first] = (ergi_period){end, start};
    periods->count += 1 - (later - first);
    return ERG_OK;
}

double ergi_periods_overlap(const ergi_periods *periods, double start, double end) {
    double seconds = 0;
    for (size_t i = ERGI_FIRST_FROM(periods, start);
         i < periods->count && periods->items[i].start < end; i++)
        seconds += fmax(0, fmin(periods->items[i].end, end) - fmax(periods->items[i].start, start));
    return seconds;
}

typedef struct {
    double time;
    uint64_t key; /* added to the running sum: negated at an interval's end */
    int work;
    int launches;
} edge;

static int by_time(const void *a, const void *b) {
    double difference = ((const edge *)a)->time - ((const edge *)b)->time;
    return (difference > 0) - (difference < 0);
}

erg_status ergi_segments_build(ergi_segments *segments, const ergi_interval *intervals,
                               size_t count, double start, double end) {
    edge *edges = malloc((2 * count + 1) * sizeof *edges);
    if (!edges || !ERGI_RESERVE(segments, 2 * count + 1)) {
        free(edges);
        return ERGI_OUT_OF_MEMORY();
    }
    for (size_t i = 0; i < count; i++) {
        const ergi_interval *in = &intervals[i];
        edges[2 * i] = (edge){fmin(in->start, end), in->key, in->is_work, in->is_launch};
        edges[2 * i + 1] =
            (edge){fmin(in->end, end), 0 - in->key, -(int)in->is_work, -(int)in->is_launch};
    }
    edges[2 * count] = (edge){.time = end};
    qsort(edges, 2 * count + 1, sizeof *edges, by_time);

    segments->count = 0;
    ergi_segment open = {.start = start, .rest = 1};
    int work = 0;
    int launches = 0;
    for (size_t i = 0; i <= 2 * count; i++) {
        if (edges[i].time > open.start) {
            open.end = edges[i].time;
            open.is_work = work > 0;
            open.is_concurrent = launches > 1;
            segments->items[segments->count++] = open;
            open.start = open.end;
        }
        open.key += edges[i].key;
        work += edges[i].work;
        launches += edges[i].launches;
    }
    free(edges);
    return ERG_OK;
}

erg_status ergi_segments_mark_replays(ergi_segments *segments, const ergi_periods *replays) {
    if (replays->count == 0)
        return ERG_OK;
    ergi_segments cut = {0};
    for (size_t i = 0; i < segments->count; i++) {
        const ergi_segment *whole = &segments->items[i];
        for (ergi_segment piece = *whole; piece.start < whole->end; piece.start = piece.end) {
            size_t next = ERGI_FIRST_FROM(replays, nextafter(piece.start, INFINITY));
            ergi_period replay =
                next < replays->count ? replays->items[next] : (ergi_period){INFINITY, INFINITY};
            piece.is_replay = replay.start <= piece.start;
            piece.is_work = whole->is_work || piece.is_replay;
            piece.end = fmin(whole->end, piece.is_replay ? replay.end : replay.start);
            if (!ERGI_PUSH(&cut, piece)) {
                free(cut.items);
                return ERGI_OUT_OF_MEMORY();
            }
        }
    }
    free(segments->items);
    *segments = cut;
    return ERG_OK;
}
