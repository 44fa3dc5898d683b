/* The energy of each count: built in, and fitted. */
#include "base/array.h"
#include "base/error.h"
#include "model/statistics.h"

#include <gpuerg_private.h>

#include <math.h>
#include <string.h>

/* From bench/profile/coefficients_section.py; docs/counters.md says on which loops. */
static const struct {
    const char *board;
    erg_count_costs costs;
} built_in[] = {
    {"NVIDIA H100 80GB HBM3",
     {.joules = {0, 8.52e-08, 1.17e-11, 6.5e-10, 1.21e-09, 6.12e-11, 4.93e-11}, .deviation = 0.12}},
    {"NVIDIA H200",
     {.joules = {0, 8.73e-08, 1.24e-11, 6.31e-10, 1.23e-09, 3.73e-11, 3.47e-11},
      .deviation = 0.11}},
};
/* Their chip on another board has other memory, or runs at another voltage. The H100's costs miss
 * the H200's loops by 0.15. */
static const double other_board_deviation = 0.2;
/* Of costs from the built-in loads, on the kernels of libraries. */
static const double learnt_deviation = 0.2;

bool erg_costs_built_in(const char *board, const char *architecture, erg_count_costs *costs) {
    if (strcmp(architecture, "sm_90") != 0)
        return false;
    *costs = built_in[0].costs;
    costs->deviation = other_board_deviation;
    for (size_t i = 0; i < ERGI_COUNT_OF(built_in); i++)
        if (strcmp(board, built_in[i].board) == 0)
            *costs = built_in[i].costs;
    return true;
}

bool erg_costs_are_sound(const erg_count_costs *costs) {
    const double most_joules = 1e-4;
    double sum = 0;
    for (int c = 0; c < ERG_COUNTERS; c++)
        sum += costs->joules[c] >= 0 ? costs->joules[c] : NAN;
    return sum > 0 && sum < most_joules && costs->deviation > 0 && costs->deviation <= 1;
}

static double miss_of(const erg_counted_load *load, const erg_count_costs *costs) {
    double watts = load->watts;
    for (int c = 0; c < ERG_COUNTERS; c++)
        watts -= costs->joules[c] * load->rates[c];
    return watts;
}

/* Non-negative least squares, by coordinate descent. */
erg_status erg_costs_fit(const erg_counted_load *loads, size_t count, erg_count_costs *costs) {
    const int rounds = 2000;
    const double widest_miss = 0.3;
    ERGI_REQUIRE(loads);
    ERGI_REQUIRE(costs);
    if (count <= ERG_COUNTERS)
        return ERGI_FAIL(ERG_ERROR_NOT_READY, "only %zu loads were counted and measured", count);
    *costs = (erg_count_costs){0};
    for (int round = 0; round < rounds; round++) {
        for (int c = ERG_COUNTER_CYCLES + 1; c < ERG_COUNTERS; c++) {
            double pull = 0, weight = 0;
            for (const erg_counted_load *load = loads; load < loads + count; load++) {
                pull += load->rates[c] * miss_of(load, costs);
                weight += ergi_square(load->rates[c]);
            }
            costs->joules[c] = weight > 0 ? fmax(0, costs->joules[c] + pull / weight) : 0;
        }
    }
    double misses = 0, powers = 0;
    for (const erg_counted_load *load = loads; load < loads + count; load++) {
        misses += ergi_square(miss_of(load, costs));
        powers += ergi_square(load->watts);
    }
    double miss = sqrt(misses / powers);
    costs->deviation = hypot(learnt_deviation, miss);
    if (!(miss < widest_miss) || !erg_costs_are_sound(costs))
        return ERGI_FAIL(ERG_ERROR_NOT_READY, "the counts do not explain the power of the loads");
    return ERG_OK;
}
