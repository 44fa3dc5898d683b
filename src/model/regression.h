/* Each column's power, from the cells' energies and the time that each column had in them.
 *
 * In each cell, each segment draws its column's power plus a deviation of its own. A power starts
 * from what is expected of it, or else from the time share with a broad prior, so columns that the
 * cells cannot tell apart keep the time share and a wide error. How much each column deviates is
 * learned from the residuals. */
#ifndef ERGI_MODEL_REGRESSION_H
#define ERGI_MODEL_REGRESSION_H

#include "model/solver.h"
#include "model/terms.h"

/* Short work can draw this many times what the board sustains. */
#define ERGI_MOST_OVERSHOOT 1.5

/* By how much the sensor's delay and lag may differ from its model's. */
enum { ERGI_DELAY, ERGI_LAG, ERGI_TIMINGS };

typedef enum {
    ERGI_ROW_UNUSED,
    ERGI_ROW_CELL, /* a cell's own energy */
    /* From samples, whose timing is fitted too and then corrects the seconds and joules: */
    ERGI_ROW_MEAN,     /* a cell's energy by their mean */
    ERGI_ROW_CONTRAST, /* by one of them, less that by the mean */
} ergi_row_kind;

/* One equation. Times are as the sensor saw them, after its lag. */
typedef struct {
    ergi_row_kind kind;
    double time; /* of a contrast's sample */
    ergi_vector seconds;
    ergi_vector squares; /* the sum of its segments' squared times */
    /* How the seconds change with each timing, and the joules that are known without regression. */
    ergi_vector slopes[ERGI_TIMINGS];
    double known_slopes[ERGI_TIMINGS];
    ergi_vector curvatures; /* of the seconds against the delay */
    double joules;          /* less those known ones */
    double fixed_variance;  /* from those, and from the sensor's noise */
    double time_error;      /* of each of its edges alone */
    /* Results: */
    double variance;
    double residual;
} ergi_row;

typedef struct {
    double lowest_watts; /* that work can draw on this device */
    double highest_watts;
    /* Results: */
    ergi_solver solver; /* its values are the powers */
    ergi_vector deviation;
    ergi_matrix covariance;
    ergi_matrix noise_covariance; /* the part of it that is not from the priors */
    /* Each power before the fit bent it towards the measured total: its prior, if it ran among work
     * whose power is expected, and otherwise what its own readings tell. */
    ergi_vector unbent_watts;
} ergi_regression;

void ergi_regression_solve(ergi_regression *fit, const ergi_terms *terms, ergi_row *rows,
                           size_t row_count);

#endif
