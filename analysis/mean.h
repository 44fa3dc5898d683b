/* The mean of several runs of one program. */
#ifndef ANALYSIS_MEAN_H
#define ANALYSIS_MEAN_H

#include "store/result.h"

/* Of at least one result of `run` or `profile`. It has their shape, and the table of runs. */
energy_result mean_result(const energy_result *runs, size_t count);

#endif
