#include "model/attribution/solver.h"

#include "model/matrix.h"
#include "model/statistics.h"

#include <string.h>

enum { MOST_PIVOTS = 12 };

static double precision_of(const ergi_solver *solver, size_t column) {
    return 1 / ergi_square(solver->priors[column].deviation);
}

static double curvature_at(const ergi_solver *solver, size_t r, size_t c) {
    size_t at = r * solver->equations.order + c;
    return solver->equations.information[at] + solver->equations.jitter[at] +
           (r == c ? precision_of(solver, r) : 0);
}

/* Of the curvature among the columns that are not pinned. */
static bool invert_curvature(const ergi_solver *solver, const bool *is_pinned, double *inverse) {
    size_t order = solver->equations.order;
    for (size_t r = 0; r < order; r++)
        for (size_t c = 0; c < order; c++)
            inverse[r * order + c] =
                is_pinned[r] || is_pinned[c] ? r == c : curvature_at(solver, r, c);
    return ergi_matrix_invert(inverse, order);
}

/* Downhill on the whole loss, at `point`. */
static void find_descent(const ergi_solver *solver, const double *centre, const double *point,
                         double *descent) {
    const ergi_equations *equations = &solver->equations;
    for (size_t r = 0; r < equations->order; r++) {
        descent[r] =
            equations->gradient[r] - precision_of(solver, r) * (point[r] - solver->priors[r].mean);
        for (size_t c = 0, at = r * equations->order; c < equations->order; c++, at++)
            descent[r] -= equations->information[at] * (point[c] - solver->values[c]) +
                          equations->jitter[at] * (point[c] - centre[c]);
    }
}

/* Pins what has left its bounds, and frees what pulls back inside. Returns whether any changed. */
static bool pivot(const ergi_solver *solver, const double *descent, double *point,
                  bool *is_pinned) {
    bool has_changed = false;
    for (size_t c = 0; c < solver->equations.order; c++) {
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
static void minimise(ergi_solver *solver, const double *centre, double *point) {
    size_t order = solver->equations.order;
    double *inverse = solver->scratch[0];
    bool is_pinned[ERGI_MAX_COLUMNS] = {false};
    ergi_vector descent;
    memcpy(point, centre, sizeof(ergi_vector));
    for (int round = 0; round < MOST_PIVOTS && invert_curvature(solver, is_pinned, inverse);
         round++) {
        find_descent(solver, centre, point, descent);
        for (size_t r = 0; r < order; r++)
            for (size_t c = 0; c < order && !is_pinned[r]; c++)
                point[r] += inverse[r * order + c] * descent[c];
        find_descent(solver, centre, point, descent);
        if (!pivot(solver, descent, point, is_pinned))
            break;
    }
}

void ergi_solver_step(ergi_solver *solver) {
    ergi_vector centre = {0};
    ergi_vector first;
    for (size_t c = 0; c < solver->equations.order; c++)
        centre[c] = solver->priors[c].mean;
    minimise(solver, centre, first);
    minimise(solver, first, centre);
    memcpy(solver->values, centre, sizeof centre);
}

/* product = left x transposed right */
static void multiply(double *restrict product, const double *left, const double *right,
                     size_t order) {
    for (size_t r = 0; r < order; r++) {
        for (size_t c = 0; c < order; c++) {
            double sum = 0;
            for (size_t k = 0; k < order; k++)
                sum += left[r * order + k] * right[c * order + k];
            product[r * order + c] = sum;
        }
    }
}

void ergi_solver_find_covariance(ergi_solver *solver) {
    size_t order = solver->equations.order;
    double *inverse = solver->scratch[0];
    double *gain = solver->scratch[1];
    double *resolution = solver->scratch[2];
    const bool none_pinned[ERGI_MAX_COLUMNS] = {false};
    if (!invert_curvature(solver, none_pinned, inverse))
        memset(inverse, 0, sizeof(ergi_matrix));
    /* The two solutions together apply inverse + inverse x jitter x inverse to the gradient. */
    multiply(resolution, inverse, solver->equations.jitter, order);
    multiply(gain, resolution, inverse, order);
    for (size_t i = 0; i < order * order; i++)
        gain[i] += inverse[i];
    multiply(resolution, gain, solver->equations.information, order);
    multiply(solver->covariance, resolution, gain, order);

    /* The prior fills in 1 - R of a direction. Where that is much, the R that the readings give may
     * rest on a pattern that is misplaced in time, and so have the wrong sign: (1 - R)(1 + 2R). */
    double *unresolved = inverse;
    for (size_t r = 0; r < order; r++)
        for (size_t c = 0; c < order; c++)
            gain[c * order + r] = resolution[r * order + c];
    multiply(unresolved, resolution, gain, order);
    for (size_t r = 0, at = 0; r < order; r++)
        for (size_t c = 0; c < order; c++, at++)
            unresolved[at] =
                ((r == c) + resolution[at] - 2 * unresolved[at]) * solver->priors[c].deviation;
    multiply(gain, unresolved, unresolved, order);
    for (size_t i = 0; i < order * order; i++)
        solver->covariance[i] += gain[i];
}
