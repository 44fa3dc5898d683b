/* What a recording holds, as types. Times and the numbers of devices and kernels are checked. */
#ifndef STORE_CONTENTS_H
#define STORE_CONTENTS_H

#include "store/recording.h"

#include <gpuerg/channel.h>

/* The metadata, warnings and devices. A recording that was cut off gets a warning, and the time of
 * its last reading as its stop. */
void recording_read_summary(recording_reader *reader, run_summary *summary);

/* The devices' energies as the run itself found them. False unless it has every device's. */
bool recording_read_energies(recording_reader *reader, run_summary *summary);

/* In the arena; "" if there is no such label. */
const char *recording_label(recording_reader *reader, int64_t label);

typedef struct {
    recording_reader *reader;
    struct sqlite3_stmt *rows; /* NULL after the last */
    size_t index_count;        /* of the devices, or the kernels, that a row may name */
} recording_cursor;

/* In the order in which they were taken. */
recording_cursor recording_readings(recording_reader *reader, size_t device_count);
/* One device's, from its last reading before that time. */
recording_cursor recording_readings_from(recording_reader *reader, size_t device, double time);
recording_cursor recording_suspends(recording_reader *reader);
bool next_reading(recording_cursor *cursor, size_t *device, erg_reading *reading);

/* Only a counter's reading has an end. */
static inline double reading_end(const erg_reading *reading) {
    return reading->kind == ERG_READING_COUNTER ? reading->end : reading->start;
}

/* A device's energy over about a second, or its power at a moment. */
typedef struct {
    size_t device;
    double start;
    double end;
    double value;
} recorded_amount;

recording_cursor recording_totals(recording_reader *reader, size_t device_count);
recording_cursor recording_last_totals(recording_reader *reader, size_t device); /* backwards */
recording_cursor recording_power_samples(recording_reader *reader, size_t device_count);
bool next_amount(recording_cursor *cursor, recorded_amount *amount);

typedef enum { SPAN_REGION, SPAN_RANGE, SPAN_REPLAY, SPAN_LAUNCH } span_kind;

typedef struct {
    size_t device; /* 0 for a range, which is on the host */
    double start;
    double end;
    int64_t label;
    int64_t pid; /* these two of a range */
    int64_t thread;
} recorded_span;

/* In order of their start. */
recording_cursor recording_spans(recording_reader *reader, span_kind kind, size_t device_count);
bool next_span(recording_cursor *cursor, recorded_span *span);

/* The work of some of a label's regions. */
typedef struct {
    size_t device;
    int64_t label;
    const char *unit;
    double count;
    int64_t regions;
} recorded_units;

recording_cursor recording_units(recording_reader *reader, size_t device_count);
bool next_units(recording_cursor *cursor, recorded_units *units);

/* A copy or a memset counts as a kernel with a name of our own. */
typedef enum { WORK_KERNEL, WORK_COPY, WORK_MEMSET, WORK_KINDS } work_kind;

extern const char *const work_kind_names[WORK_KINDS];

/* It has no padding, so two can be compared as bytes. */
typedef struct {
    int64_t device;
    int64_t label;
    int64_t kind; /* a work_kind */
    int64_t grid[3];
    int64_t block[3];
    int64_t registers;
    int64_t static_shared_bytes;
    int64_t dynamic_shared_bytes;
    int64_t replay_key;
} recorded_kernel;

/* By id. The caller frees them. */
recorded_kernel *recording_read_kernels(recording_reader *reader, size_t device_count,
                                        size_t *count);

/* Where the program launched some work. The texts are as gpuerg/channel.h has them, but with every
 * address resolved, and a frame may end in a tab and its source; in the arena, and "" where
 * unknown. */
typedef struct {
    const char *phase, *module, *operator_name, *inputs, *stack;
} recorded_site;

enum { SITE_LABELS = 5 };

/* Site N is at N - 1. The caller frees them. */
recorded_site *recording_read_sites(recording_reader *reader, size_t *count);

typedef struct {
    double start;
    double end;
    int64_t kernel;
    int64_t range; /* a label, or 0 */
    int64_t site;  /* unchecked; 0 for none */
    int64_t bytes;
    int64_t stream;
    int64_t pid;
    int64_t in_graph;
} recorded_launch;

/* In order of their start. Without `is_detailed`, `stream` and `pid` are 0, which reads
 * faster. */
recording_cursor recording_launches(recording_reader *reader, size_t kernel_count,
                                    bool is_detailed);
bool next_launch(recording_cursor *cursor, recorded_launch *launch);

typedef struct {
    size_t device;
    double start;
    double end;
    int64_t kernel; /* unchecked; -1 if none has its key */
    const char *failure;
    double steady_start;
    double steady_end;
    int64_t launches;
    double looped_seconds;
} recorded_replay;

/* A kernel's loop in an earlier run. */
typedef struct {
    size_t kernel;
    double dynamic_watts;
    double looped_seconds;
} remembered_loop;

recording_cursor recording_remembered(recording_reader *reader, size_t kernel_count);
bool next_remembered(recording_cursor *cursor, remembered_loop *loop);

recording_cursor recording_replays(recording_reader *reader, size_t device_count);
bool next_replay(recording_cursor *cursor, recorded_replay *replay);

/* In order of their start. Recordings of 1.0.0 have none. */
recording_cursor recording_counts(recording_reader *reader, size_t device_count);
bool next_counts(recording_cursor *cursor, size_t *device, erg_channel_counts *sample);

/* Spans, in order of their start. Recordings of 1.0.0 have none. */
recording_cursor recording_holds(recording_reader *reader, size_t device_count);

/* Those that a calibration had learnt for the device. False if it has none. */
bool recording_read_costs(recording_reader *reader, size_t device, erg_count_costs *costs);

#endif
