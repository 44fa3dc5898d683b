/* Some kernels use up counters that earlier work has set: looped, they would do nothing, wait for
 * ever, or write past their output. A repair sets them again before each launch. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_REPAIR_H
#define ERGI_TRACE_CUPTI_REPLAY_REPAIR_H

#include "cupti/replay/launch.h"

enum { ERGI_MOST_MEMSETS = 16, ERGI_MOST_COUNTERS = 8 };

/* What one thread has done to prepare its next launch. Starts as {0}. */
typedef struct {
    size_t memset_count;
    struct ergi_memset {
        ergi_extent extent;
        uint32_t value;
        bool is_of_words;
    } memsets[ERGI_MOST_MEMSETS];
    ergi_launch *setup; /* a kernel that initialises a workspace */
    size_t memsets_before_setup;
    bool is_incomplete;
} ergi_prelude;

void ergi_prelude_add_memset(ergi_prelude *prelude, struct ergi_memset item);

/* Keeps a library's setup kernel; any other launch ends the prelude. */
void ergi_prelude_add_launch(ergi_prelude *prelude, const ergi_launch *launch);
void ergi_prelude_clear(ergi_prelude *prelude);

bool ergi_is_setup_kernel(const char *name);
#define ERGI_ONLY_PREPARES "it only prepares the next kernel, and is looped with that"

ergi_cu_result ergi_memset_again(struct ergi_memset item);

/* Starts as {0}. */
typedef struct {
    struct ergi_window *before; /* the start of each target, before the program's launch */
    const ergi_prelude *prelude;
    size_t counter_count;
    ergi_extent counters[ERGI_MOST_COUNTERS];
    ergi_cu_pointer first_values; /* on the device */
} ergi_repair;

/* Call these with the GPU idle, before and after the program's launch. */
const char *ergi_repair_begin(ergi_repair *repair, const ergi_extents *targets);
const char *ergi_repair_plan(ergi_repair *repair, const ergi_reach *reach,
                             const ergi_prelude *prelude, double kernel_seconds);

ergi_cu_result ergi_repair_apply(const ergi_repair *repair);
void ergi_repair_free(ergi_repair *repair);

#endif
