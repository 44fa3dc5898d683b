/* Whose recordings these are, and which ranks are missing, were cut off or failed. */
#ifndef ANALYSIS_JOB_RANKS_H
#define ANALYSIS_JOB_RANKS_H

#include "analysis/job/parts.h"

/* Sets the result's job, exit code and lists of ranks. Returns NULL, or why the recordings are not
 * of one job, which the caller frees. */
char *ranks_check(const job_parts *parts, energy_result *result);

/* "0-3, 7", of a rising list; in the arena. */
const char *spell_ranks(count_list ranks);

#endif
