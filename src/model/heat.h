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
    double squares; /* of the changes in power */
    double count;
} ergi_heat;

/* The warmth is the power, smoothed as the chip's temperature smooths it: this is that after a
 * cell, from that before it. NaN after an unknown cell. */
double ergi_warmth_after(double warmth, const ergi_cell *cell);

/* Learns from the cells from `first` to before `end`. */
void ergi_heat_learn(ergi_heat *heat, const ergi_cells *cells, size_t first, size_t end);

/* The part of the energy above the warmth that heat moves to a later time. */
double ergi_heat_share(const ergi_heat *heat);

#endif
