#include "model/statistics.h"

#include <gpuerg/energy.h>
#include <gpuerg_private.h>
#include <math.h>
#include <stdlib.h>

void ergi_summary_add(ergi_summary *summary, double value) {
    double step = value - summary->mean;
    summary->min = summary->count ? fmin(summary->min, value) : value;
    summary->max = summary->count ? fmax(summary->max, value) : value;
    summary->count++;
    summary->mean += step / (double)summary->count;
    summary->squares += step * (value - summary->mean);
}

double ergi_summary_deviation(const ergi_summary *summary) {
    return summary->count < 2 ? NAN : sqrt(summary->squares / (double)(summary->count - 1));
}

/* The Cornish-Fisher expansion to its fourth term, and two more that make it exact at 1 and 2. */
double erg_student_t95(double freedom) {
    double x = freedom > 1 ? 1 / freedom : 1;
    return ERGI_Z95 +
           x * (2.372 + x * (2.823 + x * (2.556 + x * (1.590 + x * (0.667 + x * 0.738)))));
}

double ergi_summary_error(const ergi_summary *summary) {
    if (summary->count < 2)
        return NAN;
    return erg_student_t95((double)summary->count - 1) * ergi_summary_deviation(summary) /
           sqrt((double)summary->count);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double ergi_median(double *values, size_t count) {
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
