#include "model/segments.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>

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
    ergi_segment open = {.start = start};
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

typedef struct {
    uint64_t key;
    double seconds;
} class_time;

static int by_key(const void *a, const void *b) {
    uint64_t left = ((const class_time *)a)->key;
    uint64_t right = ((const class_time *)b)->key;
    return (left > right) - (left < right);
}

static int longest_first(const void *a, const void *b) {
    double difference = ((const class_time *)b)->seconds - ((const class_time *)a)->seconds;
    return difference != 0 ? (difference > 0) - (difference < 0) : by_key(a, b);
}

/* Adds up the times of equal keys, and returns how many keys there are. */
static size_t merge_keys(class_time *times, size_t count) {
    qsort(times, count, sizeof *times, by_key);
    size_t merged = 0;
    for (size_t i = 0; i < count; i++) {
        if (merged && times[merged - 1].key == times[i].key)
            times[merged - 1].seconds += times[i].seconds;
        else
            times[merged++] = times[i];
    }
    return merged;
}

erg_status ergi_segments_classify(ergi_segments *segments, int *class_count) {
    class_time *times = malloc((segments->count + 1) * sizeof *times);
    if (!times)
        return ERGI_OUT_OF_MEMORY();
    size_t count = 0;
    for (size_t i = 0; i < segments->count; i++) {
        const ergi_segment *segment = &segments->items[i];
        if (segment->class_index != ERGI_NO_CLASS)
            times[count++] = (class_time){segment->key, segment->end - segment->start};
    }
    count = merge_keys(times, count);
    qsort(times, count, sizeof *times, longest_first);
    *class_count = count < ERGI_MAX_CLASSES ? (int)count : ERGI_MAX_CLASSES;
    for (size_t i = 0; i < segments->count; i++) {
        ergi_segment *segment = &segments->items[i];
        if (segment->class_index == ERGI_NO_CLASS)
            continue;
        int index = 0;
        while (index < *class_count - 1 && times[index].key != segment->key)
            index++;
        segment->class_index = index;
    }
    free(times);
    return ERG_OK;
}
