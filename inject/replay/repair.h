/* Some kernels use up counters that earlier work has set: looped, they would do nothing, wait for
 * ever, or write past their output. A repair sets them again before each launch. */
#ifndef ERGI_INJECT_REPLAY_REPAIR_H
#define ERGI_INJECT_REPLAY_REPAIR_H

#include "replay/allocations.h"

enum { ERGI_MOST_MEMSETS = 4, ERGI_MOST_COUNTERS = 8 };

/* The small memsets of one thread since its last launch. */
typedef struct {
    size_t count;
    struct ergi_memset {
        ergi_extent extent;
        uint32_t value;
        bool is_of_words;
    } items[ERGI_MOST_MEMSETS];
} ergi_memsets;

void ergi_memsets_add(ergi_memsets *memsets, struct ergi_memset item);

/* Starts as {0}. */
typedef struct {
    struct ergi_window *before; /* the start of each target, before the program's launch */
    ergi_memsets memsets;
    size_t counter_count;
    ergi_extent counters[ERGI_MOST_COUNTERS];
    ergi_cu_pointer first_values; /* on the device */
} ergi_repair;

/* Call these with the GPU idle, before and after the program's launch. */
const char *ergi_repair_begin(ergi_repair *repair, const ergi_extents *targets);
const char *ergi_repair_plan(ergi_repair *repair, const ergi_extents *targets,
                             const ergi_memsets *memsets);

ergi_cu_result ergi_repair_apply(const ergi_repair *repair);
void ergi_repair_free(ergi_repair *repair);

#endif
