#include "model/statistics.h"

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

double ergi_summary_error(const ergi_summary *summary) {
    if (summary->count < 2)
        return NAN;
    return ergi_student_t95((double)summary->count - 1) * ergi_summary_deviation(summary) /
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
