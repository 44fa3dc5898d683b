/* Works a recording's energies out again, in one pass and with flat memory. */
#ifndef ANALYSIS_ESTIMATE_H
#define ANALYSIS_ESTIMATE_H

#include "store/summary.h"

/* Fills an empty summary. NULL, or the cause of a failure, which the caller frees. */
char *estimate_run(const char *path, run_summary *summary);

#endif
