/* One machine of a job: each of its physical devices once, over the times that any rank watched. */
#ifndef ANALYSIS_JOB_NODE_H
#define ANALYSIS_JOB_NODE_H

#include "analysis/job/parts.h"

/* A device as one recording has it. */
typedef struct {
    const job_part *part;
    size_t device;
    double counted_joules; /* what the device's total takes from it */
} observation;

typedef struct {
    const erg_device_identity *identity;
    observation *observations; /* by start */
    size_t observation_count;
    erg_energy energy;
} node_device;

typedef struct {
    job_parts parts;
    observation *observations;
    node_device *devices;
    size_t device_count;
    node_device *unused; /* the visible GPUs that count for no rank */
    size_t unused_count;
    double seconds;        /* in which any rank ran */
    double paused_seconds; /* of those, what every GPU spent in replays */
} job_node;

/* The parts are those of one machine. */
job_node node_merge(job_parts parts, unreadable_files *unreadable);
void node_free(job_node *node);

/* The index of the device that a part knows by that unique id. */
size_t node_find_device(const job_node *node, const job_part *part, const char *unique_id);

#endif
