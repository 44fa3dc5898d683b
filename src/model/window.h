/* The estimator proper: a few seconds of the timeline, fitted to the spans in them. Any stretch of
 * time can then claim its share: see claim.h. */
#ifndef ERGI_MODEL_WINDOW_H
#define ERGI_MODEL_WINDOW_H

#include "model/cells.h"
#include "model/regression.h"

/* What the fit found in a cell, beyond its row.
 *
 * The row holds the cell's own energy, or else the sum of its punctual samples. That sum misses and
 * doubles what happens between samples, as NVIDIA's counter does, but at known instants: the row's
 * times are those that the same sum would give, so the error cancels. */
typedef struct {
    size_t first_sample;
    uint32_t summed_samples; /* a bit for each from that one on; 0 if the row sums none */
    double sample_weight;    /* the seconds that each stands for */
    bool has_background;     /* a segment of known power shows in the cell */
    double class_seconds[ERGI_MAX_CLASSES];
    double residual;     /* of the cell's own energy */
    double variance;     /* of that residual */
    double timing_error; /* in the row, from how well the samples' response is known */
} ergi_cell_fit;

/* One cell's part in the claim that is being made. */
typedef struct {
    double seconds;
    double class_seconds;
    double variance;
    double covariance; /* with the residual that it takes a share of */
} ergi_claimed_cell;

/* Starts as {0}, and can be fitted again and again. */
typedef struct {
    const ergi_timeline *timeline;
    ergi_response response;
    ergi_cells cells;
    ergi_segments segments;
    ERGI_ARRAY(ergi_row) rows;
    ERGI_ARRAY(ergi_cell_fit) cell_fits;
    ERGI_ARRAY(ergi_claimed_cell) claimed; /* all zero between claims */
    ergi_regression fit;
    /* Claims draw on these cells; the others only inform the fit. */
    size_t first_open_cell;
    size_t end_open_cell;
} ergi_window;

typedef struct {
    double start;
    double open_from; /* claims draw on the cells from here on */
    double end;
    double last_idle_watts; /* as of `start`; NaN if none was seen */
} ergi_window_bounds;

erg_status ergi_window_fit(ergi_window *window, const ergi_timeline *timeline,
                           const ergi_interval *intervals, size_t interval_count,
                           ergi_window_bounds bounds);
void ergi_window_free(ergi_window *window);

/* A segment's fitted or known power, and its standard deviation. */
double ergi_window_watts(const ergi_window *window, const ergi_segment *segment);
double ergi_window_deviation(const ergi_window *window, const ergi_segment *segment);

/* The variance, per second of a cell, of the wandering that power shows whatever runs. */
double ergi_cell_wander(const ergi_cell *cell);

/* A walk over the cells that a stretch of time shows in. */
typedef struct {
    const ergi_window *window;
    double start;
    double end;
    size_t next;
    double seen;
    size_t cell;    /* the current one */
    double seconds; /* of the stretch, that the sensor saw in it */
} ergi_walk;

ergi_walk ergi_walk_from(const ergi_window *window, double start, double end);
bool ergi_walk_on(ergi_walk *walk);

/* The stretch's seconds in the current cell's row, were the samples taken `shift` later. */
double ergi_walk_row_seconds(const ergi_walk *walk, double shift);

#endif
