#include "model/regression.h"

#include "model/statistics.h"

#include <math.h>
#include <string.h>

/* Priors, as parts of the range from the lowest power to the highest. With the first, 95% of the
 * difference between two columns spans that range; work that is alone needs only the second. */
static const double power_prior = 1 / 2.5;
static const double lone_power_prior = 1 / 3.0;
/* Many free powers together follow every fault of the sensor's model, so beyond this many, sized
 * kernels share the freedom. A full fit then has 0.15, as two thirds of an H100's replays do. */
static const double most_free_kernels = 4;
static const double deviation_prior = 0.15;
/* How well a sensor's delay and lag are known beforehand, as standard deviations. */
static const double timing_priors[ERGI_TIMINGS] = {0.002, 0.001};
/* The scatter of the H100's samples about their fitted response, as a time. It is 0.6 ms, of which
 * the edges' own variance holds 0.25 ms in quadrature. */
static const double sample_jitter = 0.00055;
/* Of the angle between two patterns in time. Below it, one can hide a quarter of the other's miss
 * at most. */
static const double most_cosine_apart = 0.5;

enum { ROUNDS = 8 };

typedef struct {
    ergi_regression *fit;
    ergi_solver *solver;
    const ergi_column *columns;
    ergi_row *rows;
    size_t row_count;
    double range;
    double contrast_variance; /* from how power varies within a segment */
    double timings[ERGI_TIMINGS];
    double timing_deviations[ERGI_TIMINGS];
    double miss; /* by how much of themselves the expected powers miss the readings */
} problem;

static ergi_term_kind kind_of(const problem *p, size_t column) {
    return p->columns[column].expected.kind;
}

/* Of the row's energy, at the powers so far. */
static double slope_of(const problem *p, const ergi_row *row, int timing) {
    return row->known_slopes[timing] +
           ergi_dot(row->slopes[timing], p->solver->values, p->solver->order);
}

static void gather_equations(const problem *p) {
    ergi_solver *solver = p->solver;
    size_t order = solver->order;
    memset(solver->information, 0, order * order * sizeof(double));
    memset(solver->jitter, 0, order * order * sizeof(double));
    memset(solver->pull, 0, sizeof solver->pull);
    ergi_vector variances;
    for (size_t c = 0; c < order; c++)
        variances[c] = ergi_square(p->fit->deviation[c]);
    for (size_t k = 0; k < p->row_count; k++) {
        ergi_row *row = &p->rows[k];
        if (row->kind == ERGI_ROW_UNUSED)
            continue;
        row->variance = row->fixed_variance + ergi_dot(variances, row->squares, order);
        if (row->kind != ERGI_ROW_CELL)
            row->variance += ergi_square(sample_jitter * slope_of(p, row, ERGI_DELAY));
        if (row->kind == ERGI_ROW_CONTRAST)
            row->variance += p->contrast_variance;
        double misplaced = row->kind == ERGI_ROW_CELL
                               ? timing_priors[ERGI_DELAY]
                               : fmax(p->timing_deviations[ERGI_DELAY], sample_jitter);
        ergi_matrix_add_square(solver->information, row->seconds, 1 / row->variance, order);
        ergi_matrix_add_square(solver->jitter, row->slopes[ERGI_DELAY],
                               ergi_square(misplaced) / row->variance, order);
        ergi_matrix_add_square(solver->jitter, row->curvatures,
                               ergi_square(ergi_square(misplaced) / 2) / row->variance, order);
        for (size_t c = 0; c < order; c++) {
            if (row->seconds[c] == 0)
                continue;
            solver->pull[c] += row->seconds[c] * row->joules / row->variance;
            /* A misplaced edge changes the mix of a cell, but not its mean power. */
            solver->jitter[c * order + c] +=
                ergi_square(fmin(M_SQRT2 * row->time_error, row->seconds[c] / 4)) / row->variance;
        }
    }
}

/* How many times `step` the readings add to `watts`, if it is expected to be 0 ± `deviation`. */
static double fit_along(const ergi_solver *solver, const double *watts, const double *step,
                        double deviation) {
    size_t order = solver->order;
    double sum = 0;
    for (size_t c = 0; c < order; c++)
        sum +=
            step[c] * (solver->pull[c] - ergi_dot(&solver->information[c * order], watts, order));
    return sum /
           (ergi_matrix_quadratic(solver->information, step, order) + 1 / ergi_square(deviation));
}

