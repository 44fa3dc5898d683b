/* The unknowns. A term is work that is taken to draw one power: a set of open regions, a kernel, or
 * a kind of gap. Those with the most time get a column of the regression each, and the others share
 * one for each kind. */
#ifndef ERGI_MODEL_TERMS_H
#define ERGI_MODEL_TERMS_H

#include "model/matrix.h"
#include "model/segments.h"

typedef enum {
    ERGI_TERM_WORK,     /* may draw anything that the board can */
    ERGI_TERM_EXTRA,    /* what work adds by overlapping other work: it has no time of its own */
    ERGI_TERM_EXPECTED, /* work whose power is known from elsewhere, as from a replay */
    ERGI_TERM_IDLE,     /* a gap in which nothing is expected to run */
    ERGI_TERM_KINDS
} ergi_term_kind;

typedef struct {
    ergi_term_kind kind;
    double watts;     /* of the first kind, only what it has above the time share */
    double deviation; /* of the last two kinds only */
    /* Of expected work: its part above idle is scaled to the readings, with the others'. Of the
     * first kind: it is a kernel that mostly draws what its size suggests. */
    bool is_modelled;
} ergi_expectation;

typedef struct {
    uint64_t key;
    ergi_expectation expected;
    bool is_mixed; /* it stands for unknown work, whose power near its edges is not its mean */
    bool is_gap;   /* time outside the work */
    /* From ergi_terms_assign(): */
    double seconds;
    uint32_t segment_count;
    uint32_t column;
    double offset; /* its power, less its column's */
} ergi_term;

typedef struct {
    uint64_t key;
    ergi_expectation expected;
    bool is_pool;
    bool is_gap, is_mixed;
} ergi_column;

/* Starts as {0}; free(terms.all.items) ends it. */
typedef struct {
    ERGI_ARRAY(ergi_term) all; /* those that parts name, then those of the segments' rests */
    const ergi_part *parts;
    /* For the gaps that no reading sees into. A trace of all work expects them to be idle; between
     * regions, anything may run. */
    ergi_expectation gaps;
    ergi_column columns[ERGI_MAX_ORDER];
    size_t column_count;
} ergi_terms;

/* Adds a term for each key among the rests whose power is not known, and gives each term that has
 * time its column. With `sees_into_gaps`, only short gaps count as `gaps`. */
erg_status ergi_terms_assign(ergi_terms *terms, ergi_segments *segments, bool sees_into_gaps);

#endif
