/* Streams a run into a recording. After a failure the calls do nothing, what was committed stays
 * readable, and writer_close() reports the cause. */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

#include "store/contents.h"

#include <gpuerg/channel.h>
#include <gpuerg_private.h>

#include <sys/types.h>

typedef struct recording_writer recording_writer;

/* Never replaces a file. Returns NULL, or the cause of a failure, which the caller frees. */
char *writer_create(const char *path, recording_writer **created);

/* Removes the file, for a program that never started. */
void writer_discard(recording_writer *writer);

/* NULL, or the cause of a failure, which the caller frees. */
char *writer_close(recording_writer *writer);

/* NULL while all is well. */
const char *writer_failure(const recording_writer *writer);

void writer_add_device(recording_writer *writer, size_t id, const device_summary *device);
void writer_set_metadata(recording_writer *writer, const run_metadata *metadata);
/* Of a GPU, which counts until this says otherwise. */
void writer_set_use(recording_writer *writer, size_t device, erg_use use);
void writer_add_readings(recording_writer *writer, size_t device, const erg_reading *readings,
                         size_t count);
void writer_add_region(recording_writer *writer, size_t device, const char *label, double start,
                       double end, pid_t pid);
void writer_add_units(recording_writer *writer, size_t device, const char *label,
                      const erg_channel_units *units);
bool writer_has_units(recording_writer *writer, size_t device, const char *label);
void writer_add_total(recording_writer *writer, size_t device, double start, double end,
                      double joules);
void writer_set_energy(recording_writer *writer, size_t device, const erg_energy *energy);

/* The id of a label, which is added if it is new. */
int64_t writer_label(recording_writer *writer, const char *kind, const char *name);

void writer_add_kernel(recording_writer *writer, int64_t id, const recorded_kernel *kernel);

/* `labels` are those of a recorded_site's members, in order. */
void writer_add_site(recording_writer *writer, int64_t id, const int64_t labels[SITE_LABELS]);

/* False for a launch that is there already. */
bool writer_add_launch(recording_writer *writer, const recorded_launch *launch);
void writer_add_remembered(recording_writer *writer, int64_t replay_key,
                           const erg_channel_remembered *loop);
void writer_remove_launch(recording_writer *writer, double start, int64_t kernel, int64_t stream);
void writer_add_range(recording_writer *writer, int64_t label, const erg_channel_range *range,
                      pid_t pid);

/* Takes the device, the label and the key from `kernel`. */
void writer_add_replay(recording_writer *writer, const recorded_kernel *kernel,
                       const erg_channel_replay *replay, const char *failure);

void writer_add_hold(recording_writer *writer, int64_t device, const erg_channel_hold *hold);
void writer_add_counts(recording_writer *writer, int64_t device, const erg_channel_counts *sample);
void writer_set_costs(recording_writer *writer, int64_t device, const erg_count_costs *costs);

/* From here on, what was added survives kill -9. While a reader holds the file, it does not wait:
 * the next commit takes these rows too. */
void writer_commit(recording_writer *writer);

#endif
