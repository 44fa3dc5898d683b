/* What the order of one GPU's launches tells: the waits between them, and the chains of kernels
 * that hand their results on through memory. */
#ifndef ANALYSIS_ADVICE_SEQUENCE_H
#define ANALYSIS_ADVICE_SEQUENCE_H

#include "analysis/advice/edges.h"

/* What is left of the latest. */
typedef struct {
    role_tally *tally; /* NULL if there is none */
    double start, end;
    double alone_seconds; /* before `start`, in which no kernel ran */
} running_transfer;

typedef struct {
    role_tally *tally; /* NULL if there is none */
    double seconds;
} chain_link;

/* Starts as {0}. */
typedef struct {
    chain_link *chain;
    size_t chain_length;
    chain_link before; /* the launch before the chain */
    unsigned last_traits;
    bool was_in_layer;
    bool has_jax_attention; /* most of its products lose their names, so any one tells */
    struct late_time *late;
    size_t late_count;
    void *symbols; /* a tree of those that have run */
    struct skipped_time *skipped;
    size_t skipped_count, next_skipped;
    double end, kernel_seconds;
    double kernels_end;
    running_transfer transfer;
    double untraced_seconds; /* before `end` */
    /* Set before any launch: */
    double steps_start, steps_end; /* of the steady ones, if it has any */
    window_edges edges;
} launch_sequence;

/* Time that is not the program's, such as a replay. Before any launch. */
void sequence_skip(launch_sequence *self, double start, double end);

/* In order of their start. `tally` must stay in place until the sequence is finished. */
void sequence_add(launch_sequence *self, role_tally *tally, double start, double end,
                  bool in_graph);

/* In place of a launch: nothing is known of the time from `start` to `end`. */
void sequence_break(launch_sequence *self, double start, double end);

/* Completes the tallies, and frees the rest. */
void sequence_finish(launch_sequence *self);

#endif
