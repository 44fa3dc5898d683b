/* Work heats the chip, and a warm chip leaks more. So a part of the work's dynamic energy is drawn
 * over the next seconds, and as much of earlier work's may fall into it. That part differs between
 * boards, from 2% to 7% on the H100s measured, so it is learned from how steady power drifts. */
#ifndef ERGI_MODEL_HEAT_H
#define ERGI_MODEL_HEAT_H

#include "model/cells.h"

/* Sums for the slope of power against warmth. Starts as {0}. */
typedef struct {
    double drift;
    double warming;
} ergi_heat;

/* Learns from the cells from `first` to before `end`. */
void ergi_heat_learn(ergi_heat *heat, const ergi_cells *cells, size_t first, size_t end);

double ergi_heat_share(const ergi_heat *heat);

/* The joules that heat can carry across the edges of work that lasts `seconds`. */
double ergi_heat_doubt(double share, double dynamic_joules, double seconds);

#endif
