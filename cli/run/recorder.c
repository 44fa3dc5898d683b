#include "run/recorder.h"

#include "common/limits.h"
#include "common/text.h"
#include "core/message.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COMMIT_SECONDS 1.0
/* While records come: how often the rings are drained, and how long a pause ends that. */
#define DRAIN_SECONDS 0.1
#define QUIET_SECONDS 10.0
/* Untraced time has a row of each kind after this part of the run so far. The estimator waits a
 * minute for a counter, and may need three reads to place one. */
#define SPARSE_PART 0.01
#define LONGEST_SPARSE_SPACING 18.0
/* Reads this close are a probe, which keeps the counter's clock known for the next window. */
#define PROBE_SECONDS 0.015

enum { READINGS_AT_ONCE = 256 };

static void record_uses(cli_recorder *recorder) {
    const run_summary *summary = &recorder->meter->summary;
    for (size_t i = 0; i < summary->device_count; i++) {
        if (recorder->totals[i].use != summary->devices[i].use)
            writer_set_use(recorder->writer, i, summary->devices[i].use);
        recorder->totals[i].use = summary->devices[i].use;
    }
}

static void commit(cli_recorder *recorder) {
    record_uses(recorder);
    cli_tracer_write_untraced(&recorder->tracer, recorder->receiver);
    run_metadata *metadata = &recorder->meter->summary.metadata;
    metadata->written_seconds = erg_now();
    writer_set_metadata(recorder->writer, metadata);
    writer_commit(recorder->writer);
    recorder->next_commit = erg_now() + COMMIT_SECONDS;
}

cli_recorder cli_recorder_start(recording_writer *writer, cli_receiver *receiver, cli_meter *meter,
                                cli_exchange *exchange) {
    const run_summary *summary = &meter->summary;
    cli_recorder recorder = {
        .writer = writer,
        .receiver = receiver,
        .meter = meter,
        .tracer = {.writer = writer,
                   .summary = &meter->summary,
                   .monitor = meter->monitor,
                   .exchange = exchange},
        .totals = xalloc(summary->device_count * sizeof(cli_recorded_total)),
        .last_activity = -INFINITY,
    };
    for (size_t i = 0; i < summary->device_count; i++) {
        writer_add_device(writer, i, &summary->devices[i]);
        erg_count_costs costs;
        if (erg_costs_load(summary->devices[i].identity.name, &costs) == ERG_OK)
            writer_set_costs(writer, (int64_t)i, &costs);
    }
    cli_meter_update_use(meter);
    commit(&recorder);
    return recorder;
}

/* An interrupted region goes apart, or those that gave their work would lose their joules per unit.
 */
static void add_region(recording_writer *writer, size_t device, const cli_record *region,
                       pid_t pid) {
    bool is_apart = region->lacks_work && writer_has_units(writer, device, region->label);
    char *own_label = is_apart ? text_format("%s (unfinished)", region->label) : NULL;
    writer_add_region(writer, device, is_apart ? own_label : region->label, region->start,
                      region->end, pid);
    free(own_label);
}

static void record_region(const cli_record *region, pid_t pid, cli_recorder *recorder) {
    const run_summary *summary = &recorder->meter->summary;
    bool is_work = region->fixed.record.kind == ERG_CHANNEL_UNITS;
    for (size_t i = 0; i < summary->device_count; i++) {
        const erg_device_identity *identity = &summary->devices[i].identity;
        if (strcmp(region->device, identity->unique_id) == 0 ||
            (*identity->board_id && strcmp(region->device, identity->board_id) == 0)) {
            if (is_work)
                writer_add_units(recorder->writer, i, region->label, &region->fixed.units);
            else
                add_region(recorder->writer, i, region, pid);
            /* A profile's launches say it better. */
            if (!is_work && !*summary->metadata.profile)
                cli_exchange_note(recorder->tracer.exchange, i, region->start, region->end);
            recorder->last_activity = erg_now();
            recorder->has_regions = true;
            return;
        }
    }
    recorder->unmeasured_regions += !is_work;
}

