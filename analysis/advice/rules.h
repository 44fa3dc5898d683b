/* The kinds of waste: how each is recognised, what mends it, and how much that saves. */
#ifndef ANALYSIS_ADVICE_RULES_H
#define ANALYSIS_ADVICE_RULES_H

#include "analysis/advice/counted.h"
#include "analysis/advice/roles.h"

#include <stdbool.h>

/* Launches of one kernel, or the waits before them, that have one role. */
typedef struct {
    time_role role;
    unsigned traits;
    int capability;   /* of the GPU, such as 90; 0 if it is unknown */
    bool uses_graphs; /* for most of the GPU's work */
    bool has_uploads; /* to any GPU, among the steps */
    double bytes_per_second;
    double fused_share; /* of a chain's time, what one pass would take */
    double pass_share;  /* of its power, what the passes over attention's scores draw */
    counted_kernel counted;
} evidence_row;

typedef enum {
    IN_ANY_FRAMEWORK,
    IN_PYTORCH,
    IN_JAX,
    IN_PYTORCH_INFERENCE,
    FRAMEWORK_COUNT
} user_framework;

typedef struct {
    const char *code; /* NULL ends the table */
    /* The part of the row's energy that the change is expected to save; 0 passes it on. */
    double (*saved_share)(const evidence_row *row);
    double least, most; /* the range, in multiples of that */
    const char *what;   /* the rows are */
    bool changes_results;
    const char *changes[FRAMEWORK_COUNT]; /* NULL stands for a more general one */
} advice_rule;

/* The first that takes a row has it alone, so no joule is promised twice. */
extern const advice_rule advice_rules[];

#endif
