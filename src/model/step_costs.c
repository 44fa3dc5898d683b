#include "model/step_costs.h"

#include "model/solver.h"
#include "model/statistics.h"

#include <gpuerg_private.h>

#include <math.h>

/* Until the residuals say otherwise, a round differs from its cost by this part. */
static const double expected_misfit = 0.05;
static const double prior_freedom = 2;

typedef struct {
    const ergi_cost_row *rows;
    size_t count;
    /* Each cost is solved for as a part of the most that it can be; 0 if no round had it. */
    double ceilings[ERGI_COSTS];
    double variances[ERGI_FITTED_ROUNDS];
    double weights[ERGI_FITTED_ROUNDS]; /* 1, or less for an outlier */
    double scores[ERGI_FITTED_ROUNDS];  /* residuals, in expected deviations */
    double freedom;
    double excess; /* of the residuals' variance over that expected */
    ergi_solver solver;
} cost_fit;

void ergi_cost_history_add(ergi_cost_history *history, const ergi_cost_row *row) {
    history->rows[history->added++ % ERGI_FITTED_ROUNDS] = *row;
}

static void set_up(cost_fit *fit) {
    double joules = 0, seconds = 0;
    for (const ergi_cost_row *row = fit->rows; row < fit->rows + fit->count; row++) {
        joules += row->joules;
        seconds += row->seconds;
    }
    for (size_t i = 0; i < fit->count; i++) {
        const ergi_cost_row *row = &fit->rows[i];
        fit->weights[i] = 1;
        fit->variances[i] =
            ergi_square(expected_misfit * joules / seconds) * row->seconds * ERGI_ROUND_SECONDS +
            ergi_square(row->joules_error / ERGI_Z95);
    }
    fit->solver.order = ERGI_COSTS;
    fit->freedom = (double)fit->count;
    for (size_t c = 0; c < ERGI_COSTS; c++) {
        double least = INFINITY;
        for (const ergi_cost_row *row = fit->rows; row < fit->rows + fit->count; row++)
            if (row->counts[c] > 0)
                least = fmin(least, (row->joules + row->joules_error) / row->counts[c]);
        fit->ceilings[c] = isinf(least) ? 0 : least;
        fit->freedom -= isinf(least) ? 0 : 1;
        /* Pairs cost little unless the rounds show it. Any one cost may yet be nearly all. */
        double mean = c < ERG_COST_PREFILL_PAIR ? 0.25 : 0;
        fit->solver.priors[c] = (ergi_prior){mean, 0.5, 0, INFINITY};
    }
    fit->freedom = fmax(fit->freedom, 0) + prior_freedom;
}

static void scale_counts(const cost_fit *fit, size_t i, double *scaled) {
    for (size_t c = 0; c < ERGI_COSTS; c++)
        scaled[c] = fit->rows[i].counts[c] * fit->ceilings[c];
}

static void solve(cost_fit *fit) {
    ergi_solver *solver = &fit->solver;
    double scaled[ERGI_COSTS];
    for (size_t i = 0; i < (size_t)ERGI_COSTS * ERGI_COSTS; i++)
        solver->information[i] = solver->pull[i % ERGI_COSTS] = 0;
    for (size_t i = 0; i < fit->count; i++) {
        double weight = fit->weights[i] / (fit->variances[i] * fit->excess);
        scale_counts(fit, i, scaled);
        ergi_matrix_add_square(solver->information, scaled, weight, ERGI_COSTS);
        for (size_t c = 0; c < ERGI_COSTS; c++)
            solver->pull[c] += weight * scaled[c] * fit->rows[i].joules;
    }
    ergi_solver_solve(solver);
    for (size_t i = 0; i < fit->count; i++) {
        scale_counts(fit, i, scaled);
        fit->scores[i] = (fit->rows[i].joules - ergi_dot(scaled, solver->values, ERGI_COSTS)) /
                         sqrt(fit->variances[i]);
    }
}

/* A round that stalled, to compile or to capture a graph, says little of what steps cost. */
static void weigh(cost_fit *fit) {
    const double deviations_per_median = 1.48, outlying_deviations = 4;
    double sizes[ERGI_FITTED_ROUNDS];
    for (size_t i = 0; i < fit->count; i++)
        sizes[i] = fabs(fit->scores[i]);
    double limit =
        outlying_deviations * fmax(1, deviations_per_median * ergi_median(sizes, fit->count));
    double squares = prior_freedom;
    for (size_t i = 0; i < fit->count; i++) {
        fit->weights[i] = ergi_square(limit / fmax(limit, fabs(fit->scores[i])));
        squares += fit->weights[i] * ergi_square(fit->scores[i]);
    }
    fit->excess = squares / fit->freedom;
}

/* Heat, clocks and the model's own faults last for many rounds, which then count as fewer. */
static double rounds_per_independent_one(const cost_fit *fit) {
    double products = 0, squares = 0, last = 0;
    for (size_t i = 0; i < fit->count; i++) {
        double score = sqrt(fit->weights[i]) * fit->scores[i];
        products += score * last;
        squares += score * score;
        last = score;
    }
    double correlation = products > 0 ? products / squares : 0;
    return fmin((1 + correlation) / (1 - correlation), (double)fit->count);
}

ergi_step_costs ergi_step_costs_fit(const ergi_cost_history *history) {
    enum { REWEIGHINGS = 4 };
    ergi_step_costs costs = {0};
    size_t count = history->added < ERGI_FITTED_ROUNDS ? history->added : ERGI_FITTED_ROUNDS;
    if (count == 0)
        return costs;
    cost_fit fit = {.rows = history->rows, .count = count, .excess = 1};
    set_up(&fit);
    solve(&fit);
    for (int i = 0; i < REWEIGHINGS; i++) {
        weigh(&fit);
        solve(&fit);
    }

    double t = erg_student_t95(fit.freedom);
    ergi_matrix root, noise;
    ergi_solver_find_covariance(
        &fit.solver, rounds_per_independent_one(&fit) * ergi_square(t / ERGI_Z95), root, noise);
    /* The symmetric root keeps each source with its own cost from fit to fit. */
    ergi_matrix_root(root, ERGI_COSTS);
    for (size_t c = 0; c < ERGI_COSTS; c++) {
        costs.is_known[c] = fit.ceilings[c] > 0;
        costs.joules[c] = fit.solver.values[c] * fit.ceilings[c];
        for (size_t source = 0; source < ERGI_COSTS; source++)
            costs.errors[c][source] = ERGI_Z95 * root[c * ERGI_COSTS + source] * fit.ceilings[c];
    }
    double squared_signal = 0;
    for (size_t i = 0; i < count; i++) {
        double weighted = fit.weights[i] * fit.rows[i].joules / fit.variances[i];
        squared_signal += weighted * fit.rows[i].joules;
        costs.scale_error += weighted * fit.rows[i].shared_error;
    }
    costs.scale_error /= squared_signal;
    costs.misfit = t * sqrt(fit.excess * (double)count / squared_signal);
    return costs;
}

double ergi_step_cost_error(const ergi_step_costs *costs, erg_cost_kind kind) {
    return sqrt(ergi_dot(costs->errors[kind], costs->errors[kind], ERGI_COSTS) +
                ergi_square(costs->scale_error * costs->joules[kind]));
}
