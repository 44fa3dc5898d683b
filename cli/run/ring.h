/* The receiving end of one process's ring. The sender can change any byte at any time, so records
 * are copied out before they are parsed. */
#ifndef CLI_RUN_RING_H
#define CLI_RUN_RING_H

#include "run/records.h"

#include <sys/types.h>

/* What one of a sender's names stands for in the recording. */
typedef struct {
    char *text;
    int64_t labels[3]; /* as a kernel's name, a range and part of a site; 0 until it is used so */
    int64_t site;      /* likewise */
    int64_t device;    /* 1 + its index, -1 if it is not measured, or 0 until it is used so */
} cli_sender_name;

typedef struct {
    pid_t pid;
    int64_t number; /* from 1, once a handler has needed one; unlike the pid, never used again */
    cli_sender_name *names;
    size_t name_count;
    double complete_at;   /* when it last had written all its work, or else when it came */
    double *traced_until; /* the end of its latest work on each device, or 0; NULL before any */
    bool withholds;       /* as of the latest drain */
} cli_sender;

typedef void (*cli_record_handler)(const cli_record *record, cli_sender *sender, void *user);

typedef struct {
    cli_sender sender;
    erg_channel_header *header;
    size_t ring_bytes;
    uint64_t read_bytes;
    uint64_t counted_losses;
    void *open_spans; /* a search tree */
    size_t open_count;
    int exit_file; /* a pidfd for the receiver to close, or -1 */
} cli_ring;

/* False for a file that is not a ring of this version. The caller keeps `file`. */
bool cli_ring_map(cli_ring *ring, int file, pid_t pid);
void cli_ring_unmap(cli_ring *ring);

/* Whether the sender has work that it has yet to write. */
bool cli_ring_withholds(const cli_ring *ring);

/* Hands over what has been written. Returns how many records were newly lost, at either end. */
int64_t cli_ring_drain(cli_ring *ring, cli_record_handler handle, void *user);

/* Hands over the open spans, as regions that end at `end`. Returns how many are lost instead. */
int64_t cli_ring_end_spans(cli_ring *ring, double end, cli_record_handler handle, void *user);

#endif
