/* Idle power, followed as it changes: it jumps when a context is created, and drifts with heat. */
#ifndef ERGI_MODEL_IDLE_H
#define ERGI_MODEL_IDLE_H

#include "model/cells.h"
#include "model/segments.h"

/* Gives each cell the idle power last seen by then: the level of a plateau outside all work.
 * Cells before the first plateau take `last_idle_watts`, or that plateau's if it is NaN. */
void ergi_idle_track(ergi_cells *cells, const ergi_segments *segments,
                     const ergi_timeline *timeline, double last_idle_watts);

#endif
