/* Regression over the levels of parameters, with a prior mean of 0 and a prior variance of 1. */
#ifndef ERGI_MODEL_TUNING_GAUSSIAN_PROCESS_H
#define ERGI_MODEL_TUNING_GAUSSIAN_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ERGI_GP_MOST_POINTS = 256, ERGI_GP_MOST_DIMENSIONS = 64 };

/* Two points are alike by exp(-d), where each dimension adds to d one weight if they differ in it
 * at all, and another for the square of the distance. So a parameter may act as a choice among
 * unlike things, as a quantity, or not at all: the weights are learnt. */
typedef struct {
    size_t dimensions;
    double spans[ERGI_GP_MOST_DIMENSIONS]; /* the highest level */
    double weights[2 * ERGI_GP_MOST_DIMENSIONS];
    double noise;

    /* Points after the known ones await their values, and only narrow the deviation. */
    size_t count, known_count;
    const uint16_t *points[ERGI_GP_MOST_POINTS];
    double values[ERGI_GP_MOST_POINTS];

    double factor[ERGI_GP_MOST_POINTS][ERGI_GP_MOST_POINTS]; /* Cholesky's, of the covariance */
    double whitened[ERGI_GP_MOST_POINTS];
    double coefficients[ERGI_GP_MOST_POINTS];
} ergi_gp;

/* Sets the weights to their prior. The dimensions and their spans must be there. */
void ergi_gp_start(ergi_gp *gp);

/* Moves each weight by up to a step towards the largest posterior density. Fit afterwards. */
void ergi_gp_learn(ergi_gp *gp);
void ergi_gp_fit(ergi_gp *gp);

/* Both after a fit. The first is much the quicker. */
double ergi_gp_mean(const ergi_gp *gp, const uint16_t *point);
double ergi_gp_deviation(const ergi_gp *gp, const uint16_t *point);

#endif
