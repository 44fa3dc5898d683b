/* One machine of a job: each of its physical devices once, over the times that any rank watched. */
#ifndef CLI_MERGE_NODE_H
#define CLI_MERGE_NODE_H

#include "merge/parts.h"

/* A device as one recording has it. */
typedef struct {
    const cli_part *part;
    size_t device;
    double counted_joules; /* what the device's total takes from it */
} cli_watch;

typedef struct {
    const erg_device_identity *identity;
    cli_watch *watches; /* by start */
    size_t watch_count;
    erg_energy energy;
} cli_node_device;

typedef struct {
    cli_part_range parts;
    cli_watch *watches;
    cli_node_device *devices;
    size_t device_count;
    double seconds;        /* in which any rank ran */
    double paused_seconds; /* of those, what every GPU spent in replays */
} cli_node;

/* The parts are those of one machine. Failures go to cli_part_failed(). */
cli_node cli_node_merge(cli_part_range parts, json_t *result);
void cli_node_free(cli_node *node);

/* What tells a machine's devices apart. The slices of a board share its sensor. */
const char *cli_physical_id(const erg_device_identity *identity);

#endif
