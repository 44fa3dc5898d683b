/* How a simulated sensor follows its board's power: by a first-order lag. */
#ifndef TESTS_FAKES_BOARD_LAG_H
#define TESTS_FAKES_BOARD_LAG_H

#include <math.h>

/* What it shows after `seconds` at `watts`, with the time constant `lag`. */
static inline double fake_lagged_watts(double shown, double watts, double seconds, double lag) {
    return shown + (watts - shown) * (lag > 0 ? -expm1(-seconds / lag) : 1);
}

#endif