/* Whether the column's pattern in time is unlike that of the `others` together, which have this
 * much `information`. */
static bool ran_apart(const ergi_solver *solver, size_t column, const double *others,
                      double information) {
    size_t order = solver->order;
    const double *own = &solver->information[column * order];
    return ergi_square(ergi_dot(own, others, order) / most_cosine_apart) <=
           own[column] * information;
}

static bool may_draw_anything(const problem *p, size_t column) {
    return kind_of(p, column) == ERGI_TERM_WORK || kind_of(p, column) == ERGI_TERM_EXPECTED;
}

/* A bit for each gap that the readings tell from the work, such as a program's start-up. */
static uint32_t find_gaps_apart(const problem *p) {
    ergi_vector is_work = {0};
    uint32_t apart = 0;
    for (size_t c = 0; c < p->solver->order; c++)
        is_work[c] = may_draw_anything(p, c) && !p->columns[c].is_gap;
    double work = ergi_matrix_quadratic(p->solver->information, is_work, p->solver->order);
    for (size_t c = 0; c < p->solver->order; c++)
        if (may_draw_anything(p, c) && !is_work[c] && ran_apart(p->solver, c, is_work, work))
            apart |= UINT32_C(1) << c;
    return apart;
}

/* The one power for all work that explains the cells best, where the columns `left_out` keep their
 * own. Work too short to show keeps the range's middle. */
static double time_share_watts(const problem *p, uint32_t left_out) {
    double middle = p->fit->lowest_watts + p->range / 2;
    ergi_vector watts = {0};
    ergi_vector is_work = {0};
    for (size_t c = 0; c < p->solver->order; c++) {
        bool is_left_out = left_out >> c & 1;
        is_work[c] = may_draw_anything(p, c) && !is_left_out;
        watts[c] = is_work[c]    ? middle
                   : is_left_out ? p->solver->values[c]
                                 : p->columns[c].expected.watts;
    }
    double share = middle + fit_along(p->solver, watts, is_work, power_prior * p->range);
    return fmin(fmax(share, p->fit->lowest_watts), p->fit->highest_watts);
}

static bool is_sized(const problem *p, size_t column) {
    return kind_of(p, column) == ERGI_TERM_WORK && p->columns[column].expected.is_modelled;
}

static void set_priors(const problem *p) {
    double lowest = p->fit->lowest_watts;
    double most = ERGI_MOST_OVERSHOOT * p->range;
    uint32_t gaps_apart = find_gaps_apart(p);
    double overall_watts = time_share_watts(p, 0);
    double work_watts = gaps_apart ? time_share_watts(p, gaps_apart) : overall_watts;
    size_t works = 0, sized = 0, known = 0;
    for (size_t c = 0; c < p->solver->order; c++) {
        works += kind_of(p, c) != ERGI_TERM_IDLE;
        sized += is_sized(p, c);
        known += kind_of(p, c) == ERGI_TERM_EXPECTED;
    }
    for (size_t c = 0; c < p->solver->order; c++) {
        double share = gaps_apart >> c & 1 ? overall_watts : work_watts;
        double farthest = fmax(p->fit->highest_watts - share, share - lowest);
        double broad =
            fmax((works > 1 ? power_prior : lone_power_prior) * p->range, farthest / ERGI_Z95);
        ergi_expectation expected = p->columns[c].expected;
        /* Idle power falls as the chip cools, so the level last seen is no sharp bound. */
        ergi_prior prior = {share, broad, 0.9 * lowest, lowest + most};
        if (expected.kind == ERGI_TERM_WORK) {
            prior.mean = fmin(fmax(share + expected.watts, lowest), prior.highest);
            /* Beside known powers, what the readings leave over belongs to the others. */
            if (is_sized(p, c) && known == 0)
                prior.deviation *= sqrt(fmin(most_free_kernels / (double)sized, 1));
        } else if (expected.kind == ERGI_TERM_EXTRA) {
            prior = (ergi_prior){(share - lowest) / 2, broad, 0, most};
        } else {
            /* Expectations that miss the readings together are each at least that uncertain. */
            double miss = expected.kind == ERGI_TERM_EXPECTED ? p->miss : 0;
            double watts = expected.watts;
            if (expected.is_modelled)
                watts += miss * (watts - lowest);
            prior.mean = fmin(fmax(watts, prior.lowest), prior.highest);
            prior.deviation = hypot(expected.deviation, miss * (prior.mean - lowest));
        }
        p->solver->priors[c] = prior;
        p->solver->tails[c] = is_sized(p, c) ? broad : 0;
    }
}

