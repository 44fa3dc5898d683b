#include "model/heat.h"

static const double warming_seconds = 1;
/* The share until the readings say otherwise, which weighs as much as one step of this warmth. */
static const double usual_share = 0.03;
static const double usual_warming_watts = 40;
static const double largest_share = 0.08;
/* Between two cells, a larger change than this part of the power is not drift, but other work. */
static const double largest_drift = 0.025;

void ergi_heat_learn(ergi_heat *heat, const ergi_cells *cells, size_t first, size_t end) {
    /* The warmth is the power, smoothed as the chip's temperature smooths it. */
    double warmth = NAN;
    double previous_watts = NAN;
    for (size_t i = 0; i < end; i++) {
        const ergi_cell *cell = &cells->items[i];
        double watts = cell->source == ERGI_CELL_UNKNOWN ? NAN : ergi_cell_watts(cell);
        double warming = (watts - warmth) * -expm1(-ergi_cell_seconds(cell) / warming_seconds);
        warmth = isnan(warming) ? watts : warmth + warming;
        if (i >= first && fabs(watts - previous_watts) < largest_drift * watts) {
            heat->drift += (watts - previous_watts) * warming;
            heat->warming += warming * warming;
        }
        previous_watts = watts;
    }
}

double ergi_heat_share(const ergi_heat *heat) {
    double weight = usual_warming_watts * usual_warming_watts;
    double share = (heat->drift + usual_share * weight) / (heat->warming + weight);
    return fmin(fmax(share, 0), largest_share);
}

double ergi_heat_doubt(double share, double dynamic_joules, double seconds) {
    double lengths = seconds / warming_seconds;
    return share * dynamic_joules * -expm1(-lengths) / lengths;
}
