#include "store/contents.h"

#include "common/arena.h"
#include "common/limits.h"
#include "common/times.h"
#include "store/database.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define READINGS "SELECT device, start_seconds, end_seconds, kind, value FROM readings "
#define KNOWN_READING "kind BETWEEN 1 AND 13"
#define TOTALS "SELECT device, start_seconds, end_seconds, joules FROM totals "

enum { BRIEF_LAUNCH_COLUMNS = 7 };

const char *const work_kind_names[WORK_KINDS] = {"kernel", "copy", "memset"};

typedef struct {
    int64_t id; /* first, as the key */
    const char *name;
} known_label;

const char *recording_label(recording_reader *reader, int64_t label) {
    known_label **found = tfind(&(known_label){.id = label}, &reader->labels, compare_int64);
    if (found)
        return (*found)->name;
    if (!reader->label_query)
        reader->label_query = database_query(reader, "SELECT name FROM labels WHERE rowid = ?");
    sqlite3_stmt *row = reader->label_query;
    sqlite3_bind_int64(row, 1, label);
    known_label *added = xalloc(sizeof *added);
    *added = (known_label){label, intern(database_next(reader, row) ? column_text(row, 0) : "")};
    sqlite3_reset(row);
    if (!tsearch(added, &reader->labels, compare_int64))
        out_of_memory();
    return added->name;
}

static recording_cursor cursor_of(recording_reader *reader, size_t index_count, const char *sql) {
    return (recording_cursor){reader, database_query(reader, sql), index_count};
}

/* Without rows in a recording that lacks the table, as those of 1.0.0 do. */
static recording_cursor optional_cursor(recording_reader *reader, const char *table,
                                        size_t index_count, const char *sql) {
    return database_has_table(reader, table) ? cursor_of(reader, index_count, sql)
                                             : (recording_cursor){.reader = reader};
}

static recording_cursor cursor_of_device(recording_reader *reader, size_t device, const char *sql) {
    recording_cursor cursor = cursor_of(reader, device + 1, sql);
    sqlite3_bind_int64(cursor.rows, 1, (int64_t)device);
    return cursor;
}

/* Every row starts with the number of a device or a kernel. */
static bool advance(recording_cursor *cursor, const char *thing, size_t *index) {
    if (!cursor->rows || !database_next(cursor->reader, cursor->rows)) {
        sqlite3_finalize(cursor->rows);
        cursor->rows = NULL;
        return false;
    }
    double value = column_number(cursor->rows, 0);
    bool is_there = value >= 0 && value < (double)cursor->index_count;
    *index = is_there ? (size_t)value : 0;
    if (!is_there)
        recording_fail(cursor->reader, "it is damaged: a row names a %s that is not there", thing);
    return is_there;
}

static bool check_times(recording_cursor *cursor, double start, double end) {
    if (!is_time_span(start, end))
        recording_fail(cursor->reader, "it is damaged: a row's times make no sense");
    return !cursor->reader->failure;
}

/* Most go on with a start and an end. */
static bool read_times(recording_cursor *cursor, double *start, double *end) {
    *start = column_number(cursor->rows, 1);
    *end = column_number(cursor->rows, 2);
    return check_times(cursor, *start, *end);
}

recording_cursor recording_readings(recording_reader *reader, size_t device_count) {
    return cursor_of(reader, device_count, READINGS "WHERE " KNOWN_READING " ORDER BY rowid");
}

recording_cursor recording_readings_from(recording_reader *reader, size_t device, double time) {
    recording_cursor cursor = cursor_of_device(
        reader, device,
        READINGS "WHERE device = ?1 AND " KNOWN_READING " AND rowid >= coalesce((SELECT rowid FROM "
                 "readings WHERE ?2 NOT NULL AND device = ?1 AND start_seconds < ?2 "
                 "ORDER BY rowid DESC LIMIT 1), -9223372036854775807) ORDER BY rowid");
    if (isfinite(time))
        sqlite3_bind_double(cursor.rows, 2, time);
    return cursor;
}

