#include "store/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BUDGET_STATUS = 124, SIGNAL_STATUS_BASE = 128 };

/* Results show some of them too. */
#define FACT(member, kind, results)                                                                \
    { #member, FIELD_##kind, offsetof(run_metadata, member), .shown_in = IN_RECORDING | (results) }

static const field_spec facts[] = {FACT(gpuerg_version, TEXT, 0),
                                   FACT(command, TEXTS, IN_RUN | IN_JOB),
                                   FACT(host, TEXT, IN_RUN),
                                   FACT(pid, COUNT, 0),
                                   FACT(gpuerg_pid, COUNT, 0),
                                   FACT(job, TEXT, IN_RUN | IN_JOB),
                                   FACT(step, TEXT, IN_RUN),
                                   FACT(launcher, TEXT, 0),
                                   FACT(boot_id, TEXT, 0),
                                   FACT(rank, COUNT, IN_RUN),
                                   FACT(rank_count, COUNT, IN_RUN),
                                   FACT(clock_offset_seconds, NUMBER, 0),
                                   FACT(start_seconds, NUMBER, 0),
                                   FACT(start_unix_seconds, NUMBER, 0),
                                   FACT(written_seconds, NUMBER, 0),
                                   FACT(stop_seconds, NUMBER, 0),
                                   FACT(exit_code, COUNT, IN_RUN | IN_JOB),
                                   FACT(signal, COUNT, IN_RUN),
                                   FACT(neighbours, TEXTS, IN_RUN),
                                   FACT(budget_joules, NUMBER, IN_RUN),
                                   FACT(budget_reached_seconds, NUMBER, IN_RUN),
                                   FACT(co2_grams_per_kwh, NUMBER, 0),
                                   FACT(cpu_co2_grams_per_kwh, NUMBER, 0),
                                   FACT(co2_source, TEXT, 0),
                                   FACT(co2_has_gap, COUNT, 0),
                                   FACT(pue, NUMBER, 0),
                                   FACT(price_per_kwh, NUMBER, 0),
                                   FACT(profile, TEXT, 0),
                                   FACT(trace_start_seconds, NUMBER, 0),
                                   FACT(trace_end_seconds, NUMBER, 0),
                                   FACT(trace_window_seconds, NUMBER, 0),
                                   FACT(trace_period_seconds, NUMBER, 0),
                                   FACT(lost_spans, COUNT, IN_RUN),
                                   FACT(unmeasured_spans, COUNT, 0),
                                   FACT(traced_processes, COUNT, 0),
                                   FACT(skipped_launches, COUNT, 0),
                                   FACT(dropped_launches, COUNT, 0),
                                   FACT(unmeasured_launches, COUNT, 0),
                                   {0}};

const record_type metadata_type = {sizeof(run_metadata), facts, NULL};

run_metadata metadata_create(void) {
    run_metadata metadata;
    record_clear(&metadata_type, &metadata);
    return metadata;
}

run_summary summary_create(void) {
    return (run_summary){.metadata = metadata_create()};
}

void summary_destroy(run_summary *summary) {
    free(summary->regions.rows);
    free(summary->devices);
}

device_summary *summary_add_device(run_summary *summary) {
    summary->devices =
        xresize(summary->devices, summary->device_count + 1, sizeof *summary->devices);
    device_summary *device = &summary->devices[summary->device_count++];
    *device = (device_summary){.identity = ERG_INIT(erg_device_identity),
                               .model = ERG_INIT(erg_sensor_model),
                               .energy = unknown_energy(NAN)};
    return device;
}

const device_summary *summary_find_device(const run_summary *summary, const char *unique_id) {
    for (size_t i = 0; i < summary->device_count; i++)
        if (strcmp(summary->devices[i].identity.unique_id, unique_id) == 0)
            return &summary->devices[i];
    return NULL;
}

void summary_adopt(const run_summary *summary, erg_reading *reading) {
    erg_reading_kind kind = reading->kind;
    if (kind != ERG_READING_CONTEXT && kind != ERG_READING_HOLDER && kind != ERG_READING_QUEUED &&
        kind != ERG_READING_AWAKE)
        return;
    for (size_t i = 0; i < summary->own_programs.count; i++)
        if (reading->value == (double)summary->own_programs.items[i])
            reading->value = 0;
}

bool metadata_is_replayed(const run_metadata *metadata) {
    return strcmp(metadata->profile, "replay") == 0;
}

erg_schedule metadata_schedule(const run_metadata *metadata) {
    return (erg_schedule){metadata->trace_start_seconds,
                          fmin(metadata->trace_end_seconds, INFINITY),
                          metadata->trace_window_seconds, metadata->trace_period_seconds};
}

/* A shell tells of a signal by its exit status, and a recording that was cut off has none. */
bool metadata_may_lack_its_end(const run_metadata *metadata) {
    int64_t status = metadata->exit_code;
    return status < 0 || status == BUDGET_STATUS || status > SIGNAL_STATUS_BASE;
}
