#include "model/regression.h"

#include "model/matrix.h"
#include "model/statistics.h"

#include <math.h>
#include <string.h>

/* Priors, as parts of the range from the lowest power to the highest. With the first, 95% of the
 * difference between two classes spans that range. The second counts as one observation. */
static const double power_prior = 1 / 3.0;
static const double deviation_prior = 0.15;

enum { ROUNDS = 8 };

static double range_of(const ergi_regression *fit) {
    return fit->highest_watts - fit->lowest_watts;
}

static void weigh_rows(const ergi_regression *fit, ergi_row *rows, size_t count) {
    for (size_t k = 0; k < count; k++) {
        rows[k].variance = rows[k].fixed_variance;
        for (int c = 0; c < fit->class_count; c++)
            rows[k].variance += ergi_square(fit->deviation[c]) * rows[k].squares[c];
    }
}

/* The one power that explains the cells best. Work too short to show keeps the range's middle. */
static double time_share_watts(const ergi_regression *fit, const ergi_row *rows, size_t count) {
    double weight = 1 / ergi_square(power_prior * range_of(fit));
    double sum = weight * (fit->lowest_watts + fit->highest_watts) / 2;
    for (size_t k = 0; k < count; k++) {
        double seconds = 0;
        for (int c = 0; rows[k].is_known && c < fit->class_count; c++)
            seconds += rows[k].seconds[c];
        sum += seconds * rows[k].joules / rows[k].variance;
        weight += seconds * seconds / rows[k].variance;
    }
    return sum / weight;
}

static void solve_powers(ergi_regression *fit, ergi_row *rows, size_t count) {
    size_t classes = (size_t)fit->class_count;
    double prior_watts = time_share_watts(fit, rows, count);
    double farthest = fmax(fit->highest_watts - prior_watts, prior_watts - fit->lowest_watts);
    double prior_variance = ergi_square(fmax(power_prior * range_of(fit), farthest / ERGI_Z95));
    double *matrix = fit->covariance;
    double pull[ERGI_MAX_CLASSES] = {0};
    memset(matrix, 0, classes * classes * sizeof *matrix);
    for (size_t k = 0; k < count; k++) {
        ergi_row *row = &rows[k];
        row->residual = row->joules;
        for (size_t c = 0; c < classes; c++)
            row->residual -= prior_watts * row->seconds[c];
        for (size_t c = 0; row->is_known && c < classes; c++) {
            double weighted = row->seconds[c] / row->variance;
            pull[c] += weighted * row->residual;
            for (size_t other = 0; weighted != 0 && other < classes; other++)
                matrix[c * classes + other] += weighted * row->seconds[other];
        }
    }
    for (size_t c = 0; c < classes; c++)
        matrix[c * classes + c] += 1 / prior_variance;
    if (!ergi_matrix_invert(matrix, classes)) {
        /* Only absurd readings get here: learn nothing from them. */
        memset(pull, 0, sizeof pull);
        for (size_t i = 0; i < classes * classes; i++)
            matrix[i] = i % (classes + 1) ? 0 : prior_variance;
    }
    for (size_t c = 0; c < classes; c++) {
        double change = 0;
        for (size_t other = 0; other < classes; other++)
            change += matrix[c * classes + other] * pull[other];
        fit->watts[c] = prior_watts + change;
        for (size_t k = 0; k < count; k++)
            rows[k].residual -= change * rows[k].seconds[c];
    }
}

/* One step of restricted maximum likelihood: each class takes its share of each row's residual,
 * and of the freedom that fitting the powers left in that row. Returns how much larger the
 * residuals are than the deviations explain. */
static double learn_deviations(ergi_regression *fit, const ergi_row *rows, size_t count) {
    double squares[ERGI_MAX_CLASSES] = {0};
    double freedom[ERGI_MAX_CLASSES] = {0};
    double all_squares = 1;
    double all_freedom = 1;
    for (size_t k = 0; k < count; k++) {
        const ergi_row *row = &rows[k];
        if (!row->is_known)
            continue;
        double fitted =
            ergi_matrix_quadratic(fit->covariance, row->seconds, (size_t)fit->class_count);
        for (int c = 0; c < fit->class_count; c++) {
            double share = ergi_square(fit->deviation[c]) * row->squares[c] / row->variance;
            double square = share * ergi_square(row->residual) / row->variance;
            double left = share * fmax(0, 1 - fitted / row->variance);
            squares[c] += square;
            freedom[c] += left;
            all_squares += square;
            all_freedom += left;
        }
    }
    double prior = ergi_square(deviation_prior * range_of(fit));
    for (int c = 0; c < fit->class_count; c++) {
        double variance = (prior + ergi_square(fit->deviation[c]) * squares[c]) / (1 + freedom[c]);
        fit->deviation[c] = fmin(sqrt(variance), range_of(fit) / 2);
    }
    return all_squares / all_freedom;
}

void ergi_regression_solve(ergi_regression *fit, ergi_row *rows, size_t row_count) {
    for (int c = 0; c < fit->class_count; c++)
        fit->deviation[c] = deviation_prior * range_of(fit);
    double excess = 1;
    for (int round = 0; round <= ROUNDS; round++) {
        if (round > 0)
            excess = learn_deviations(fit, rows, row_count);
        weigh_rows(fit, rows, row_count);
        solve_powers(fit, rows, row_count);
    }
    /* Many short segments can vary together by more than any one of them could alone. */
    for (int i = 0; i < fit->class_count * fit->class_count; i++)
        fit->covariance[i] *= fmax(1, excess);
}
