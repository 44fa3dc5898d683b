/* The tests' simulated H100, read on either side of each tick of its counter. */
#ifndef BENCH_SCALE_BOARD_H
#define BENCH_SCALE_BOARD_H

#include "model/simulation.h"

#include <gpuerg/analysis.h>

enum { IDLE_WATTS = 120 };

/* One that has idled for a few seconds. `deliver` finds `user` in the board's reader. */
simulation board_start(void (*deliver)(simulation *, const erg_reading *), void *user);

/* The same, for readings that go to an analysis which it creates. */
simulation board_with_analysis(erg_analysis **analysis);

void board_run_until(simulation *board, double end, double watts);

#endif
