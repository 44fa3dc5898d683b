/* The receiving end of one process's ring. The sender can change any byte at any time, so records
 * are copied out before they are parsed. */
#ifndef CLI_RUN_RING_H
#define CLI_RUN_RING_H

#include "run/records.h"

#include <sys/types.h>

typedef void (*cli_region_handler)(const cli_record *region, pid_t pid, void *user);

typedef struct {
    pid_t pid;
    erg_channel_header *header;
    size_t ring_bytes;
    uint64_t read_bytes;
    uint64_t counted_losses;
} cli_ring;

/* False for a file that is not a ring of this version. The caller keeps `file`. */
bool cli_ring_map(cli_ring *ring, int file, pid_t pid);
void cli_ring_unmap(cli_ring *ring);

/* Hands over what has been written. Returns how many records were newly lost, at either end. */
int64_t cli_ring_drain(cli_ring *ring, cli_region_handler handle, void *user);

#endif
