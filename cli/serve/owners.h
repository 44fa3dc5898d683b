/* The control groups whose processes are on a device, with each one's part of its energy. */
#ifndef CLI_SERVE_OWNERS_H
#define CLI_SERVE_OWNERS_H

#include <gpuerg/monitor.h>
#include <gpuerg_private.h>

/* Starts as {0}. */
typedef struct {
    size_t count;
    struct {
        int pid;
        char *labels; /* NULL where its group is unknown */
        double share;
    } items[ERG_MOST_PROCESSES];
} cli_owners;

/* Finds the shares from `start` to `end`. It looks each process up as soon as the monitor has seen
 * it, since it may be gone when its time is accounted for. */
void cli_owners_update(cli_owners *owners, erg_monitor *monitor, size_t index, double start,
                       double end);
void cli_owners_free(cli_owners *owners);

#endif
