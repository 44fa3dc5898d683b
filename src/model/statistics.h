#ifndef ERGI_MODEL_STATISTICS_H
#define ERGI_MODEL_STATISTICS_H

#include <stddef.h>

/* Standard deviations in the half-width of a 95% interval. */
#define ERGI_Z95 1.96

/* A running summary of values. Starts as {0}. */
typedef struct {
    size_t count;
    double mean;
    double squares; /* about the mean */
    double min;
    double max;
} ergi_summary;

void ergi_summary_add(ergi_summary *summary, double value);

/* NaN for fewer than two values, as is the next. */
double ergi_summary_deviation(const ergi_summary *summary);

/* Half-width of the 95% interval of the mean, by Student's t. */
double ergi_summary_error(const ergi_summary *summary);

/* Sorts the values. NaN for none. */
double ergi_median(double *values, size_t count);

static inline double ergi_square(double value) {
    return value * value;
}

#endif
