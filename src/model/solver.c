#include "model/solver.h"

#include "model/statistics.h"

#include <math.h>
#include <string.h>

enum { MOST_PIVOTS = 12 };

static double precision_of(const ergi_solver *solver, size_t column) {
    return 1 / ergi_square(solver->priors[column].deviation);
}

static double curvature_at(const ergi_solver *solver, size_t r, size_t c) {
    size_t at = r * solver->order + c;
    return solver->information[at] + solver->jitter[at] + (r == c ? precision_of(solver, r) : 0);
}

/* Of the curvature among the columns that are not pinned. */
static bool invert_curvature(const ergi_solver *solver, const bool *is_pinned, double *inverse) {
    size_t order = solver->order;
    for (size_t r = 0; r < order; r++)
        for (size_t c = 0; c < order; c++)
            inverse[r * order + c] =
                is_pinned[r] || is_pinned[c] ? r == c : curvature_at(solver, r, c);
    return ergi_matrix_invert(inverse, order);
}

/* Downhill on the whole loss, at `point`. */
static void find_descent(const ergi_solver *solver, const double *centre, const double *point,
                         double *descent) {
    for (size_t r = 0; r < solver->order; r++) {
        descent[r] =
            solver->pull[r] - precision_of(solver, r) * (point[r] - solver->priors[r].mean);
        for (size_t c = 0, at = r * solver->order; c < solver->order; c++, at++)
            descent[r] -=
                solver->information[at] * point[c] + solver->jitter[at] * (point[c] - centre[c]);
    }
}

/* Pins what has left its bounds, and frees what pulls back inside. Returns whether any changed. */
static bool pivot(const ergi_solver *solver, const double *descent, double *point,
                  bool *is_pinned) {
    bool has_changed = false;
    for (size_t c = 0; c < solver->order; c++) {
        const ergi_prior *prior = &solver->priors[c];
        bool was_pinned = is_pinned[c];
        is_pinned[c] = was_pinned ? (point[c] == prior->lowest) == (descent[c] < 0)
                                  : point[c] < prior->lowest || point[c] > prior->highest;
        point[c] = fmin(fmax(point[c], prior->lowest), prior->highest);
        has_changed |= is_pinned[c] != was_pinned;
    }
    return has_changed;
}

/* Block pivoting, from `centre`. The result is within the bounds even if that does not settle. */
static void minimise(const ergi_solver *solver, const double *centre, double *point) {
    size_t order = solver->order;
    const double *inverse = solver->inverse;
    ergi_matrix pinned_inverse;
    bool is_pinned[ERGI_MAX_ORDER] = {false};
    ergi_vector descent;
    memcpy(point, centre, sizeof(ergi_vector));
    for (int round = 0; round < MOST_PIVOTS; round++) {
        find_descent(solver, centre, point, descent);
        for (size_t r = 0; r < order; r++)
            for (size_t c = 0; c < order && !is_pinned[r]; c++)
                point[r] += inverse[r * order + c] * descent[c];
        find_descent(solver, centre, point, descent);
        if (!pivot(solver, descent, point, is_pinned) ||
            !invert_curvature(solver, is_pinned, pinned_inverse))
            break;
        inverse = pinned_inverse;
    }
}

void ergi_solver_solve(ergi_solver *solver) {
    const bool none_pinned[ERGI_MAX_ORDER] = {false};
    /* Only absurd readings fail here: learn nothing from them. */
    if (!invert_curvature(solver, none_pinned, solver->inverse))
        memset(solver->inverse, 0, sizeof solver->inverse);
    ergi_vector centre = {0};
    ergi_vector first;
    for (size_t c = 0; c < solver->order; c++)
        centre[c] = solver->priors[c].mean;
    minimise(solver, centre, first);
    minimise(solver, first, solver->values);
}

bool ergi_solver_profile(const ergi_solver *solver, const double *shared, double *information,
                         double *pull) {
    size_t order = solver->order;
    ergi_matrix inverse;
    memcpy(inverse, solver->information, order * order * sizeof *inverse);
    for (size_t c = 0; c < order; c++)
        inverse[c * order + c] += precision_of(solver, c);
    if (!ergi_matrix_invert(inverse, order))
        return false;
    ergi_vector descent;
    find_descent(solver, solver->values, solver->values, descent);
    for (size_t c = 0; c < order; c++) {
        double follows = ergi_dot(&inverse[c * order], shared, order);
        *information -= follows * shared[c];
        *pull -= follows * descent[c];
    }
    return *information > 0;
}

void ergi_solver_find_covariance(const ergi_solver *solver, double excess, double *covariance,
                                 double *noise) {
    size_t order = solver->order;
    const double *inverse = solver->inverse;
    ergi_matrix gain;
    ergi_matrix resolution;
    /* The two solutions together apply inverse + inverse x jitter x inverse to the pull. */
    ergi_matrix_multiply(resolution, inverse, solver->jitter, order);
    ergi_matrix_multiply(gain, resolution, inverse, order);
    for (size_t i = 0; i < order * order; i++)
        gain[i] += inverse[i];
    ergi_matrix_multiply(resolution, gain, solver->information, order);
    ergi_matrix_multiply(noise, resolution, gain, order);

    /* The prior fills in 1 - R of a direction. Where that is much, the R that the readings give may
     * rest on a pattern that is misplaced in time, and so have the wrong sign: (1 - R)(1 + 2R). */
    ergi_matrix unresolved;
    for (size_t r = 0; r < order; r++)
        for (size_t c = 0; c < order; c++)
            gain[c * order + r] = resolution[r * order + c];
    ergi_matrix_multiply(unresolved, resolution, gain, order);
    for (size_t r = 0, at = 0; r < order; r++)
        for (size_t c = 0; c < order; c++, at++)
            unresolved[at] = ((r == c) + resolution[at] - 2 * unresolved[at]) *
                             fmax(solver->priors[c].deviation, solver->tails[c]);
    ergi_matrix_multiply(gain, unresolved, unresolved, order);
    for (size_t i = 0; i < order * order; i++) {
        noise[i] *= excess;
        covariance[i] = noise[i] + gain[i];
    }
}
