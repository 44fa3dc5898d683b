#include "model/heat.h"

#include "model/statistics.h"

static const double warming_seconds = 1;
/* The share until the readings say otherwise, and how much boards differ in it. */
static const double usual_share = 0.03;
static const double share_deviation = 0.02;
static const double least_noise_watts = 0.8;
static const double largest_share = 0.08;
/* Between two cells, a larger change than this part of the power is not drift, but other work. */
static const double largest_drift = 0.025;
/* A load that merely undulates looks like drift too, but stays within this part of its warmth. */
static const double least_imbalance = 0.1;

double ergi_warmth_after(double warmth, const ergi_cell *cell) {
    double watts = cell->source == ERGI_CELL_UNKNOWN ? NAN : ergi_cell_watts(cell);
    double kept = exp(-ergi_cell_seconds(cell) / warming_seconds);
    return isnan(warmth) ? watts : watts + kept * (warmth - watts);
}

void ergi_heat_learn(ergi_heat *heat, const ergi_cells *cells, size_t first, size_t end) {
    double warmth = NAN;
    double earlier = NAN;
    double previous_watts = NAN;
    for (size_t i = 0; i < end; i++) {
        const ergi_cell *cell = &cells->items[i];
        double watts = cell->source == ERGI_CELL_UNKNOWN ? NAN : ergi_cell_watts(cell);
        double before = warmth;
        warmth = ergi_warmth_after(warmth, cell);
        /* From the middle of one cell to that of the next, so that their noise cancels. */
        double warming = (warmth - earlier) / 2;
        earlier = before;
        if (i >= first && !isnan(warming) && fabs(watts - previous_watts) < largest_drift * watts &&
            fabs(watts - warmth) > least_imbalance * watts) {
            heat->drift += (watts - previous_watts) * warming;
            heat->warming += warming * warming;
            heat->squares += ergi_square(watts - previous_watts);
            heat->count++;
        }
        previous_watts = watts;
    }
}

double ergi_heat_share(const ergi_heat *heat) {
    double noise = (heat->squares - ergi_square(heat->drift) / heat->warming) / heat->count;
    double weight = fmax(noise, ergi_square(least_noise_watts)) / ergi_square(share_deviation);
    double share = (heat->drift + usual_share * weight) / (heat->warming + weight);
    return fmin(fmax(share, 0), largest_share);
}