recording_cursor recording_suspends(recording_reader *reader) {
    return cursor_of(reader, 1, READINGS "WHERE kind = 6 AND device = 0");
}

bool next_reading(recording_cursor *cursor, size_t *device, erg_reading *reading) {
    if (!advance(cursor, "device", device))
        return false;
    sqlite3_stmt *row = cursor->rows;
    *reading = (erg_reading){(erg_reading_kind)sqlite3_column_int(row, 3), column_number(row, 1),
                             column_number(row, 2), column_number(row, 4)};
    return check_times(cursor, reading->start, reading_end(reading));
}

recording_cursor recording_totals(recording_reader *reader, size_t device_count) {
    return cursor_of(reader, device_count, TOTALS "ORDER BY rowid");
}

recording_cursor recording_last_totals(recording_reader *reader, size_t device) {
    return cursor_of_device(reader, device, TOTALS "WHERE device = ? ORDER BY rowid DESC");
}

recording_cursor recording_power_samples(recording_reader *reader, size_t device_count) {
    return cursor_of(reader, device_count,
                     "SELECT device, start_seconds, start_seconds, value FROM readings "
                     "WHERE kind = 2 ORDER BY 2");
}

bool next_amount(recording_cursor *cursor, recorded_amount *amount) {
    if (!advance(cursor, "device", &amount->device))
        return false;
    amount->value = column_number(cursor->rows, 3);
    return read_times(cursor, &amount->start, &amount->end);
}

recording_cursor recording_spans(recording_reader *reader, span_kind kind, size_t device_count) {
    static const char *const queries[] = {
        [SPAN_REGION] = "SELECT device, start_seconds, end_seconds, label FROM spans "
                        "CROSS JOIN labels ON labels.rowid = spans.label "
                        "WHERE labels.kind = 'region' ORDER BY start_seconds",
        [SPAN_RANGE] = "SELECT 0, start_seconds, end_seconds, label, pid, thread FROM ranges "
                       "ORDER BY start_seconds",
        [SPAN_REPLAY] = "SELECT device, start_seconds, end_seconds, label FROM replays "
                        "WHERE end_seconds > start_seconds ORDER BY start_seconds",
        [SPAN_LAUNCH] =
            "SELECT device, start_seconds, end_seconds, label FROM launches "
            "CROSS JOIN kernels ON kernels.id = launches.kernel ORDER BY start_seconds"};
    return cursor_of(reader, kind == SPAN_RANGE ? 1 : device_count, queries[kind]);
}

bool next_span(recording_cursor *cursor, recorded_span *span) {
    if (!advance(cursor, "device", &span->device))
        return false;
    bool is_range = sqlite3_column_count(cursor->rows) > 4;
    span->label = sqlite3_column_int64(cursor->rows, 3);
    span->pid = is_range ? sqlite3_column_int64(cursor->rows, 4) : 0;
    span->thread = is_range ? sqlite3_column_int64(cursor->rows, 5) : 0;
    return read_times(cursor, &span->start, &span->end);
}

recording_cursor recording_units(recording_reader *reader, size_t device_count) {
    return optional_cursor(reader, "units", device_count,
                           "SELECT device, label, unit, count, regions FROM units");
}

bool next_units(recording_cursor *cursor, recorded_units *units) {
    if (!advance(cursor, "device", &units->device))
        return false;
    sqlite3_stmt *row = cursor->rows;
    units->label = sqlite3_column_int64(row, 1);
    units->unit = intern(column_text(row, 2));
    units->count = column_number(row, 3);
    units->regions = sqlite3_column_int64(row, 4);
    return true;
}

/* A kind that a later version adds has no grid, as a copy has none. */
static work_kind kind_named(const char *name) {
    for (work_kind kind = 0; kind < WORK_KINDS; kind++)
        if (strcmp(name, work_kind_names[kind]) == 0)
            return kind;
    return WORK_COPY;
}

