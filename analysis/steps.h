/* The step that a program repeats: from its launches, or else from its regions or ranges. */
#ifndef ANALYSIS_STEPS_H
#define ANALYSIS_STEPS_H

#include "analysis/cycles.h"

/* free(steps.cycles.steady.items) ends it. */
typedef struct {
    cycle_list cycles;    /* whose count is 0 if the program has no step */
    const char *found_in; /* "launches", "regions" or "ranges" */
    bool misses_start;    /* the program's first launches were not traced */
    const char *label;    /* of the region or range that starts it; or "" */
} program_steps;

/* `kernels` is NULL unless it is a profile. A failure is left in the reader. */
program_steps steps_find(recording_reader *reader, const run_summary *summary,
                         const recorded_kernel *kernels, size_t kernel_count);

#endif
