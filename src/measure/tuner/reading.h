/* The time and energy of a kernel or a caller's work, from a loop as long as a stage asks for. */
#ifndef ERGI_MEASURE_TUNER_READING_H
#define ERGI_MEASURE_TUNER_READING_H

#include "measure/launch_loop.h"

#include <gpuerg_private.h>

/* For a stage after the first. `earlier_watts` is what the load drew at the one before, or NaN. */
erg_status ergi_read_load(const ergi_load *load, erg_tune_stage stage, double earlier_watts,
                          erg_tune_reading *reading);

#endif
