/* The wire format by which a program sends its spans to `gpuerg run --record`. The library speaks
 * it for you; it is public for other senders and receivers. Numbers are in the host's byte order.
 *
 * A sending process makes a ring in a memfd that is sealed against shrinking, and passes it once,
 * as SCM_RIGHTS with one byte of data, over a SOCK_SEQPACKET connection to the abstract Unix socket
 * that ERG_CHANNEL_VARIABLE names. From then on it only writes to memory: it never waits, and what
 * it has written outlives it. */
#ifndef GPUERG_CHANNEL_H
#define GPUERG_CHANNEL_H

#include <gpuerg/core.h>

#define ERG_CHANNEL_VARIABLE "GPUERG_CHANNEL"

enum {
    ERG_CHANNEL_VERSION = 1,
    ERG_CHANNEL_DATA_OFFSET = 1 << 16, /* a multiple of every page size */
    ERG_CHANNEL_MAX_RECORD_BYTES = 1 << 16,
};

/* Starts the memfd. The ring fills it from ERG_CHANNEL_DATA_OFFSET to its end; byte N of the stream
 * of records is at N modulo the ring's size. The counts only grow, and are accessed atomically. */
typedef struct erg_channel_header {
    uint64_t version;
    uint64_t written_bytes; /* by the sender, after whole records */
    uint64_t lost_records;  /* by the sender: those for which there was no room */
    uint64_t read_bytes;    /* by the receiver: the sender may write over these */
} erg_channel_header;

/* A receiver skips the kinds that it does not know. */
typedef enum erg_channel_kind {
    ERG_CHANNEL_REGION = 1,
} erg_channel_kind;

/* Starts every record. Records follow each other without padding. */
typedef struct erg_channel_record {
    uint32_t bytes; /* of the whole record */
    uint32_t kind;
} erg_channel_record;

/* Followed by two NUL-terminated strings: the device's unique id, and the label. */
typedef struct erg_channel_region {
    erg_channel_record record;
    double start; /* on the clock of erg_now() */
    double end;
} erg_channel_region;

#endif
