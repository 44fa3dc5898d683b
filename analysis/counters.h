/* What a recording's hardware counters say of each kernel. */
#ifndef ANALYSIS_COUNTERS_H
#define ANALYSIS_COUNTERS_H

#include "store/contents.h"

#include <gpuerg_private.h>

/* One for each kernel, or NULL if none was sampled. The caller frees them. */
erg_activity *counters_read(recording_reader *reader, const run_summary *summary,
                            const recorded_kernel *kernels, size_t kernel_count);

#endif
