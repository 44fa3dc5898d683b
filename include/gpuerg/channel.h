/* The wire format by which a program sends its spans to `gpuerg run --record`. The library speaks
 * it for you; it is public for other senders and receivers. Numbers are in the host's byte order.
 *
 * A sending process makes a ring in a memfd that is sealed against shrinking, and passes it once,
 * as SCM_RIGHTS with one byte of data, over a SOCK_SEQPACKET connection to the abstract Unix socket
 * that ERG_CHANNEL_VARIABLE names. From then on it only writes to memory: it never waits, and what
 * it has written outlives it.
 *
 * ERG_CHANNEL_RECEIVERS_VARIABLE lists that receiver and those around it, as "NAME:UID:KEY" with
 * spaces between them, and each gets a ring of its own. A listed receiver takes a ring from any
 * user who sends KEY in place of the one byte. For other network namespaces, it also listens at the
 * path ERG_CHANNEL_PATH_FORMAT of its NAME. A process that has lost the variables tries the
 * abstract name ERG_CHANNEL_ANCESTOR_FORMAT for each of its ancestors' process ids.
 *
 * Records never grow: a later version adds kinds. Thread safety: a ring has one writer at a time.
 */
#ifndef GPUERG_CHANNEL_H
#define GPUERG_CHANNEL_H

#include <gpuerg/core.h>

#define ERG_CHANNEL_VARIABLE "GPUERG_CHANNEL"
#define ERG_CHANNEL_RECEIVERS_VARIABLE "GPUERG_RECEIVERS"
#define ERG_CHANNEL_PATH_FORMAT "/dev/shm/%s/socket"
#define ERG_CHANNEL_ANCESTOR_FORMAT "gpuerg-channel-of-%d"

/* The injector traces a CUDA program into the channel. Its folder is gpuerg/ beside libgpuerg, in
 * the build tree and once installed. CUDA_INJECTION64_PATH and NVTX_INJECTION64_PATH name it. */
#define ERG_INJECTOR_FILE "gpuerg/libgpuerg-inject.so"
/* Turns replay on: the whole milliseconds that it may add to each process. */
#define ERG_REPLAY_VARIABLE "GPUERG_REPLAY_MILLISECONDS"
/* Traces only a part of the time. Four whole numbers of microseconds, with spaces between them: the
 * start and the end, on the clock of erg_now(), a window's length and the first period; the last
 * three are 0 for none. The receiver has to account for the rest of the time. */
#define ERG_SCHEDULE_VARIABLE "GPUERG_SCHEDULE"
/* The name of a kernel that stands for time in which work was not traced. */
#define ERG_UNTRACED_NAME "(untraced)"
/* The module of the work that PyTorch's compiler launches to tune its kernels. */
#define ERG_COMPILING_NAME "(compiling)"
/* A folder with the loops of earlier runs, in a file for each device's name. A line has a kernel's
 * grid and block, its dynamic shared bytes and registers, its nanoseconds in the program and in the
 * loop, its milliwatts above idle and its name, with spaces between them. Later lines count first.
 */
#define ERG_REMEMBERED_VARIABLE "GPUERG_REMEMBERED_REPLAYS"
/* If it is set, work has a site. */
#define ERG_SITES_VARIABLE "GPUERG_SITES"
/* Turns hardware counters on: "auto" where their costs are known, or "on" everywhere. */
#define ERG_COUNTERS_VARIABLE "GPUERG_COUNTERS"
/* A file to which the injector appends what it does, and why. */
#define ERG_INJECTOR_LOG_VARIABLE "GPUERG_INJECT_LOG"

enum {
    ERG_CHANNEL_VERSION = 1,
    ERG_CHANNEL_DATA_OFFSET = 1 << 16, /* a multiple of every page size */
    ERG_CHANNEL_MAX_RECORD_BYTES = 1 << 16,
    ERG_REPLAY_DEFAULT_MILLISECONDS = 18000,
};

/* Starts the memfd. The ring fills it from ERG_CHANNEL_DATA_OFFSET to its end; byte N of the stream
 * of records is at N modulo the ring's size. The counts only grow. All access is atomic. */
