/* B against A, in total and row by row, and the gate. */
#ifndef ANALYSIS_COMPARE_H
#define ANALYSIS_COMPARE_H

#include "store/result.h"

typedef struct {
    const energy_row *sides[2]; /* NULL where one has no such row */
    double ratio, ratio_error, joules_change, seconds_ratio;
    const char *unit;   /* of the work that both did, for one of which the ratios then are; or "" */
    const char *change; /* "more", "less", "within_noise", "unknown", "added" or "removed" */
} row_change;

typedef struct {
    row_change *items; /* largest first */
    size_t count;
} change_list;

typedef enum { GATE_OFF, GATE_PASSED, GATE_REGRESSION, GATE_UNFAIR } gate_verdict;

typedef struct {
    const char *files[2];
    int64_t run_counts[2];
    row_change total;
    row_change step;                 /* without sides, unless both have one */
    bool uses_step;                  /* it is the same part of both, so it leads and is gated too */
    change_list tables[TABLE_COUNT]; /* in the arena, as are their rows */
    double max_increase;
    gate_verdict verdict;
    const char *unfairness; /* why the ratio says nothing of the change; or "" */
    bool spread_known;
    bool is_above_idle; /* the rows' joules are, since a board was shared */
    warning_list warnings;
} result_comparison;

/* `max_increase` is a share, or NaN. Returns NULL, or why they cannot be compared, which the caller
 * frees. */
char *compare_results(const energy_result results[2], const char *const files[2],
                      double max_increase, result_comparison *comparison);

/* The row that gives a change its name. */
static inline const energy_row *change_row(const row_change *change) {
    return change->sides[change->sides[0] == NULL];
}

const char *change_name(const row_change *change, table_id table);

#endif
