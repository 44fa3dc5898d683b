/* The power beside the spans. Time outside a span need not be idle, so each side of each gap is
 * judged by what the sensor showed there: if steady, its power is known and can be subtracted;
 * otherwise the samples trace it near the edge, and the regression takes the rest as work without
 * a label. */
#ifndef ERGI_MODEL_BACKGROUND_H
#define ERGI_MODEL_BACKGROUND_H

#include "model/cells.h"
#include "model/segments.h"

/* Splits long gaps in two, and gives the steady sides their power. `last_idle_watts` (or NaN) is
 * tried for a gap that is too short to show its own. */
erg_status ergi_background_find(ergi_segments *segments, const ergi_cells *cells,
                                const ergi_timeline *timeline, double last_idle_watts);

#endif