typedef struct erg_channel_header {
    uint64_t version;
    uint64_t written_bytes; /* by the sender, after whole records */
    uint64_t lost_records;  /* by the sender: those for which there was no room */
    uint64_t read_bytes;    /* by the receiver: the sender may write over these */
    uint64_t withholds;     /* by the sender: 1 while it has work that it has yet to write */
} erg_channel_header;

/* A receiver skips the kinds that it does not know. */
typedef enum erg_channel_kind {
    ERG_CHANNEL_REGION = 1,
    ERG_CHANNEL_NAME = 2,
    ERG_CHANNEL_KERNEL = 3,
    ERG_CHANNEL_TRANSFER = 4,
    ERG_CHANNEL_RANGE = 5,
    ERG_CHANNEL_LOSSES = 6,
    ERG_CHANNEL_NOTICE = 7,
    ERG_CHANNEL_REPLAY = 8,
    ERG_CHANNEL_COUNTS = 9,
    ERG_CHANNEL_HOLD = 10,
    ERG_CHANNEL_REMEMBERED = 12,
    ERG_CHANNEL_OPEN = 32,
    ERG_CHANNEL_CLOSE = 33,
    ERG_CHANNEL_UNITS = 34,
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

/* To listed receivers only: a span that has begun, and that ends with its process unless it is
 * closed. Followed by the same two strings. It may be repeated, to give the start. */
typedef struct erg_channel_open {
    erg_channel_record record;
    uint64_t id;  /* that no other open span of the process has */
    double start; /* NaN while its queued work has yet to start */
} erg_channel_open;

/* Its region follows, or it has been counted as lost. */
typedef struct erg_channel_close {
    erg_channel_record record;
    uint64_t id;
} erg_channel_close;

/* The work of one region, before or after that. Followed by the same two strings. */
typedef struct erg_channel_units {
    erg_channel_record record;
    double count;
    char unit[32]; /* NUL-terminated */
    uint64_t id;   /* as in erg_channel_open */
} erg_channel_units;

/* The rest come from the injector. Times are seconds on the clock of erg_now(). Records arrive up
 * to a second late, and not in the order of time. */

/* Followed by a NUL-terminated string, which later records of the same ring give by its id. Ids
 * count up from 1, and 0 stands for none. The string is one of:
 * - a kernel's name, mangled;
 * - a device's UUID, as "GPU-" and 8-4-4-4-12 lower-case digits (for MIG, the instance's);
 * - a path of NVTX ranges, outermost first, with a line feed between them;
 * - a site, which is where the program launched some work: the ids of the six names below, in
 *   decimal, with a space between them;
 * - a phase: "forward", "backward" or "optimizer";
 * - a path of modules, like that of ranges. One of several like layers is "*" and its number;
 * - an operator;
 * - its inputs, as "bf16[8,768], f32[768]";
 * - a stack, outermost first, with a line feed between frames. A frame is a function, a file and a
 *   line, with tabs between them; or nothing, a binary and an address in it, which starts "0x";
 * - what a compiled kernel has further in than those: a path of modules, two line feeds and a
 *   stack. Either may be empty. */
typedef struct erg_channel_name {
    erg_channel_record record;
    uint32_t id;
} erg_channel_name;

/* When and where something ran on a GPU. */
typedef struct erg_channel_work {
    double start;
    double end;
    uint32_t device; /* a name; 0 if the driver did not tell */
    uint32_t stream;
    uint32_t range;    /* a name: the NVTX ranges that were open at its launch */
    uint32_t in_graph; /* 1 or 0 */
} erg_channel_work;

typedef struct erg_channel_kernel {
    erg_channel_record record;
    erg_channel_work work;
    uint32_t name;
    /* With replay: shared by this ring's launches of one device, name, grid, block and shared
     * memory that take about as long, and by no others. 0 without replay. */
    uint32_t key;
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t registers; /* per thread */
    uint32_t static_shared_bytes;
    uint32_t dynamic_shared_bytes;
    uint32_t site; /* a name */
} erg_channel_kernel;

typedef enum erg_channel_direction {
    ERG_CHANNEL_COPY_OTHER = 0,
    ERG_CHANNEL_COPY_TO_DEVICE = 1,
    ERG_CHANNEL_COPY_TO_HOST = 2,
    ERG_CHANNEL_COPY_IN_DEVICE = 3,
    ERG_CHANNEL_COPY_TO_PEER = 4,
    ERG_CHANNEL_MEMSET = 5,
} erg_channel_direction;

/* A copy or a memset. */
typedef struct erg_channel_transfer {
    erg_channel_record record;
    erg_channel_work work;
    uint64_t bytes;
    uint32_t direction;
    uint32_t site; /* a name */
} erg_channel_transfer;

/* An NVTX range, as the host thread passed through it. */
typedef struct erg_channel_range {
    erg_channel_record record;
    double start;
    double end;
    uint32_t path; /* a name, which ends with this range's own */
    uint32_t thread;
} erg_channel_range;

/* Since the last such record. */
typedef struct erg_channel_losses {
    erg_channel_record record;
    uint64_t skipped; /* with zero or reversed times, or duplicates */
    uint64_t dropped; /* by CUPTI, or for lack of memory */
} erg_channel_losses;

/* Followed by two NUL-terminated strings: a warning's code, such as "no_cupti" or
 * "other_profiler", and its message. */
typedef struct erg_channel_notice {
    erg_channel_record record;
} erg_channel_notice;

/* One attempt to measure the kernels of one key by looping a launch. Followed by a NUL-terminated
 * string: empty if the loop is valid, or else why it was skipped or rejected. A key can have
 * several attempts, at most one of them valid. No record is sent of what ran in the interval. One
 * with the key 0 only tells of time that replay took.
 *
 * The loop pauses every few milliseconds to stay below the power cap. With a mean power P over the
 * steady interval, of length T, one launch takes (P - idle) * T / launches joules above idle. */
typedef struct erg_channel_replay {
    erg_channel_record record;
    double start; /* all that is to be left out of the totals; start == end if nothing ran */
    double end;
    double steady_start; /* the loop had by then run for longer than the sensor lags */
    double steady_end;
    double looped_seconds;   /* the mean of one launch in the loop, without pauses */
    double original_seconds; /* the mean of the program's own launches with this key */
    uint64_t launches;       /* in the steady interval */
    uint32_t device;         /* a name */
    uint32_t name;
    uint32_t key;
    uint32_t reserved;
} erg_channel_replay;

/* In place of a key's valid attempt: what its loop gave in an earlier run. */
typedef struct erg_channel_remembered {
    erg_channel_record record;
    double dynamic_watts; /* above idle, while a launch of the loop ran */
    double looped_seconds;
    uint32_t key;
    uint32_t reserved;
} erg_channel_remembered;

typedef enum erg_counter {
    ERG_COUNTER_CYCLES = 0,        /* of the multiprocessors' clock */
    ERG_COUNTER_TENSOR_CYCLES = 1, /* of a multiprocessor's four tensor cores together */
    ERG_COUNTER_INSTRUCTIONS = 2,  /* of all threads */
    ERG_COUNTER_L1_WAVEFRONTS = 3, /* through L1 and shared memory */
    ERG_COUNTER_L2_SECTORS = 4,
    ERG_COUNTER_DRAM_READ_BYTES = 5,
    ERG_COUNTER_DRAM_WRITTEN_BYTES = 6,
    ERG_COUNTERS = 7,
} erg_counter;

/* One sample of a whole GPU's hardware counters. */
typedef struct erg_channel_counts {
    erg_channel_record record;
    double start;
    double end;
    uint32_t device; /* a name */
    uint32_t reserved;
    double counts[ERG_COUNTERS];
} erg_channel_counts;

/* The time for which the counters were set up for sampling, which raises the GPU's power. */
typedef struct erg_channel_hold {
    erg_channel_record record;
    double start;
    double end;
    uint32_t device; /* a name */
    uint32_t reserved;
} erg_channel_hold;

#endif
