#include "cupti/replay/repair.h"

#include "cupti/replay/gpu.h"
#include "log.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORD_BYTES = sizeof(uint32_t),
    WINDOW_WORDS = 4096,
    GAP_WORDS = 64,          /* unchanged, between counters and other data that changed */
    LARGEST_COUNT = 1 << 23, /* as a float, anything below is a denormal */
};

/* A repeated memset's energy counts as the kernel's. */
static const double memset_bytes_per_second = 2e12;
static const double most_memset_share = 0.05;

typedef struct ergi_window {
    uint32_t words[WINDOW_WORDS];
} window;

typedef struct {
    size_t first, end; /* in words */
    bool was_zero;
} span;

void ergi_prelude_add_memset(ergi_prelude *prelude, struct ergi_memset item) {
    if (prelude->memset_count < ERGI_MOST_MEMSETS)
        prelude->memsets[prelude->memset_count++] = item;
    else
        prelude->is_incomplete = true;
}

/* cuDNN's convolutions wait on locks that such a kernel has cleared. */
bool ergi_is_setup_kernel(const char *name) {
    return strstr(name, "init_device_workspace") != NULL;
}

void ergi_prelude_add_launch(ergi_prelude *prelude, const ergi_launch *launch) {
    if (!launch->name || !ergi_is_setup_kernel(launch->name)) {
        ergi_prelude_clear(prelude);
    } else if (prelude->setup) {
        prelude->is_incomplete = true;
    } else {
        prelude->setup = ergi_launch_copy(launch);
        prelude->is_incomplete |= !prelude->setup;
        prelude->memsets_before_setup = prelude->memset_count;
    }
}

void ergi_prelude_clear(ergi_prelude *prelude) {
    free(prelude->setup);
    prelude->setup = NULL;
    prelude->memset_count = 0;
    prelude->is_incomplete = false;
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
    for (size_t i = 0; i < repair->prelude->memset_count; i++)
        if (covers(repair->prelude->memsets[i].extent, pointer))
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

static const char *check_prelude(const ergi_prelude *prelude, const ergi_extents *memory,
                                 double kernel_seconds) {
    double bytes = 0;
    for (size_t i = 0; i < prelude->memset_count; i++) {
        ergi_extent extent = prelude->memsets[i].extent;
        if (ergi_extents_bytes_after(memory, extent.start) < extent.bytes)
            return "it follows a memset of memory that is not saved";
        bytes += (double)extent.bytes;
    }
    if (prelude->is_incomplete ||
        bytes / memset_bytes_per_second > most_memset_share * kernel_seconds)
        return "too much work prepares it to repeat that before each launch";
    return NULL;
}

const char *ergi_repair_plan(ergi_repair *repair, const ergi_reach *reach,
                             const ergi_prelude *prelude, double kernel_seconds) {
    const ergi_extents *targets = &reach->targets;
    repair->prelude = prelude;
    window *after = NULL;
    const char *failure = check_prelude(prelude, &reach->memory, kernel_seconds);
    if (!failure)
        failure = read_windows(targets, &after);
    for (size_t i = 0; i < targets->count && after && !failure; i++)
        failure = add_counters(repair, targets->items[i], &repair->before[i], &after[i]);
    free(after);
    ergi_log("%zu pointers; repeating %zu memsets, %d setup kernels and %zu counters",
             targets->count, prelude->memset_count, prelude->setup != NULL, repair->counter_count);
    return failure;
}

ergi_cu_result ergi_memset_again(struct ergi_memset item) {
    if (item.is_of_words)
        return ergi_cuda.cuMemsetD32Async(item.extent.start, item.value,
                                          item.extent.bytes / WORD_BYTES, ergi_replay_stream);
    return ergi_cuda.cuMemsetD8Async(item.extent.start, (uint8_t)item.value, item.extent.bytes,
                                     ergi_replay_stream);
}

ergi_cu_result ergi_repair_apply(const ergi_repair *repair) {
    const ergi_prelude *prelude = repair->prelude;
    ergi_cu_result result = ERGI_CUDA_SUCCESS;
    for (size_t i = 0; i <= prelude->memset_count && !result; i++) {
        if (prelude->setup && i == prelude->memsets_before_setup)
            result = ergi_launch_again(prelude->setup);
        if (!result && i < prelude->memset_count)
            result = ergi_memset_again(prelude->memsets[i]);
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
