/* The uncertainty of a mean over runs, and of the ratio of two. Errors are the half-widths of 95%
 * intervals. */
#ifndef ANALYSIS_STATISTICS_H
#define ANALYSIS_STATISTICS_H

#include "store/row.h"

#define Z95 1.96

typedef struct {
    double mean;
    double error;        /* of measuring one run */
    double shared_error; /* the part of that which every run repeats */
    double deviation;    /* of the runs' figures; NaN for one run */
    double runs;
} run_sample;

run_sample sample_of(const energy_row *mean, double runs);

/* What the runs' deviation holds beyond their measuring error. */
double sample_own_deviation(const run_sample *sample);

double sample_mean_error(const run_sample *sample);

/* Of b's mean over a's. A single run is taken to vary as the other side's runs do. */
double sample_ratio_error(const run_sample *a, const run_sample *b);

#endif