static void take_record(const cli_record *record, cli_sender *sender, void *user) {
    cli_recorder *recorder = user;
    if (record->fixed.record.kind == ERG_CHANNEL_REGION ||
        record->fixed.record.kind == ERG_CHANNEL_UNITS)
        record_region(record, sender->pid, recorder);
    else
        cli_tracer_take(&recorder->tracer, record, sender);
}

static void lose_work(const cli_sender *sender, double end, void *user) {
    cli_tracer_lose(&((cli_recorder *)user)->tracer, sender, end);
}

static void read_every_tick_while_active(cli_recorder *recorder) {
    bool is_active = erg_now() - recorder->last_activity < QUIET_SECONDS;
    if (is_active != recorder->reads_every_tick && recorder->meter->monitor)
        erg_monitor_set_every_tick(recorder->meter->monitor, is_active);
    recorder->reads_every_tick = is_active;
}

void cli_recorder_receive(cli_recorder *recorder) {
    if (cli_receiver_accept(recorder->receiver))
        recorder->last_activity = erg_now();
    read_every_tick_while_active(recorder);
    cli_receiver_drain(recorder->receiver, recorder->meter->summary.metadata.stop_seconds,
                       take_record, lose_work, recorder);
    if (cli_tracer_note_counts(&recorder->tracer))
        recorder->last_activity = erg_now();
    read_every_tick_while_active(recorder);
    run_metadata *metadata = &recorder->meter->summary.metadata;
    if (recorder->receiver->has_refused_senders)
        warnings_add(
            &metadata->warnings, "senders_refused",
            "more processes than the limit of %d sent regions or kernels at once, and those "
            "of the later ones are left out",
            LIMIT_SENDERS);
    metadata->lost_spans = recorder->receiver->lost_records;
    metadata->unmeasured_spans = recorder->unmeasured_regions;
}

/* Where nothing is traced, a counter gives the total, and few of its readings will do. */
static bool is_sparse(const cli_recorder *recorder, size_t device, double time) {
    const run_metadata *run = &recorder->meter->summary.metadata;
    const cli_untraced *untraced = recorder->tracer.untraced;
    return untraced && !recorder->has_regions && recorder->totals[device].is_counted &&
           isnan(run->stop_seconds) && !cli_untraced_is_near_window(&untraced[device], run, time);
}

/* Between the rows of such a time. A recording that is cut off loses as much. */
static double sparse_spacing(const cli_recorder *recorder, double time) {
    const run_metadata *run = &recorder->meter->summary.metadata;
    /* The programs that share a board are told apart by its power from moment to moment. */
    if (run->neighbours.count > 0)
        return 0;
    return fmin(SPARSE_PART * (time - run->start_seconds), LONGEST_SPARSE_SPACING);
}

static void record_reading(cli_recorder *recorder, size_t device, const erg_reading *reading) {
    cli_recorded_total *recorded = &recorder->totals[device];
    erg_reading_kind kind = reading->kind;
    bool may_drop = is_sparse(recorder, device, reading->start);
    if (may_drop && kind == ERG_READING_POWER)
        return;
    /* A slowdown belongs to the warnings before it. */
    if (kind == ERG_READING_SLOWDOWN &&
        recorded->kept_at[ERG_READING_WARNING] < recorded->warned_at)
        return;
    if (kind == ERG_READING_WARNING)
        recorded->warned_at = reading->start;
    bool is_routine = kind == ERG_READING_WARNING || kind == ERG_READING_UTILIZATION ||
                      (kind == ERG_READING_COUNTER && reading->value >= recorded->counter.value &&
                       reading->start > recorded->counter.end + PROBE_SECONDS);
    bool is_dropped =
        may_drop && is_routine &&
        reading->start < recorded->kept_at[kind] + sparse_spacing(recorder, reading->start);
    /* The last count before a probe, a restart, a fault or a window ends the stretch that it stands
     * for. */
    if (!(may_drop && (is_routine || kind == ERG_READING_SLOWDOWN)) &&
        recorded->counter.start > recorded->kept_at[ERG_READING_COUNTER]) {
        writer_add_readings(recorder->writer, device, &recorded->counter, 1);
        recorded->kept_at[ERG_READING_COUNTER] = recorded->counter.start;
    }
    if (kind == ERG_READING_COUNTER)
        recorded->counter = *reading;
    if (is_dropped)
        return;
    if (kind < COUNT_OF(recorded->kept_at))
        recorded->kept_at[kind] = reading->start;
    writer_add_readings(recorder->writer, device, reading, 1);
}

