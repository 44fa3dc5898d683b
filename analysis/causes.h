/* What a row's energy was spent on. The counters give only the ratios: the causes add up to the
 * row's own joules, of which those that are not above idle power are `idle`. */
#ifndef ANALYSIS_CAUSES_H
#define ANALYSIS_CAUSES_H

#include "store/row.h"

/* Divides the row's dynamic energy in the ratios of `parts`, whose `idle` is not read. */
void causes_set(energy_row *row, energy_causes parts);

/* After a change to the row's energy. One without causes stays so. */
void causes_rescale(energy_row *row);

/* `sum` has the energy of the rows. It gets causes if any of them has some. */
void causes_add(energy_row *sum, const energy_row *rows, size_t count);

#endif
