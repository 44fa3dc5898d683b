/* Moves a run's readings, regions and totals into its recording as they come. */
#ifndef CLI_RUN_RECORDER_H
#define CLI_RUN_RECORDER_H

#include "run/meter.h"
#include "run/receiver.h"
#include "run/tracer.h"
#include "store/writer.h"

#include <gpuerg_private.h>

/* How far a device's totals and readings have got, and its use as it is recorded. */
typedef struct {
    double seconds;
    double joules;
    erg_use use;
    bool is_counted;                             /* all of it, by a sound counter */
    erg_reading counter;                         /* the latest, recorded or not */
    double warned_at;                            /* likewise */
    double kept_at[ERG_READING_UTILIZATION + 1]; /* the latest that was recorded, by kind */
} cli_recorded_total;

typedef struct {
    recording_writer *writer;
    cli_receiver *receiver;
    cli_meter *meter;
    cli_tracer tracer;
    cli_recorded_total *totals;
    double next_commit;
    double last_activity; /* of a sender */
    bool has_regions;
    bool reads_every_tick;
    bool has_told_of_failure;
    int64_t unmeasured_regions;
} cli_recorder;

/* Takes over the writer. */
cli_recorder cli_recorder_start(recording_writer *writer, cli_receiver *receiver, cli_meter *meter,
                                cli_exchange *exchange);

/* Does what is due. Returns the milliseconds until it must be called again, unless the receiver's
 * listener becomes readable first. */
int cli_recorder_step(cli_recorder *recorder);

/* Takes what the senders have written. */
void cli_recorder_receive(cli_recorder *recorder);

/* After the meter has stopped, and a last receive. NULL, or the cause of a failure, which the
 * caller frees. */
char *cli_recorder_finish(cli_recorder *recorder);

#endif