static void record_readings(cli_recorder *recorder, size_t device) {
    erg_reading readings[READINGS_AT_ONCE];
    size_t count = READINGS_AT_ONCE;
    while (count == READINGS_AT_ONCE &&
           erg_monitor_take_readings(recorder->meter->monitor, device, readings, READINGS_AT_ONCE,
                                     &count) == ERG_OK)
        for (size_t i = 0; i < count; i++)
            record_reading(recorder, device, &readings[i]);
}

/* Differences of the running total, so that the rows add up to the final figure. */
static void record_total(cli_recorder *recorder, size_t device) {
    erg_energy energy = ERG_INIT(erg_energy);
    cli_recorded_total *recorded = &recorder->totals[device];
    if (erg_monitor_energy(recorder->meter->monitor, device, &energy) != ERG_OK)
        return;
    writer_set_energy(recorder->writer, device, &energy);
    recorded->is_counted =
        energy.method == ERG_METHOD_COUNTER &&
        !(energy.warnings & (ERG_WARNING_COUNTER_FROZEN | ERG_WARNING_IMPLAUSIBLE_POWER |
                             ERG_WARNING_SENSORS_DISAGREE));
    double start = recorder->meter->summary.metadata.start_seconds, end = start + energy.seconds;
    double spacing = is_sparse(recorder, device, end) ? sparse_spacing(recorder, end) : 0;
    if (isnan(energy.joules) || !(energy.seconds > recorded->seconds + spacing))
        return;
    writer_add_total(recorder->writer, device, start + recorded->seconds, end,
                     energy.joules - recorded->joules);
    recorded->seconds = energy.seconds;
    recorded->joules = energy.joules;
}

static void record_devices(cli_recorder *recorder) {
    for (size_t i = 0; i < recorder->meter->summary.device_count; i++) {
        record_readings(recorder, i);
        record_total(recorder, i);
    }
}

int cli_recorder_step(cli_recorder *recorder) {
    cli_recorder_receive(recorder);
    if (erg_now() >= recorder->next_commit) {
        cli_meter_update_use(recorder->meter);
        record_devices(recorder);
        commit(recorder);
    }
    const char *failure = writer_failure(recorder->writer);
    if (failure && !recorder->has_told_of_failure)
        cli_note("the recording has stopped (%s); the program and its measurement go on", failure);
    recorder->has_told_of_failure = failure != NULL;
    double pause = fmin(recorder->next_commit - erg_now(),
                        recorder->reads_every_tick ? DRAIN_SECONDS : COMMIT_SECONDS);
    return (int)ceil(1000 * fmax(pause, 0));
}

static void warn_of_withheld_work(const cli_recorder *recorder) {
    run_metadata *metadata = &recorder->meter->summary.metadata;
    if (cli_receiver_lacks_work(recorder->receiver))
        warnings_add(
            &metadata->warnings, "trace_cut_short",
            "a process was killed, left through _exit() or outlived the program before it had "
            "handed over its last kernels; that time is the row (untraced)");
}

char *cli_recorder_finish(cli_recorder *recorder) {
    warn_of_withheld_work(recorder);
    record_devices(recorder);
    commit(recorder);
    cli_tracer_free(&recorder->tracer);
    free(recorder->totals);
    return writer_close(recorder->writer);
}
