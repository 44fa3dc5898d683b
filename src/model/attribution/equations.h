/* The regression's normal equations. Each quick power sample, or else each cell, is one
 * equation: the watts that it shows are each term's power times the part of the time in which it
 * ran, as the sensor's response weighs it, and the idle power for the time that none had as its
 * own. */
#ifndef ERGI_MODEL_ATTRIBUTION_EQUATIONS_H
#define ERGI_MODEL_ATTRIBUTION_EQUATIONS_H

#include "model/attribution/sweep.h"

enum { ERGI_FROM_CELLS, ERGI_FROM_SAMPLES, ERGI_SOURCES };

/* The unknowns. A source's delay and lag are seconds beyond what the sensor's model says. The terms
 * with the most time have a column each, and the others share one of two pools. */
enum {
    ERGI_COLUMN_DELAY = 0,
    ERGI_COLUMN_LAG = ERGI_COLUMN_DELAY + ERGI_SOURCES,
    ERGI_COLUMN_IDLE = ERGI_COLUMN_LAG + ERGI_SOURCES,
    ERGI_COLUMN_POOL,
    ERGI_FIRST_TERM_COLUMN = ERGI_COLUMN_POOL + ERGI_TERMS_PER_KEY,
    ERGI_MAX_COLUMNS = 192,
};

/* How well a source's readings are placed in time against the work, as a standard deviation. */
static inline double ergi_timing_deviation(const ergi_timeline *timeline, int source) {
    return source == ERGI_FROM_SAMPLES && timeline->model.power_delay_seconds > 0 ? 0.002 : 0.003;
}

/* Both have `order` rows, and a matrix has `order` values to a row. */
typedef double ergi_vector[ERGI_MAX_COLUMNS];
typedef double ergi_matrix[ERGI_MAX_COLUMNS * ERGI_MAX_COLUMNS];

typedef struct {
    double count;
    double watts; /* the sum of those shown */
    double squares;
} ergi_residuals;

typedef struct {
    size_t order;
    ergi_matrix information;
    /* What the equations would get wrong, were each a little early or late. It outweighs the
     * information wherever that comes from a pattern too quick to be placed in time. */
    ergi_matrix jitter;
    ergi_vector gradient; /* of the fit, at the values that were given */
    ergi_residuals residuals[ERGI_SOURCES];
} ergi_equations;

/* `columns` has each term's. The residuals of the call before set the weights, so start at {0}. */
void ergi_equations_gather(ergi_equations *equations, const ergi_sweep *sweep,
                           const uint8_t *columns, const double *values);

#endif
