/* The kernels, ranges and regions of a job, summed across its ranks. */
#ifndef ANALYSIS_JOB_WORK_H
#define ANALYSIS_JOB_WORK_H

#include "analysis/job/digest.h"
#include "analysis/job/node.h"

/* Starts with only the first four set. */
typedef struct {
    row_grouping grouping;
    energy_result *result;
    warning_digest *digest;
    unreadable_files *unreadable;
    size_t grouped_counts[TABLE_COUNT];
    size_t profile_count;
    size_t contended_gpus;
    bool has_contended_regions;
    bool is_replayed;
    bool includes_replay;
} job_work;

/* Also takes the replays out of the node's GPUs. */
void job_work_add(job_work *self, job_node *node);

/* Once the result has its total. */
void job_work_finish(job_work *self, size_t part_count);

#endif
