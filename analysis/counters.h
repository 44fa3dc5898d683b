/* What a recording's hardware counters say of each kernel. */
#ifndef ANALYSIS_COUNTERS_H
#define ANALYSIS_COUNTERS_H

#include "analysis/forms.h"
#include "store/contents.h"

#include <gpuerg_private.h>

/* Fills in each kernel's `forms`, and adds a kernel for each part that draws differently. Returns
 * an activity for each of them all, which the caller frees, or NULL if none was sampled. */
erg_activity *counters_read(recording_reader *reader, const run_summary *summary,
                            recorded_kernel **kernels, size_t *kernel_count, form_list *forms);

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