static void find_miss(problem *p) {
    const ergi_solver *solver = p->solver;
    size_t order = solver->order;
    ergi_vector is_expected = {0};
    ergi_vector above_idle = {0};
    for (size_t c = 0; c < order; c++)
        is_expected[c] = kind_of(p, c) == ERGI_TERM_EXPECTED;
    double expected = ergi_matrix_quadratic(solver->information, is_expected, order);
    for (size_t c = 0; c < order; c++) {
        bool is_apart = !is_expected[c] && ran_apart(solver, c, is_expected, expected);
        ergi_expectation own = p->columns[c].expected;
        double prior = is_expected[c] && own.is_modelled ? own.watts : solver->priors[c].mean;
        p->fit->unbent_watts[c] = is_apart ? solver->values[c] : prior;
        if (!is_apart && may_draw_anything(p, c))
            above_idle[c] = prior - p->fit->lowest_watts;
    }
    p->miss = fit_along(solver, p->fit->unbent_watts, above_idle, 0.5);
}

static double usual_deviation(const problem *p, size_t column) {
    return kind_of(p, column) == ERGI_TERM_IDLE ? p->columns[column].expected.deviation
                                                : deviation_prior * p->range;
}

/* One step of restricted maximum likelihood: each column takes its share of each row's residual,
 * and of the freedom that fitting the powers left in that row. Returns how much larger the
 * residuals are than the deviations explain. */
static double learn_deviations(const problem *p) {
    double *deviation = p->fit->deviation;
    size_t order = p->solver->order;
    ergi_vector squares = {0};
    ergi_vector freedom = {0};
    double all_squares = 1;
    double all_freedom = 1;
    for (size_t k = 0; k < p->row_count; k++) {
        const ergi_row *row = &p->rows[k];
        if (row->kind != ERGI_ROW_CELL && row->kind != ERGI_ROW_MEAN)
            continue;
        double fitted = ergi_matrix_quadratic(p->solver->inverse, row->seconds, order);
        for (size_t c = 0; c < order; c++) {
            if (row->squares[c] == 0)
                continue;
            double share = ergi_square(deviation[c]) * row->squares[c] / row->variance;
            double square = share * ergi_square(row->residual) / row->variance;
            double left = share * fmax(0, 1 - fitted / row->variance);
            squares[c] += square;
            freedom[c] += left;
            all_squares += square;
            all_freedom += left;
        }
    }
    for (size_t c = 0; c < order; c++) {
        /* Work varies by a watt or by hundreds, so the prior gives only an order of magnitude: it
         * counts as one observation where there is no other, and fades as they come. */
        double weight = 1 / (1 + freedom[c]);
        double sum =
            weight * ergi_square(usual_deviation(p, c)) + ergi_square(deviation[c]) * squares[c];
        deviation[c] = fmin(sqrt(sum / (weight + freedom[c])), p->range / 2);
    }
    return all_squares / all_freedom;
}

/* Whether the contrasts change little enough with the delay for their slopes to say how. */
static bool is_pattern_slow(const problem *p) {
    double pattern = 0;
    double change = 0;
    for (size_t k = 0; k < p->row_count; k++) {
        const ergi_row *row = &p->rows[k];
        if (row->kind != ERGI_ROW_CONTRAST)
            continue;
        pattern += ergi_dot(row->seconds, row->seconds, p->solver->order);
        change += ergi_dot(row->slopes[ERGI_DELAY], row->slopes[ERGI_DELAY], p->solver->order);
    }
    return ergi_square(timing_priors[ERGI_DELAY]) * change < 0.3 * pattern;
}

/* Of the powers, for each second by which a timing is off, before the inverse is applied. */
static void find_pull(const problem *p, int timing, ergi_vector pull) {
    for (size_t k = 0; k < p->row_count; k++) {
        const ergi_row *row = &p->rows[k];
        double weight = row->kind < ERGI_ROW_MEAN ? 0 : slope_of(p, row, timing) / row->variance;
        for (size_t c = 0; c < p->solver->order && weight != 0; c++)
            pull[c] += weight * row->seconds[c];
    }
}

