/* The uncertainty of a mean over runs, and of the ratio of two. Errors are the half-widths of 95%
 * intervals. */
#ifndef CLI_COMPARE_STATISTICS_H
#define CLI_COMPARE_STATISTICS_H

typedef struct {
    double mean;
    double error;     /* of measuring one run */
    double deviation; /* of the runs' figures; NaN for one run */
    double runs;
} cli_sample;

/* What the runs' deviation holds beyond their measuring error. */
double cli_own_deviation(const cli_sample *sample);

double cli_mean_error(const cli_sample *sample);

/* Of b's mean over a's. A single run is taken to vary as the other side's runs do. */
double cli_ratio_error(const cli_sample *a, const cli_sample *b);

#endif
