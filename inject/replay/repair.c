#include "replay/repair.h"

#include "log.h"
#include "replay/gpu.h"

#include <stdlib.h>

enum {
    WORD_BYTES = sizeof(uint32_t),
    WINDOW_WORDS = 1024,
    GAP_WORDS = 64,           /* unchanged, between counters and other data that changed */
    LARGEST_COUNT = 1 << 23,  /* as a float, anything below is a denormal */
    LARGEST_MEMSET = 1 << 18, /* a larger one's energy would count as the kernel's */
};

typedef struct ergi_window {
    uint32_t words[WINDOW_WORDS];
} window;

typedef struct {
    size_t first, end; /* in words */
    bool was_zero;
} span;

void ergi_memsets_add(ergi_memsets *memsets, struct ergi_memset item) {
    if (item.extent.bytes <= LARGEST_MEMSET && memsets->count < ERGI_MOST_MEMSETS)
        memsets->items[memsets->count++] = item;
}

static const char *read_windows(const ergi_extents *targets, window **windows) {
    *windows = calloc(targets->count + 1, sizeof **windows);
    if (!*windows)
        return "the host is out of memory";
    ergi_cu_result result = ERGI_CUDA_SUCCESS;
    for (size_t i = 0; i < targets->count && !result; i++) {
        size_t bytes = targets->items[i].bytes;
        result = ergi_cuda.cuMemcpyDtoHAsync_v2(&(*windows)[i], targets->items[i].start,
                                                bytes < sizeof(window) ? bytes : sizeof(window),
                                                ergi_replay_stream);
    }
    ergi_cu_result waited = ergi_cuda.cuStreamSynchronize(ergi_replay_stream);
    return ergi_gpu_check(result ? result : waited, "read the kernel's memory");
}

const char *ergi_repair_begin(ergi_repair *repair, const ergi_extents *targets) {
    return read_windows(targets, &repair->before);
}

/* The words at the window's start that went from one small whole number to another. */
static span find_counters(const window *before, const window *after) {
    span found = {.was_zero = true};
    for (size_t i = 0; i < WINDOW_WORDS && i < found.end + GAP_WORDS; i++) {
        if (before->words[i] == after->words[i])
            continue;
        if (before->words[i] >= LARGEST_COUNT || after->words[i] >= LARGEST_COUNT)
            return (span){0};
        found.first = found.end ? found.first : i;
        found.end = i + 1;
        found.was_zero &= before->words[i] == 0;
    }
    return found;
}

static bool covers(ergi_extent extent, ergi_cu_pointer pointer) {
    return pointer - extent.start < extent.bytes;
}

static bool is_repaired(const ergi_repair *repair, ergi_cu_pointer pointer) {
    for (size_t i = 0; i < repair->memsets.count; i++)
        if (covers(repair->memsets.items[i].extent, pointer))
            return true;
    for (size_t i = 0; i < repair->counter_count; i++)
        if (covers(repair->counters[i], pointer))
            return true;
    return false;
}

static const char *add_counters(ergi_repair *repair, ergi_extent target, const window *before,
                                const window *after) {
    span found = find_counters(before, after);
    ergi_extent counters = {target.start + found.first * WORD_BYTES,
                            (found.end - found.first) * WORD_BYTES};
    if (!counters.bytes || found.end * WORD_BYTES > target.bytes ||
        is_repaired(repair, counters.start))
        return NULL;
    bool goes_on = found.end + GAP_WORDS > WINDOW_WORDS && target.bytes > sizeof(window);
    if (goes_on && !found.was_zero)
        return NULL; /* an output of whole numbers */
    if (goes_on || repair->counter_count == ERGI_MOST_COUNTERS)
        return "it seems to use up more counters than can be set again";
    ergi_cu_result result =
        repair->first_values
            ? ERGI_CUDA_SUCCESS
            : ergi_cuda.cuMemAlloc_v2(&repair->first_values, ERGI_MOST_COUNTERS * sizeof(window));
    if (!result)
        result = ergi_cuda.cuMemcpyHtoDAsync_v2(
            repair->first_values + repair->counter_count * sizeof(window),
            &before->words[found.first], counters.bytes, ergi_replay_stream);
    repair->counters[repair->counter_count++] = counters;
    return ergi_gpu_check(result, "keep the kernel's counters");
}

const char *ergi_repair_plan(ergi_repair *repair, const ergi_extents *targets,
                             const ergi_memsets *memsets) {
    /* Only those that are still in memory which the launch points to, and so is restored. */
    for (size_t i = 0; i < memsets->count; i++) {
        ergi_extent extent = memsets->items[i].extent;
        if (ergi_extents_bytes_after(targets, extent.start) >= extent.bytes)
            ergi_memsets_add(&repair->memsets, memsets->items[i]);
    }
    window *after = NULL;
    const char *failure = read_windows(targets, &after);
    for (size_t i = 0; i < targets->count && !failure; i++)
        failure = add_counters(repair, targets->items[i], &repair->before[i], &after[i]);
    free(after);
    ergi_log("%zu pointers; %zu memsets and %zu counters are repeated", targets->count,
             repair->memsets.count, repair->counter_count);
    return failure;
}

ergi_cu_result ergi_repair_apply(const ergi_repair *repair) {
    ergi_cu_result result = ERGI_CUDA_SUCCESS;
    for (size_t i = 0; i < repair->memsets.count && !result; i++) {
        struct ergi_memset item = repair->memsets.items[i];
        result =
            item.is_of_words
                ? ergi_cuda.cuMemsetD32Async(item.extent.start, item.value,
                                             item.extent.bytes / WORD_BYTES, ergi_replay_stream)
                : ergi_cuda.cuMemsetD8Async(item.extent.start, (uint8_t)item.value,
                                            item.extent.bytes, ergi_replay_stream);
    }
    for (size_t i = 0; i < repair->counter_count && !result; i++)
        result = ergi_cuda.cuMemcpyDtoDAsync_v2(repair->counters[i].start,
                                                repair->first_values + i * sizeof(window),
                                                repair->counters[i].bytes, ergi_replay_stream);
    return result;
}

void ergi_repair_free(ergi_repair *repair) {
    if (repair->first_values)
        ergi_cuda.cuMemFree_v2(repair->first_values);
    free(repair->before);
    *repair = (ergi_repair){0};
}
