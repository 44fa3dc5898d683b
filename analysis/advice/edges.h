/* The waits that the windows of --trace-share cut. Only the time from a window's first launch to
 * the end of its last counts as traced, so a wait that crosses an edge lies outside it. */
#ifndef ANALYSIS_ADVICE_EDGES_H
#define ANALYSIS_ADVICE_EDGES_H

#include "analysis/advice/roles.h"

#include <gpuerg_private.h>

/* Starts as {0}, but for its first two members. */
typedef struct {
    erg_schedule schedule;
    size_t window_count;
    size_t window; /* the last that has begun */
    struct cut_wait *waits;
    size_t wait_count;
    double backlog; /* the longest that a window's work went on after it */
} window_edges;

/* Untraced time between two launches, in order. The later launch has `tally`. */
void edges_add(window_edges *self, role_tally *tally, double start, double end,
               double kernel_seconds_before);

/* Tallies the waits that had between `least` and `most` kernel seconds before them, and frees. */
void edges_finish(window_edges *self, double least, double most);

#endif
