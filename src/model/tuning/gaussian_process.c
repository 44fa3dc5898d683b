#include "model/tuning/gaussian_process.h"

#include "model/statistics.h"

#include <math.h>

/* The priors are log-normal, with these medians and this deviation of the logarithm. */
static const double usual_noise = 0.02, usual_total_weight = 1, prior_deviation = 1.5;
static const double least_noise = 1e-3, learning_step = 2;

static double usual_weight(const ergi_gp *gp) {
    double varied = 0;
    for (size_t i = 0; i < gp->dimensions; i++)
        varied += gp->spans[i] > 0;
    return usual_total_weight / fmax(varied, 1);
}

void ergi_gp_start(ergi_gp *gp) {
    for (size_t i = 0; i < 2 * gp->dimensions; i++)
        gp->weights[i] = usual_weight(gp);
    gp->noise = usual_noise;
}

static double likeness(const ergi_gp *gp, const uint16_t *a, const uint16_t *b) {
    double distance = 0;
    for (size_t i = 0; i < gp->dimensions; i++)
        if (a[i] != b[i])
            distance += gp->weights[2 * i] +
                        gp->weights[2 * i + 1] * ergi_square(2 * (a[i] - b[i]) / gp->spans[i]);
    return exp(-distance);
}

/* Four sums at once, which the compiler may not arrange by itself. */
static double dot(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t j = 0; j < 4; j++)
            sums[j] += a[i + j] * b[i + j];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Fills `row` with the point's row of the factor, were it to follow the first `count`. Returns the
 * variance that those leave it. */
static double project(const ergi_gp *gp, const uint16_t *point, size_t count, double *row) {
    for (size_t i = 0; i < count; i++)
        row[i] =
            (likeness(gp, point, gp->points[i]) - dot(gp->factor[i], row, i)) / gp->factor[i][i];
    return fmax(0, 1 - dot(row, row, count));
}

static void decompose(ergi_gp *gp, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double *row = gp->factor[i];
        row[i] = sqrt(project(gp, gp->points[i], i, row) + gp->noise + least_noise);
        if (i < gp->known_count)
            gp->whitened[i] = (gp->values[i] - dot(row, gp->whitened, i)) / row[i];
    }
}

static double log_evidence(ergi_gp *gp) {
    decompose(gp, gp->known_count);
    double sum = 0;
    for (size_t i = 0; i < gp->known_count; i++)
        sum -= ergi_square(gp->whitened[i]) / 2 + log(gp->factor[i][i]);
    return sum;
}

static double log_prior(double value, double usual) {
    return -ergi_square(log(value / usual) / prior_deviation) / 2;
}

static void adjust(ergi_gp *gp, double *value, double usual, double *evidence) {
    const double before = *value, steps[] = {1 / learning_step, learning_step};
    for (int i = 0; i < 2; i++) {
        *value = before * steps[i];
        double tried = log_evidence(gp);
        if (tried + log_prior(*value, usual) > *evidence + log_prior(before, usual)) {
            *evidence = tried;
            return;
        }
    }
    *value = before;
}

void ergi_gp_learn(ergi_gp *gp) {
    double evidence = log_evidence(gp);
    /* With two levels, the two weights would do the same. */
    for (size_t i = 0; i < 2 * gp->dimensions; i++)
        if (gp->spans[i / 2] > (i % 2 ? 0 : 1))
            adjust(gp, &gp->weights[i], usual_weight(gp), &evidence);
        else
            gp->weights[i] = 0;
    adjust(gp, &gp->noise, usual_noise, &evidence);
}

void ergi_gp_fit(ergi_gp *gp) {
    decompose(gp, gp->count);
    for (size_t i = gp->known_count; i-- > 0;) {
        double rest = gp->whitened[i];
        for (size_t j = i + 1; j < gp->known_count; j++)
            rest -= gp->factor[j][i] * gp->coefficients[j];
        gp->coefficients[i] = rest / gp->factor[i][i];
    }
}

double ergi_gp_mean(const ergi_gp *gp, const uint16_t *point) {
    double sum = 0;
    for (size_t i = 0; i < gp->known_count; i++)
        sum += gp->coefficients[i] * likeness(gp, point, gp->points[i]);
    return sum;
}

double ergi_gp_deviation(const ergi_gp *gp, const uint16_t *point) {
    double row[ERGI_GP_MOST_POINTS];
    return sqrt(project(gp, point, gp->count, row));
}
