/* The estimator proper: a few seconds of the timeline, fitted to the spans in them, from which any
 * stretch of time can claim its share. Each cell's energy is given out whole: what the fitted
 * powers leave unexplained goes to the cell's segments in proportion to their variance. */
#ifndef ERGI_MODEL_WINDOW_H
#define ERGI_MODEL_WINDOW_H

#include "model/cells.h"
#include "model/regression.h"
#include "model/tally.h"

/* What the fit found in a cell, beyond its row. */
typedef struct {
    double class_seconds; /* in segments of a class */
    double overcounted_seconds[ERGI_MAX_CLASSES];
    bool has_background; /* a segment of known power shows in it */
    double overcount;    /* the joules that the counter's blind stretch added */
    double overcount_error;
} ergi_cell_fit;

/* One cell's part in the claim that is being made. */
typedef struct {
    double seconds;
    double class_seconds;
    double variance;
} ergi_claimed_cell;

/* Starts as {0}, and can be fitted again and again. */
typedef struct {
    const ergi_timeline *timeline;
    ergi_response response;
    ergi_cells cells;
    ergi_segments segments;
    ERGI_ARRAY(ergi_row) rows;
    ERGI_ARRAY(ergi_cell_fit) cell_fits;
    ergi_regression fit;
    /* Claims draw on these cells; the others only inform the fit. */
    size_t first_open_cell;
    size_t end_open_cell;
    /* The claim that is being made: */
    ERGI_ARRAY(ergi_claimed_cell) claimed;
    size_t first_claimed;
    size_t end_claimed;
    double claimed_class_seconds[ERGI_MAX_CLASSES];
    ergi_tally tally;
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

/* Adds a stretch to the claim; the stretches of one claim do not overlap. `duty` is the part of it
 * that the claimant had. */
void ergi_window_claim(ergi_window *window, double start, double end, double duty);

/* Ends the claim, and returns its share. `seconds` is left to the caller. `is_work` is false for a
 * span that only watches, and that wants the counter's own total. */
ergi_tally ergi_window_settle(ergi_window *window, bool is_work);

#endif
