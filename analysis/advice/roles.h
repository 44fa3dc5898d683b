/* What a stretch of a GPU's time is. Each has exactly one role. */
#ifndef ANALYSIS_ADVICE_ROLES_H
#define ANALYSIS_ADVICE_ROLES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ROLE_ALONE,      /* a launch that is none of the next six */
    ROLE_CHAIN,      /* one of several pointwise kernels in a row */
    ROLE_NORM,       /* a normalisation, or one of the few next to it */
    ROLE_LOSS,       /* a log-softmax, or one of the passes around it */
    ROLE_ATTENTION,  /* one of those around a softmax between two products */
    ROLE_SCORES,     /* the part of either product in which it writes or reads the scores */
    ROLE_OPTIMIZER,  /* one of those that update the weights */
    ROLE_LAUNCH_GAP, /* a short wait for the next launch */
    ROLE_WAIT,       /* a long one, or one after a synchronisation */
    ROLE_CUT_WAIT,   /* one in untraced time: see edges.h */
    ROLE_STARTUP,    /* a wait or a transfer before or after the bulk of the work */
    ROLE_SPACING,    /* a gap within a graph, or as much of any other */
    ROLE_COUNT
} time_role;

/* Of launches that are alike. A wait belongs to the launch that ends it. */
typedef struct {
    const char *symbol;
    unsigned traits;
    bool is_in_layer; /* of a model, one of those that repeat */
    double seconds[ROLE_COUNT];
    int64_t counts[ROLE_COUNT];
    double fused_seconds; /* of those in chains, if each chain took one pass */
    double graph_seconds; /* of those in CUDA graphs */
    bool has_run;
    bool has_run_in_steps; /* or after them, or in a program without any */
} role_tally;

static inline void role_count(role_tally *tally, time_role role, double seconds) {
    tally->seconds[role] += seconds;
    tally->counts[role]++;
}

#endif