static recorded_kernel read_kernel(sqlite3_stmt *row, size_t device) {
    int column = 2;
    recorded_kernel kernel = {.device = (int64_t)device};
    kernel.kind = kind_named(column_text(row, column++));
    kernel.label = sqlite3_column_int64(row, column++);
    kernel.replay_key = sqlite3_column_int64(row, column++);
    for (int i = 0; i < 3; i++)
        kernel.grid[i] = (uint32_t)sqlite3_column_int64(row, column++);
    for (int i = 0; i < 3; i++)
        kernel.block[i] = (uint32_t)sqlite3_column_int64(row, column++);
    kernel.registers = (uint32_t)sqlite3_column_int64(row, column++);
    kernel.static_shared_bytes = (uint32_t)sqlite3_column_int64(row, column++);
    kernel.dynamic_shared_bytes = (uint32_t)sqlite3_column_int64(row, column);
    return kernel;
}

recorded_kernel *recording_read_kernels(recording_reader *reader, size_t device_count,
                                        size_t *count) {
    recording_cursor cursor =
        cursor_of(reader, device_count,
                  "SELECT device, id, kind, label, replay_key, grid_x, grid_y, grid_z, block_x, "
                  "block_y, block_z, registers, static_shared_bytes, dynamic_shared_bytes "
                  "FROM kernels ORDER BY id");
    recorded_kernel *kernels = xalloc(sizeof *kernels);
    size_t device;
    *count = 0;
    while (advance(&cursor, "device", &device) &&
           database_has_room(reader, *count, LIMIT_KERNELS, "kernels")) {
        if (column_number(cursor.rows, 1) != (double)*count)
            recording_fail(reader, "it is damaged: a kernel is missing");
        kernels = xgrow(kernels, *count, sizeof *kernels);
        kernels[(*count)++] = read_kernel(cursor.rows, device);
    }
    return kernels;
}

recorded_site *recording_read_sites(recording_reader *reader, size_t *count) {
    const char *sql = "SELECT id, phase, module, operator, inputs, stack FROM sites ORDER BY id";
    recorded_site *sites = xalloc(sizeof *sites);
    sqlite3_stmt *rows = database_has_table(reader, "sites") ? database_query(reader, sql) : NULL;
    *count = 0;
    while (rows && database_next(reader, rows) &&
           database_has_room(reader, *count, LIMIT_SITES, "sites")) {
        if (column_number(rows, 0) != (double)*count + 1)
            recording_fail(reader, "it is damaged: a site is missing");
        const char *texts[SITE_LABELS];
        for (int i = 0; i < SITE_LABELS; i++)
            texts[i] = recording_label(reader, sqlite3_column_int64(rows, i + 1));
        sites = xgrow(sites, *count, sizeof *sites);
        sites[(*count)++] = (recorded_site){texts[0], texts[1], texts[2], texts[3], texts[4]};
    }
    sqlite3_finalize(rows);
    return sites;
}

/* Recordings of 1.0.0 have neither the sites' table nor their column. */
recording_cursor recording_launches(recording_reader *reader, size_t kernel_count,
                                    bool is_detailed) {
    char *sql = text_format(
        "SELECT kernel, start_seconds, end_seconds, range, bytes, %s, in_graph%s FROM launches "
        "ORDER BY 2",
        database_has_table(reader, "sites") ? "site" : "0", is_detailed ? ", stream, pid" : "");
    recording_cursor cursor = cursor_of(reader, kernel_count, sql);
    free(sql);
    return cursor;
}

bool next_launch(recording_cursor *cursor, recorded_launch *launch) {
    size_t kernel;
    if (!advance(cursor, "kernel", &kernel))
        return false;
    sqlite3_stmt *row = cursor->rows;
    *launch = (recorded_launch){.kernel = (int64_t)kernel,
                                .range = sqlite3_column_int64(row, 3),
                                .bytes = sqlite3_column_int64(row, 4),
                                .site = sqlite3_column_int64(row, 5),
                                .in_graph = sqlite3_column_int64(row, 6)};
    if (sqlite3_column_count(row) > BRIEF_LAUNCH_COLUMNS) {
        launch->stream = sqlite3_column_int64(row, 7);
        launch->pid = sqlite3_column_int64(row, 8);
    }
    return read_times(cursor, &launch->start, &launch->end);
}

