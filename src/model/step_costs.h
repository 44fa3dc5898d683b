/* What a server's steps cost, fitted to rounds: runs of steps that are long enough to measure. */
#ifndef ERGI_MODEL_STEP_COSTS_H
#define ERGI_MODEL_STEP_COSTS_H

#include <gpuerg/server.h>

enum { ERGI_COSTS = ERG_COST_MASKED_PAIR + 1, ERGI_FITTED_ROUNDS = 1024 };

#define ERGI_ROUND_SECONDS 0.3

typedef struct {
    double counts[ERGI_COSTS];
    double seconds;
    double joules;
    double joules_error;
    double shared_error; /* the part of that which repeats from round to round */
} ergi_cost_row;

/* The latest rounds. Starts as {0}. */
typedef struct {
    ergi_cost_row rows[ERGI_FITTED_ROUNDS];
    size_t added;
} ergi_cost_history;

/* Starts as {0}. Errors are half-widths of 95% intervals. */
typedef struct {
    bool is_known[ERGI_COSTS];
    double joules[ERGI_COSTS];
    double errors[ERGI_COSTS][ERGI_COSTS]; /* of each cost, by independent source */
    double misfit;      /* how far a round's energy can lie from its cost, as a part of it */
    double scale_error; /* of all the costs alike, as a part of them, from the measurement */
} ergi_step_costs;

/* Its energy and its seconds are above 0. */
void ergi_cost_history_add(ergi_cost_history *history, const ergi_cost_row *row);

ergi_step_costs ergi_step_costs_fit(const ergi_cost_history *history);

double ergi_step_cost_error(const ergi_step_costs *costs, erg_cost_kind kind);

#endif
