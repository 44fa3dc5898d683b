/* The power of a steady load, from whole ticks that lie inside it. Its edges play no part, so
 * neither the sensor's lag nor the idle power does. */
#ifndef ERGI_MODEL_STEADY_H
#define ERGI_MODEL_STEADY_H

#include "model/cells.h"
#include "model/statistics.h"
#include "model/tally.h"

typedef struct {
    double next;         /* the start of what has not been taken yet */
    ergi_summary blocks; /* the watts of stretches that are long enough to be independent */
    double first_watts;  /* of the first block, and of the latest */
    double latest_watts;
    double edge_error;
    ergi_tally tally;
} ergi_steady_power;

/* For a load that has run since `start`: what the sensor still lags behind is left out. */
ergi_steady_power ergi_steady_start(const ergi_timeline *timeline, double start);

/* Takes what is new in the timeline. The load must still be running. */
erg_status ergi_steady_update(ergi_steady_power *steady, const ergi_timeline *timeline);

/* The energy of `seconds` of the load. Its error is NaN until there are two blocks. */
erg_energy ergi_steady_energy(const ergi_steady_power *steady, const ergi_timeline *timeline,
                              double seconds);

/* The part of that energy which reads may have drained unnoticed. The error lacks it, since no
 * length of the load reduces it. */
double ergi_steady_drained_share(const ergi_steady_power *steady, const ergi_timeline *timeline);

#endif
