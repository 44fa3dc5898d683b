/* Solves the normal equations within bounds, and says how well that can be known.
 *
 * The jitter enters as a penalty on moving from the prior, so a pattern that is too quick to be
 * placed in time moves nothing. A second solution, with the penalty centred on the first, takes
 * back nearly all of the bias that this gives to the slower patterns. */
#ifndef ERGI_MODEL_ATTRIBUTION_SOLVER_H
#define ERGI_MODEL_ATTRIBUTION_SOLVER_H

#include "model/attribution/equations.h"

typedef struct {
    double mean;
    double deviation;
    double lowest;
    double highest;
} ergi_prior;

typedef struct {
    ergi_equations equations;
    ergi_prior priors[ERGI_MAX_COLUMNS];
    ergi_vector values;
    ergi_matrix covariance;
    ergi_matrix scratch[3];
} ergi_solver;

/* Replaces the values, at which the equations were gathered, by better ones. */
void ergi_solver_step(ergi_solver *solver);

/* Counts the noise, and all that the solution takes from the prior. */
void ergi_solver_find_covariance(ergi_solver *solver);

#endif
