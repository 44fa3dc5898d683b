#include "analysis/statistics.h"

#include <gpuerg_private.h>

#include <math.h>

static double square(double value) {
    return value * value;
}

run_sample sample_of(const energy_row *mean, double runs) {
    const erg_energy *energy = &mean->energy;
    return (run_sample){energy->joules, energy->joules_error,
                        fmin(fmax(energy->joules_shared_error, 0), energy->joules_error),
                        runs > 1 ? mean->joules_deviation : NAN, runs};
}

static double independent_variance(const run_sample *sample) {
    return square(sample->error) - square(sample->shared_error);
}

/* Of the mean. */
static double measuring_error(const run_sample *sample) {
    return sqrt(independent_variance(sample) / sample->runs + square(sample->shared_error));
}

double sample_own_deviation(const run_sample *sample) {
    double variance = square(sample->deviation) -
                      fmax(independent_variance(sample), 0) / square(erg_student_t95(INFINITY));
    return variance < 0 ? 0 : sqrt(variance);
}

/* A few runs can agree by chance, so no error is taken to be below the measuring error. */
double sample_mean_error(const run_sample *sample) {
    return fmax(erg_student_t95(sample->runs - 1) * sample->deviation / sqrt(sample->runs),
                measuring_error(sample));
}

/* Relative to the ratio, from the deviations alone. NaN without any. */
static double error_from_runs(const run_sample *a, const run_sample *b) {
    if (isnan(a->deviation) || isnan(b->deviation)) {
        const run_sample *repeated = isnan(a->deviation) ? b : a;
        return erg_student_t95(repeated->runs - 1) * repeated->deviation / repeated->mean *
               sqrt(1 / a->runs + 1 / b->runs);
    }
    double first = square(a->deviation / a->mean) / a->runs;
    double second = square(b->deviation / b->mean) / b->runs;
    double freedom =
        square(first + second) / (square(first) / (a->runs - 1) + square(second) / (b->runs - 1));
    return erg_student_t95(freedom) * sqrt(first + second);
}

double sample_ratio_error(const run_sample *a, const run_sample *b) {
    double measuring = hypot(measuring_error(a) / a->mean, measuring_error(b) / b->mean);
    return b->mean / a->mean * fmax(measuring, error_from_runs(a, b));
}
