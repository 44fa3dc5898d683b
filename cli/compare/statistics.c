#include "compare/statistics.h"

#include <math.h>

#define Z95 1.96

/* Student's t for 95%, within 1%. Welch's degrees of freedom need not be whole. */
static double coverage_factor(double freedom) {
    double x = 1 / fmax(freedom, 1);
    return Z95 + x * (2.372 + x * (2.823 + x * (2.556 + x * (1.590 + x * 1.405))));
}

static double square(double value) {
    return value * value;
}

double cli_own_deviation(const cli_sample *sample) {
    double variance = square(sample->deviation) - square(fmax(sample->error, 0) / Z95);
    return variance < 0 ? 0 : sqrt(variance);
}

/* A few runs can agree by chance, so no error is taken to be below the measuring error. */
double cli_mean_error(const cli_sample *sample) {
    return fmax(coverage_factor(sample->runs - 1) * sample->deviation, sample->error) /
           sqrt(sample->runs);
}

/* Relative to the ratio, from the deviations alone. NaN without any. */
static double error_from_runs(const cli_sample *a, const cli_sample *b) {
    if (isnan(a->deviation) || isnan(b->deviation)) {
        const cli_sample *repeated = isnan(a->deviation) ? b : a;
        return coverage_factor(repeated->runs - 1) * repeated->deviation / repeated->mean *
               sqrt(1 / a->runs + 1 / b->runs);
    }
    double first = square(a->deviation / a->mean) / a->runs;
    double second = square(b->deviation / b->mean) / b->runs;
    double freedom =
        square(first + second) / (square(first) / (a->runs - 1) + square(second) / (b->runs - 1));
    return coverage_factor(freedom) * sqrt(first + second);
}

double cli_ratio_error(const cli_sample *a, const cli_sample *b) {
    double measuring =
        sqrt(square(a->error / a->mean) / a->runs + square(b->error / b->mean) / b->runs);
    return b->mean / a->mean * fmax(measuring, error_from_runs(a, b));
}