static void shift_rows(const problem *p, int timing, double step) {
    double before = p->timings[timing];
    double bend = timing == ERGI_DELAY ? (ergi_square(before + step) - ergi_square(before)) / 2 : 0;
    for (size_t k = 0; k < p->row_count; k++) {
        ergi_row *row = &p->rows[k];
        if (row->kind < ERGI_ROW_MEAN)
            continue;
        row->joules -= step * row->known_slopes[timing];
        for (size_t c = 0; c < p->solver->order; c++)
            row->seconds[c] += step * row->slopes[timing][c] + bend * row->curvatures[c];
    }
}

/* One Gauss-Newton step, on what no change in the powers could explain. */
static void learn_timing(problem *p, int timing) {
    double information = 1 / ergi_square(timing_priors[timing]);
    double pull = -p->timings[timing] * information;
    for (size_t k = 0; k < p->row_count; k++) {
        const ergi_row *row = &p->rows[k];
        if (row->kind < ERGI_ROW_MEAN)
            continue;
        double slope = slope_of(p, row, timing);
        information += slope * slope / row->variance;
        pull += slope * row->residual / row->variance;
    }
    ergi_vector shared = {0};
    find_pull(p, timing, shared);
    if (!ergi_solver_profile(p->solver, shared, &information, &pull))
        return;
    shift_rows(p, timing, pull / information);
    p->timings[timing] += pull / information;
    p->timing_deviations[timing] = 1 / sqrt(information);
}

/* A timing is off alike in every row, so what that does to the powers does not average out. */
static void add_timing_errors(const problem *p) {
    size_t order = p->solver->order;
    for (int t = 0; t < ERGI_TIMINGS; t++) {
        ergi_vector pull = {0};
        ergi_vector bias = {0};
        find_pull(p, t, pull);
        for (size_t c = 0; c < order; c++)
            bias[c] = ergi_dot(&p->solver->inverse[c * order], pull, order);
        ergi_matrix_add_square(p->fit->covariance, bias, ergi_square(p->timing_deviations[t]),
                               order);
    }
}

static void find_residuals(problem *p) {
    double squares = 0;
    double count = 0;
    for (size_t k = 0; k < p->row_count; k++) {
        ergi_row *row = &p->rows[k];
        row->residual = row->joules - ergi_dot(row->seconds, p->solver->values, p->solver->order);
        squares += row->kind == ERGI_ROW_CONTRAST ? ergi_square(row->residual) : 0;
        count += row->kind == ERGI_ROW_CONTRAST;
    }
    /* Neighbouring samples share much of that, so each counts as half. */
    p->contrast_variance = count > 0 ? 2 * squares / count : 0;
}

void ergi_regression_solve(ergi_regression *fit, const ergi_terms *terms, ergi_row *rows,
                           size_t row_count) {
    size_t order = fit->solver.order = terms->column_count;
    problem p = {.fit = fit,
                 .solver = &fit->solver,
                 .columns = terms->columns,
                 .rows = rows,
                 .row_count = row_count,
                 .range = fit->highest_watts - fit->lowest_watts};
    memcpy(p.timing_deviations, timing_priors, sizeof timing_priors);
    for (size_t c = 0; c < order; c++) {
        fit->deviation[c] = usual_deviation(&p, c);
        fit->solver.values[c] = fit->lowest_watts;
    }
    bool learns_timing = is_pattern_slow(&p);
    double excess = 1;
    for (int round = 0; round <= ROUNDS; round++) {
        if (round > 0) {
            excess = learn_deviations(&p);
            if (learns_timing)
                learn_timing(&p, round % ERGI_TIMINGS);
        }
        gather_equations(&p);
        set_priors(&p);
        ergi_solver_solve(p.solver);
        find_miss(&p);
        find_residuals(&p);
    }
    /* Many short segments can vary together by more than any one of them could alone. */
    ergi_solver_find_covariance(p.solver, fmax(1, excess), fit->covariance, fit->noise_covariance);
    if (p.contrast_variance > 0)
        add_timing_errors(&p);
}
