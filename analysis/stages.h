/* The stages of a program that repeats a step: start-up, the steady step, and the rest. */
#ifndef ANALYSIS_STAGES_H
#define ANALYSIS_STAGES_H

#include "analysis/steps.h"
#include "store/result.h"

/* Adds their rows to a result that has its total and devices; none if there is no step. */
void stages_add_to(energy_result *result, recording_reader *reader, const run_summary *summary,
                   const program_steps *steps);

/* The same for a recording without kernels. NULL, or the cause of a failure, which the caller
 * frees. */
char *stages_add_from_regions(energy_result *result, const char *path, const run_summary *summary);

/* Whether both have a step and repeat it about as often, so that it is the same part of each. */
bool stages_match(const energy_result *a, const energy_result *b);
bool repeats_match(int64_t a, int64_t b);

#endif
