#include "model/statistics.h"

#include "base/array.h"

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

static double student_t95(size_t freedom) {
    static const double exact[] = {12.706, 4.303, 3.182, 2.776};
    if (freedom <= ERGI_COUNT_OF(exact))
        return exact[freedom - 1];
    /* The Cornish-Fisher expansion, good to 0.1% from here on. */
    double inverse = 1 / (double)freedom;
    return ERGI_Z95 + inverse * (2.372 + inverse * (2.823 + inverse * 2.556));
}

double ergi_summary_error(const ergi_summary *summary) {
    if (summary->count < 2)
        return NAN;
    return student_t95(summary->count - 1) * ergi_summary_deviation(summary) /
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