recording_cursor recording_remembered(recording_reader *reader, size_t kernel_count) {
    return optional_cursor(
        reader, "remembered", kernel_count,
        "SELECT kernel, dynamic_watts, looped_seconds FROM remembered JOIN "
        "(SELECT replay_key, min(id) AS kernel FROM kernels WHERE replay_key != 0 "
        "GROUP BY replay_key) USING (replay_key)");
}

bool next_remembered(recording_cursor *cursor, remembered_loop *loop) {
    if (!advance(cursor, "kernel", &loop->kernel))
        return false;
    loop->dynamic_watts = column_number(cursor->rows, 1);
    loop->looped_seconds = column_number(cursor->rows, 2);
    return true;
}

recording_cursor recording_replays(recording_reader *reader, size_t device_count) {
    return cursor_of(
        reader, device_count,
        "SELECT device, start_seconds, end_seconds, coalesce(kernel, -1), failure, "
        "steady_start_seconds, steady_end_seconds, launches, looped_seconds FROM replays LEFT JOIN "
        "(SELECT replay_key, min(id) AS kernel FROM kernels WHERE replay_key != 0 "
        "GROUP BY replay_key) USING (replay_key) ORDER BY replays.rowid");
}

bool next_replay(recording_cursor *cursor, recorded_replay *replay) {
    if (!advance(cursor, "device", &replay->device))
        return false;
    sqlite3_stmt *row = cursor->rows;
    replay->kernel = sqlite3_column_int64(row, 3);
    replay->failure = intern(column_text(row, 4));
    replay->steady_start = column_number(row, 5);
    replay->steady_end = column_number(row, 6);
    replay->launches = sqlite3_column_int64(row, 7);
    replay->looped_seconds = column_number(row, 8);
    return read_times(cursor, &replay->start, &replay->end);
}

recording_cursor recording_counts(recording_reader *reader, size_t device_count) {
    return optional_cursor(
        reader, "counts", device_count,
        "SELECT device, start_seconds, end_seconds, cycles, tensor_cycles, "
        "instructions, l1_wavefronts, l2_sectors, dram_read_bytes, dram_written_bytes "
        "FROM counts ORDER BY 2");
}

bool next_counts(recording_cursor *cursor, size_t *device, erg_channel_counts *sample) {
    const int first_column = 3;
    if (!advance(cursor, "device", device))
        return false;
    for (int i = 0; i < ERG_COUNTERS; i++) {
        sample->counts[i] = column_number(cursor->rows, first_column + i);
        if (!(sample->counts[i] >= 0 && sample->counts[i] < LIMIT_COUNT))
            recording_fail(cursor->reader, "it is damaged: a counter's sample makes no sense");
    }
    return read_times(cursor, &sample->start, &sample->end);
}

recording_cursor recording_holds(recording_reader *reader, size_t device_count) {
    return optional_cursor(
        reader, "holds", device_count,
        "SELECT device, start_seconds, end_seconds, 0, 0, 0 FROM holds ORDER BY 2");
}

bool recording_read_costs(recording_reader *reader, size_t device, erg_count_costs *costs) {
    if (!database_has_table(reader, "costs"))
        return false;
    recording_cursor cursor = cursor_of_device(
        reader, device,
        "SELECT device, tensor_cycles, instructions, l1_wavefronts, l2_sectors, dram_read_bytes, "
        "dram_written_bytes, deviation FROM costs WHERE device = ?");
    bool is_there = false;
    for (; advance(&cursor, "device", &device); is_there = true) {
        *costs = (erg_count_costs){.deviation = column_number(cursor.rows, ERG_COUNTERS)};
        for (int i = ERG_COUNTER_CYCLES + 1; i < ERG_COUNTERS; i++)
            costs->joules[i] = column_number(cursor.rows, i);
        if (!erg_costs_are_sound(costs))
            recording_fail(reader, "it is damaged: the counters' costs make no sense");
    }
    return is_there && !reader->failure;
}
