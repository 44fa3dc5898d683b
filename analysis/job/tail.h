/* The last stretch of a recording, for a device that another one has covered until then. */
#ifndef ANALYSIS_JOB_TAIL_H
#define ANALYSIS_JOB_TAIL_H

#include "analysis/job/parts.h"

/* A device's energy without its first `skipped` seconds. NULL, or the cause of a failure, which the
 * caller frees; the energy is then unknown. */
char *tail_energy(const job_part *part, size_t device, double skipped, erg_energy *tail);

#endif
