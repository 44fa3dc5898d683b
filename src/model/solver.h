/* Solves normal equations with priors and within bounds, and says how well that can be known.
 *
 * The jitter enters as a penalty on moving from the prior, so a pattern that is too quick to be
 * placed in time moves nothing. A second solution, with the penalty centred on the first, takes
 * back nearly all of the bias that this gives to the slower patterns. */
#ifndef ERGI_MODEL_SOLVER_H
#define ERGI_MODEL_SOLVER_H

#include "model/matrix.h"

typedef struct {
    double mean;
    double deviation;
    double lowest;
    double highest;
} ergi_prior;

typedef struct {
    size_t order;
    ergi_matrix information;
    /* What the equations would get wrong, were each a little early or late. It outweighs the
     * information wherever that comes from a pattern too quick to be placed in time. */
    ergi_matrix jitter;
    ergi_vector pull; /* the right-hand side */
    ergi_prior priors[ERGI_MAX_ORDER];
    ergi_vector
        tails; /* a few powers lie far off, so the errors take this deviation if it is larger */
    /* Results: */
    ergi_vector values;
    ergi_matrix inverse; /* of the information, the jitter and the priors' precision together */
} ergi_solver;

void ergi_solver_solve(ergi_solver *solver);

/* For a further unknown, which has `shared` information with the columns: takes from its own
 * information and pull, at the solution, what they could explain as well. False if none is left. */
bool ergi_solver_profile(const ergi_solver *solver, const double *shared, double *information,
                         double *pull);

/* Of the solution: it counts the `noise`, `excess` times the variance that the equations give it,
 * and all that the solution takes from the prior. */
void ergi_solver_find_covariance(const ergi_solver *solver, double excess, double *covariance,
                                 double *noise);

#endif
