/* Each class's power, from the cells' energies and the time that each class spent in them.
 *
 * In each cell, each segment draws its class's power plus a deviation of its own. The powers have
 * a broad prior around the time share, so classes that the cells cannot tell apart keep the time
 * share and a wide error. How much each class deviates is learned from the residuals. */
#ifndef ERGI_MODEL_REGRESSION_H
#define ERGI_MODEL_REGRESSION_H

#include "model/segments.h"

/* One cell. Times are as the sensor saw them, after its lag. */
typedef struct {
    bool is_known;
    double seconds[ERGI_MAX_CLASSES];
    double squares[ERGI_MAX_CLASSES]; /* the sum of its segments' squared times */
    double joules;                    /* less those of the segments whose power is known */
    double fixed_variance;            /* from those segments, and from the sensor's noise */
    /* Results: */
    double variance;
    double residual;
} ergi_row;

typedef struct {
    int class_count;
    double lowest_watts; /* that work can draw on this device */
    double highest_watts;
    /* Results: */
    double watts[ERGI_MAX_CLASSES];
    double deviation[ERGI_MAX_CLASSES];
    double covariance[ERGI_MAX_CLASSES * ERGI_MAX_CLASSES]; /* class_count to a row */
} ergi_regression;

void ergi_regression_solve(ergi_regression *fit, ergi_row *rows, size_t row_count);

#endif
