/* The result of a job, and how it is shown. */
#ifndef CLI_MERGE_RESULT_H
#define CLI_MERGE_RESULT_H

#include "merge/parts.h"
#include "profile/result.h"

/* Adds the total, "devices", "cpu", "nodes", "imbalance", and the kernels of profiles. */
void cli_set_job_energy(json_t *result, const cli_parts *parts, cli_grouping grouping);

extern const json_views cli_job_views;

#endif
