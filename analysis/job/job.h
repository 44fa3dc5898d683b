/* The result of a job, from the recordings of its ranks. */
#ifndef ANALYSIS_JOB_JOB_H
#define ANALYSIS_JOB_JOB_H

#include "analysis/carbon.h"
#include "store/result.h"

typedef struct {
    row_grouping grouping;
    bool mixes_jobs;
    carbon_rates *carbon;
    void (*progress)(const char *format, ...) PRINTF_LIKE(1);
} job_options;

/* Files that cannot be read are named in the result, which has no ranks if that is all of them.
 * Returns NULL, or a message, which the caller frees. Destroy the result after one too. */
char *job_result(char *const *paths, size_t count, const job_options *options,
                 energy_result *result);

#endif
