/* What the order of one GPU's launches tells: the waits between them, and the chains of kernels
 * that hand their results on through memory. */
#ifndef ANALYSIS_ADVICE_SEQUENCE_H
#define ANALYSIS_ADVICE_SEQUENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a stretch of the GPU's time is. Each has exactly one. */
typedef enum {
    ROLE_ALONE,      /* a launch that is none of the next three */
    ROLE_CHAIN,      /* one of several pointwise kernels in a row */
    ROLE_ATTENTION,  /* one of those around a softmax between two products */
    ROLE_OPTIMIZER,  /* one of those that update the weights */
    ROLE_LAUNCH_GAP, /* a short wait for the next launch */
    ROLE_WAIT,       /* a long one, or one after a synchronisation */
    ROLE_STARTUP,    /* a wait before or after the bulk of the work */
    ROLE_SPACING,    /* a gap within a graph, or as much of any other */
    ROLE_COUNT
} time_role;

/* Of launches that are alike. A wait belongs to the launch that ends it. */
typedef struct {
    const char *symbol;
    unsigned traits;
    double seconds[ROLE_COUNT];
    int64_t counts[ROLE_COUNT];
    double fused_seconds; /* of those in chains, if each chain took one pass */
} role_tally;

/* Starts as {0}. */
typedef struct {
    struct chain_link *chain;
    size_t chain_length;
    unsigned traits_before; /* of the launch before the chain */
    unsigned last_traits;
    struct long_wait *waits;
    size_t wait_count;
    struct skipped_time *skipped;
    size_t skipped_count, next_skipped;
    double end, kernel_seconds;
    double steps_start, steps_end; /* of the steady ones, if it has any; set before any launch */
} launch_sequence;

/* Time that is not the program's, such as a replay. Before any launch. */
void sequence_skip(launch_sequence *self, double start, double end);

/* In order of their start. `tally` must stay in place until the sequence is finished. */
void sequence_add(launch_sequence *self, role_tally *tally, double start, double end,
                  bool in_graph);

/* In place of a launch: nothing is known of the time until `end`. */
void sequence_break(launch_sequence *self, double end);

/* Completes the tallies, and frees the rest. */
void sequence_finish(launch_sequence *self);

#endif
