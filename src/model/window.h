/* A few seconds of the timeline, fitted to the work in them. Any of that work can then claim its
 * share: see claim.h. */
#ifndef ERGI_MODEL_WINDOW_H
#define ERGI_MODEL_WINDOW_H

#include "model/aliasing.h"
#include "model/cells.h"
#include "model/regression.h"

/* What the fit found in a cell, beyond its row.
 *
 * The row holds the cell's own energy, or else that by the mean of its punctual samples. That mean
 * misses and doubles what happens between samples, as NVIDIA's counter does, but at known instants:
 * the row's times are those that the same mean would give, so the error cancels. How each sample
 * differs from the mean is a further row, after those of the cells. */
typedef struct {
    size_t first_contrast;
    size_t sample_count;  /* 0 if the row holds the cell's own energy */
    bool has_background;  /* a segment of known power shows in the cell */
    bool follows_samples; /* work takes its share of the row's residual, not of the cell's */
    ergi_vector seconds;  /* of each column */
    ergi_vector squares;  /* the sum of its segments' squared times */
    ergi_vector products; /* and of their times in the cell by those in the row */
    double residual;      /* of the cell's own energy */
    double variance;      /* of that residual */
    double warmth;        /* see heat.h */
    ergi_aliasing aliasing;
} ergi_cell_fit;

/* The seconds of a segment that show in one cell, and in its row. */
typedef struct {
    double seconds;
    double row_seconds;
} ergi_exposure;

/* One cell's part in the claim that is being made. */
typedef struct {
    double seconds;        /* with the extra ones */
    double own_seconds;    /* without */
    double column_seconds; /* with the extra ones, and without those of known power */
    double pooled_seconds;
    double pooled_error;
    double joules;
    double variance;
    double edge_variance;
    double covariance; /* with the residual that it takes a share of */
} ergi_claimed_cell;

/* What the counter has beyond the samples, in the open cells that work fills and shares by them. */
typedef struct {
    double joules;
    double variance;
    double fitted_joules; /* of those cells: it is given out in proportion */
    ergi_vector seconds;  /* of each column, for which it makes up an error in that one's power */
} ergi_surplus;

/* Starts as {0}, and can be fitted again and again. */
typedef struct {
    const ergi_timeline *timeline;
    const ergi_periods *replays;
    ergi_response response;
    ergi_cells cells;
    ergi_segments segments;
    ergi_terms terms;
    ERGI_ARRAY(ergi_exposure) exposures;
    ERGI_ARRAY(ergi_row) rows;
    ERGI_ARRAY(ergi_cell_fit) cell_fits;
    ERGI_ARRAY(ergi_claimed_cell) claimed; /* all zero between claims */
    ergi_regression fit;
    ergi_surplus surplus;
    /* Claims draw on these cells; the others only inform the fit. */
    size_t first_open_cell;
    size_t end_open_cell;
    /* Set by the estimator: how far each column's power is off for a unit of error from each
     * source, and which of a tally's sources that is. */
    ergi_matrix error_factor;
    uint8_t error_sources[ERGI_MAX_ORDER];
} ergi_window;

/* Where a window's work comes from. */
typedef struct {
    /* Fills the window's segments from `start` to `end`, and the terms that their parts name. */
    erg_status (*cut)(void *work, ergi_window *window, double start, double end);
    /* Says what is expected of the terms, once the idle power is tracked. May be NULL. */
    void (*expect)(void *work, ergi_window *window);
    /* Claims the open cells, which end at `until`, for good. No later window reaches back to before
     * `kept_from`. */
    erg_status (*fold)(void *work, ergi_window *window, double until, double kept_from);
} ergi_work_ops;

typedef struct {
    double start;
    double open_from;  /* claims draw on the cells from here on, */
    double open_until; /* up to the one that holds this time */
    double end;
    double last_idle_watts; /* as of `start`; NaN if none was seen */
} ergi_window_bounds;

/* Set its timeline and replays first. */
erg_status ergi_window_fit(ergi_window *window, const ergi_work_ops *ops, void *work,
                           ergi_window_bounds bounds);
void ergi_window_free(ergi_window *window);

/* The variance, per second of a cell, of the wandering that power shows whatever runs. */
double ergi_cell_wander(const ergi_cell *cell);

#endif
