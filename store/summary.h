/* What a run measured, whether it comes from the monitor or from a recording. */
#ifndef STORE_SUMMARY_H
#define STORE_SUMMARY_H

#include "store/row.h"

#include <gpuerg/analysis.h>
#include <gpuerg/monitor.h>
#include <gpuerg_private.h>

/* The rows of a recording's `metadata` and `warnings`, which docs/formats.md describes. */
typedef struct {
    const char *gpuerg_version, *host;
    int64_t pid, gpuerg_pid;
    text_list command;
    double start_seconds, start_unix_seconds, written_seconds, stop_seconds;
    int64_t exit_code, signal;
    text_list neighbours;
    double budget_joules, budget_reached_seconds;
    /* Its place in a job: */
    const char *job, *step, *launcher, *boot_id;
    int64_t rank, rank_count;
    double clock_offset_seconds;
    /* Carbon: */
    double co2_grams_per_kwh, cpu_co2_grams_per_kwh, pue, price_per_kwh;
    const char *co2_source;
    int64_t co2_has_gap;
    /* What its program sent: */
    const char *profile; /* "trace", "replay" or "" */
    double trace_start_seconds, trace_end_seconds, trace_window_seconds, trace_period_seconds;
    int64_t lost_spans, unmeasured_spans;
    int64_t traced_processes, skipped_launches, dropped_launches, unmeasured_launches;
    warning_list warnings;
} run_metadata;

extern const record_type metadata_type;

/* A time for which hardware counters were held, and what that added to the board's power. */
typedef struct {
    double start, end;
    double watts, watts_error;
    double joules_before, error_before; /* of the earlier ones together */
} sampling_hold;

typedef struct {
    erg_device_identity identity;
    erg_sensor_model model;
    erg_energy energy;
    erg_use use;                /* once a GPU is known not to count, its kind is ERG_DEVICE_OTHER */
    const sampling_hold *holds; /* in order, and in the arena; `energy` is without them */
    size_t hold_count;
} device_summary;

typedef struct {
    run_metadata metadata;
    device_summary *devices;
    size_t device_count;
    row_table regions;
    count_list own_programs; /* in a job, the ids by which its machine's ranks go */
} run_summary;

run_metadata metadata_create(void);
run_summary summary_create(void);
void summary_destroy(run_summary *summary);

/* Valid until the next is added. */
device_summary *summary_add_device(run_summary *summary);

/* NULL if none has that unique id. */
const device_summary *summary_find_device(const run_summary *summary, const char *unique_id);

/* Makes what a reading says of one of `own_programs` count as the measured program's. */
void summary_adopt(const run_summary *summary, erg_reading *reading);

bool metadata_is_replayed(const run_metadata *metadata);

/* Its start is NaN if all the time was to be traced. */
erg_schedule metadata_schedule(const run_metadata *metadata);

/* Whether the program was ended in a way that let nothing hand over its last kernels. */
bool metadata_may_lack_its_end(const run_metadata *metadata);

#endif
