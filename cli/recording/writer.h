/* Streams a run into a recording. After a failure the calls do nothing, what was committed stays
 * readable, and cli_writer_close() reports the cause. */
#ifndef CLI_RECORDING_WRITER_H
#define CLI_RECORDING_WRITER_H

#include "recording/kernels.h"
#include "recording/summary.h"

#include <gpuerg/channel.h>

#include <sys/types.h>

typedef struct cli_writer cli_writer;

/* Never replaces a file. NULL after printing the cause. */
cli_writer *cli_writer_create(const char *path);

/* Removes the file, for a program that never started. */
void cli_writer_discard(cli_writer *writer);

/* NULL, or the cause of a failure, which the caller frees. */
char *cli_writer_close(cli_writer *writer);

/* NULL while all is well. */
const char *cli_writer_failure(const cli_writer *writer);

void cli_writer_add_device(cli_writer *writer, size_t id, const cli_device_summary *device);
void cli_writer_set_metadata(cli_writer *writer, const json_t *metadata);
void cli_writer_add_readings(cli_writer *writer, size_t device, const erg_reading *readings,
                             size_t count);
void cli_writer_add_region(cli_writer *writer, size_t device, const char *label, double start,
                           double end, pid_t pid);
void cli_writer_add_total(cli_writer *writer, size_t device, double start, double end,
                          double joules);
void cli_writer_set_energy(cli_writer *writer, size_t device, const erg_energy *energy);

/* The id of a label, which is added if it is new. */
int64_t cli_writer_label(cli_writer *writer, const char *kind, const char *name);

void cli_writer_add_kernel(cli_writer *writer, int64_t id, const cli_kernel *kernel);

/* False for a launch that is there already. */
bool cli_writer_add_launch(cli_writer *writer, const cli_launch *launch);
void cli_writer_add_range(cli_writer *writer, int64_t label, const erg_channel_range *range,
                          pid_t pid);

/* Takes the device, the label and the key from `kernel`. */
void cli_writer_add_replay(cli_writer *writer, const cli_kernel *kernel,
                           const erg_channel_replay *replay, const char *failure);

/* From here on, what was added survives kill -9. While a reader holds the file, it does not wait:
 * the next commit takes these rows too. */
void cli_writer_commit(cli_writer *writer);

#endif
