/* What a recording's hardware counters say of each kernel. */
#ifndef ANALYSIS_COUNTERS_H
#define ANALYSIS_COUNTERS_H

#include "analysis/profile.h"

#include <gpuerg_private.h>

/* Sets the forms and the activities, and adds a kernel for each part that draws differently. */
void counters_read(kernel_profile *profile);

/* Shorter work's rates are in part its neighbours'. */
#define COUNTERS_SAMPLE_SECONDS 20e-6

static inline double counters_dram_bytes(const double counts[ERG_COUNTERS]) {
    return counts[ERG_COUNTER_DRAM_READ_BYTES] + counts[ERG_COUNTER_DRAM_WRITTEN_BYTES];
}

/* Of the peak. A multiprocessor has four tensor cores. */
static inline double counters_tensor_use(const double counts[ERG_COUNTERS]) {
    return counts[ERG_COUNTER_TENSOR_CYCLES] / 4 / counts[ERG_COUNTER_CYCLES];
}

#endif
