/* What a board's hardware counts cost, from a profile of known loads. */
#ifndef ANALYSIS_COSTS_H
#define ANALYSIS_COSTS_H

#include <gpuerg_private.h>

/* Returns NULL, or the cause of a failure, which the caller frees. */
char *costs_fit_to_recording(const char *record, erg_count_costs *costs);

#endif
