/* The traced work in a recording: its kernels, and their launches in order of time. A copy or a
 * memset counts as a kernel with a name of our own. */
#ifndef CLI_RECORDING_KERNELS_H
#define CLI_RECORDING_KERNELS_H

#include "recording/reader.h"

#include <stddef.h>
#include <stdint.h>

typedef enum { CLI_WORK_KERNEL, CLI_WORK_COPY, CLI_WORK_MEMSET, CLI_WORK_KINDS } cli_work_kind;

extern const char *const cli_work_kinds[CLI_WORK_KINDS];

/* A row of `kernels`. It has no padding, so two can be compared as bytes. */
typedef struct {
    int64_t device;
    int64_t label;
    int64_t kind; /* a cli_work_kind */
    int64_t grid[3];
    int64_t block[3];
    int64_t registers;
    int64_t static_shared_bytes;
    int64_t dynamic_shared_bytes;
    int64_t replay_key;
} cli_kernel;

/* A row of `launches`. */
typedef struct {
    double start;
    double end;
    int64_t kernel;
    int64_t range; /* a label, or 0 */
    int64_t bytes;
    int64_t stream;
    int64_t pid;
    int64_t in_graph;
} cli_launch;

/* By id. The caller frees them. */
cli_kernel *cli_read_kernels(cli_reader *reader, size_t device_count, size_t *count);

/* A label's name, which the caller frees; "" if there is no such label. `query` starts as NULL,
 * and sqlite3_finalize() ends it. */
char *cli_read_label(cli_reader *reader, sqlite3_stmt **query, int64_t label);

/* Without `is_detailed`, the members after `bytes` are 0, which reads faster. */
sqlite3_stmt *cli_query_launches(cli_reader *reader, bool is_detailed);
bool cli_next_launch(cli_reader *reader, sqlite3_stmt *rows, size_t kernel_count,
                     cli_launch *launch);

#endif
