#include "model/turns.h"

#include "model/statistics.h"

#include <math.h>
#include <string.h>

/* A turn is a full slice as often as not. Other lengths are even in their logarithm. */
enum { LENGTHS = 16 };
static const double shortest_length = 0.05;
/* A turn begins with a change of program: on an H100 about 0.12 ms, beside a slice of 2 ms. The
 * board then counts as busy, and so does its memory, but it draws little. */
static const double change_length = 0.06;
static const double least_working = 0.3;
/* A set with fewer polls than this says nothing. */
static const double fewest_polls = 0.5;

void ergi_turns_find_works(const ergi_turns *turns, unsigned set, size_t signal, const double *held,
                           double *works) {
    double change = signal == ERGI_SIGNAL_POWER ? change_length : 0;
    for (size_t c = 0; c < turns->order; c++) {
        double working = fmax(1 - change / turns->lengths[c], least_working);
        works[c] = set & (set - 1) ? fmin(held[c] * working, turns->duties[c]) : held[c];
    }
}

typedef struct {
    double works[ERGI_SIGNALS][ERGI_HOLDER_COLUMNS]; /* for each unit of use */
    const ergi_set_polls *polls;
    bool is_company;
} trial_set;

static double weight_of(const trial_set *set, size_t s) {
    double information = set->polls->information[s];
    if (!(information > 0))
        return 0;
    double offset = ergi_company_deviations[s] * set->polls->pull[s] / information;
    return 1 / (1 / information + set->is_company * ergi_square(offset));
}

/* The sum of squares that the best levels leave. */
static double misfit_of(const trial_set *sets, size_t count, size_t s, const ergi_prior *priors,
                        ergi_solver *solver) {
    size_t order = solver->order;
    memcpy(solver->priors, priors, order * sizeof *priors);
    memset(solver->information, 0, order * order * sizeof *solver->information);
    memset(solver->pull, 0, sizeof solver->pull);
    double weights[ERGI_HOLDER_SETS], levels[ERGI_HOLDER_SETS], squares = 0;
    for (size_t i = 0; i < count; i++) {
        weights[i] = weight_of(&sets[i], s);
        levels[i] = weights[i] > 0 ? sets[i].polls->pull[s] / sets[i].polls->information[s] : 0;
        ergi_matrix_add_square(solver->information, sets[i].works[s], weights[i], order);
        for (size_t c = 0; c < order; c++)
            solver->pull[c] += weights[i] * levels[i] * sets[i].works[s][c];
    }
    ergi_solver_solve(solver);
    for (size_t i = 0; i < count; i++)
        squares +=
            weights[i] * ergi_square(levels[i] - ergi_dot(sets[i].works[s], solver->values, order));
    for (size_t c = 0; c < order; c++)
        squares +=
            ergi_square((solver->values[c] - solver->priors[c].mean) / solver->priors[c].deviation);
    return squares;
}

static double log_likelihood(const ergi_turns *turns, const ergi_set_polls *sets,
                             const ergi_prior *const *levels) {
    trial_set trials[ERGI_HOLDER_SETS];
    size_t count = 0;
    double sum = 0;
    for (unsigned set = 1; set < 1U << turns->order; set++) {
        if (sets[set].count < fewest_polls)
            continue;
        trial_set *trial = &trials[count++];
        *trial = (trial_set){.polls = &sets[set], .is_company = set & (set - 1)};
        double held[ERGI_HOLDER_COLUMNS] = {0};
        double round = 0, use = sets[set].use / sets[set].count;
        for (size_t c = 0; c < turns->order; c++)
            round += (set >> c & 1) * turns->lengths[c];
        for (size_t c = 0; c < turns->order; c++) {
            if (!(set >> c & 1))
                continue;
            sum += sets[set].namings[c] * log(turns->lengths[c] / round);
            held[c] = use * turns->lengths[c] / round;
        }
        for (size_t s = 0; s < ERGI_SIGNALS; s++) {
            ergi_turns_find_works(turns, set, s, held, trial->works[s]);
            for (size_t c = 0; c < turns->order; c++)
                trial->works[s][c] /= use;
        }
    }
    ergi_solver solver = {.order = turns->order};
    for (size_t s = 0; s < ERGI_SIGNALS; s++)
        sum -= misfit_of(trials, count, s, levels[s], &solver) / 2;
    return sum;
}

/* Its posterior mean, given the others'. */
static void fit_length(ergi_turns *turns, size_t c, const ergi_set_polls *sets,
                       const ergi_prior *const *levels) {
    double lengths[LENGTHS], logs[LENGTHS], best = -INFINITY;
    for (int i = 0; i < LENGTHS; i++) {
        turns->lengths[c] = lengths[i] = pow(shortest_length, i / (LENGTHS - 1.0));
        logs[i] = log_likelihood(turns, sets, levels) + (i == 0 ? log(LENGTHS - 1) : 0);
        best = fmax(best, logs[i]);
    }
    double sum = 0, chances = 0;
    for (int i = 0; i < LENGTHS; i++) {
        chances += exp(logs[i] - best);
        sum += exp(logs[i] - best) * lengths[i];
    }
    turns->lengths[c] = chances > 0 ? sum / chances : 1;
}

void ergi_turns_fit(ergi_turns *turns, const ergi_set_polls sets[ERGI_HOLDER_SETS],
                    const ergi_prior *const levels[ERGI_SIGNALS]) {
    double longest = 0;
    for (size_t c = 0; c < turns->order; c++) {
        fit_length(turns, c, sets, levels);
        longest = fmax(longest, turns->lengths[c]);
    }
    for (size_t c = 0; c < turns->order; c++)
        turns->lengths[c] /= longest;
}
