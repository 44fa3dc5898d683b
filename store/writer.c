#include "store/writer.h"

#include "common/json.h"
#include "common/text.h"
#include "store/format.h"

#include <gpuerg_private.h>

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CACHED_LABELS = 4096, PATIENCE_MILLISECONDS = 30000 };

typedef enum {
    SET_METADATA,
    SET_KIND,
    CLEAR_WARNINGS,
    ADD_WARNING,
    ADD_DEVICE,
    ADD_READING,
    FIND_LABEL,
    ADD_LABEL,
    ADD_SPAN,
    ADD_UNITS,
    FIND_UNITS,
    ADD_TOTAL,
    SET_ENERGY,
    SET_ARCHITECTURE,
    ADD_KERNEL,
    ADD_SITE,
    ADD_REMEMBERED,
    ADD_LAUNCH,
    REMOVE_LAUNCH,
    ADD_RANGE,
    ADD_REPLAY,
    ADD_COUNTS,
    ADD_HOLD,
    SET_COSTS,
    STATEMENT_COUNT
} statement_id;

static const char *const statement_texts[STATEMENT_COUNT] = {
    [SET_KIND] = "UPDATE devices SET kind = ? WHERE id = ?",
    [SET_METADATA] = "INSERT OR REPLACE INTO metadata VALUES (?, ?)",
    [CLEAR_WARNINGS] = "DELETE FROM warnings",
    [ADD_WARNING] = "INSERT OR IGNORE INTO warnings VALUES (?, ?)",
    [ADD_DEVICE] =
        ("INSERT INTO devices (" DEVICE_COLUMNS ", power_ceiling_watts) VALUES (?, ?, ?, ?, ?, ?, "
         "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
    [ADD_READING] = "INSERT INTO readings VALUES (NULL, ?, ?, ?, ?, ?)",
    [FIND_LABEL] = "SELECT id FROM labels WHERE kind = ? AND name = ?",
    [ADD_LABEL] = "INSERT INTO labels VALUES (NULL, ?, ?)",
    [ADD_SPAN] = "INSERT INTO spans VALUES (NULL, ?, ?, ?, ?, ?)",
    [ADD_UNITS] = ("INSERT INTO units VALUES (?, ?, ?, ?, 1) ON CONFLICT (device, label, unit) "
                   "DO UPDATE SET count = count + excluded.count, regions = regions + 1"),
    [FIND_UNITS] = "SELECT 1 FROM units WHERE device = ? AND label = ?",
    [ADD_TOTAL] = "INSERT INTO totals VALUES (?, ?, ?, ?)",
    [SET_ENERGY] = "INSERT OR REPLACE INTO energies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [SET_ARCHITECTURE] = "UPDATE devices SET architecture = ? WHERE id = ?",
    [ADD_KERNEL] = "INSERT INTO kernels VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [ADD_REMEMBERED] = "INSERT INTO remembered VALUES (?, ?, ?)",
    [ADD_SITE] = "INSERT INTO sites VALUES (?, ?, ?, ?, ?, ?)",
    [ADD_LAUNCH] = "INSERT OR IGNORE INTO launches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [REMOVE_LAUNCH] = "DELETE FROM launches WHERE start_seconds = ? AND kernel = ? AND stream = ?",
    [ADD_RANGE] = "INSERT INTO ranges VALUES (?, ?, ?, ?, ?)",
    [ADD_REPLAY] = "INSERT INTO replays VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [SET_COSTS] = "INSERT OR REPLACE INTO costs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    [ADD_HOLD] = "INSERT INTO holds VALUES (?, ?, ?)",
    [ADD_COUNTS] = "INSERT OR IGNORE INTO counts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
};

struct recording_writer {
    const char *path;
    int file; /* for the last fsync; closing it sooner would drop SQLite's locks */
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    json_t *label_ids;
    char *failure;
};

static bool succeeded(recording_writer *writer, int status) {
    if (status == SQLITE_OK || status == SQLITE_DONE || status == SQLITE_ROW)
        return true;
    int error = status == SQLITE_IOERR ? sqlite3_system_errno(writer->database) : 0;
    if (!writer->failure)
        writer->failure =
            text_format("%s", error ? strerror(error) : sqlite3_errmsg(writer->database));
    return false;
}

static bool execute(recording_writer *writer, const char *sql) {
    return !writer->failure &&
           succeeded(writer, sqlite3_exec(writer->database, sql, NULL, NULL, NULL));
}

static int bind_text(sqlite3_stmt *statement, int index, const char *text) {
    return sqlite3_bind_text(statement, index, text_valid_utf8(text), -1, free);
}

/* `types` has a letter for each argument: i for int64_t, r for double, t for text, n for text that
 * is NULL when empty. Returns the first column of the row that came out, or 0. */
static int64_t run(recording_writer *writer, statement_id id, const char *types, ...) {
    if (writer->failure || (sqlite3_get_autocommit(writer->database) && !execute(writer, "BEGIN")))
        return 0;
    sqlite3_stmt *statement = writer->statements[id];
    va_list arguments;
    va_start(arguments, types);
    for (int i = 0; types[i]; i++) {
        if (types[i] == 'i') {
            sqlite3_bind_int64(statement, i + 1, va_arg(arguments, int64_t));
        } else if (types[i] == 'r') {
            sqlite3_bind_double(statement, i + 1, va_arg(arguments, double));
        } else {
            const char *text = va_arg(arguments, const char *);
            succeeded(writer, types[i] == 'n' && !*text ? sqlite3_bind_null(statement, i + 1)
                                                        : bind_text(statement, i + 1, text));
        }
    }
    va_end(arguments);
    int status = sqlite3_step(statement);
    succeeded(writer, status);
    int64_t value = status == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_reset(statement);
    return value;
}

/* A rollback journal, not WAL: it works on network file systems, and between commits the recording
 * is one whole file. Nothing is synced until the end, so a slow disk holds no signal up. */
static void start_database(recording_writer *writer) {
    char *setup =
        text_format("PRAGMA synchronous = OFF; PRAGMA journal_mode = DELETE; BEGIN;"
                    "PRAGMA application_id = %d; PRAGMA user_version = %d; %s %s\nCOMMIT",
                    RECORDING_APPLICATION_ID, RECORDING_VERSION, recording_schema, trace_schema);
    if (succeeded(writer,
                  recording_connect(writer->path, SQLITE_OPEN_READWRITE, &writer->database))) {
        sqlite3_busy_timeout(writer->database, PATIENCE_MILLISECONDS); /* a reader may be early */
        execute(writer, setup);
        sqlite3_busy_timeout(writer->database, 0); /* later commits are put off instead */
    }
    free(setup);
    for (int i = 0; i < STATEMENT_COUNT && !writer->failure; i++)
        succeeded(writer, sqlite3_prepare_v2(writer->database, statement_texts[i], -1,
                                             &writer->statements[i], NULL));
}

char *writer_create(const char *path, recording_writer **created) {
    *created = NULL;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return text_format("cannot record to %s: %s", path,
                           errno == EEXIST ? "it exists, and a recording never replaces a file"
                                           : strerror(errno));
    recording_writer *writer = xalloc(sizeof *writer);
    *writer = (recording_writer){.path = path, .file = file, .label_ids = json_object()};
    start_database(writer);
    if (!writer->failure) {
        *created = writer;
        return NULL;
    }
    char *failure = text_format("cannot record to %s: %s", path, writer->failure);
    writer_discard(writer);
    return failure;
}

/* Returns the failure. What is not committed is rolled back. */
static char *destroy(recording_writer *writer) {
    char *failure = writer->failure;
    for (int i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(writer->statements[i]);
    sqlite3_close(writer->database);
    close(writer->file);
    json_decref(writer->label_ids);
    free(writer);
    return failure;
}

void writer_discard(recording_writer *writer) {
    const char *path = writer->path;
    free(destroy(writer));
    unlink(path);
}

char *writer_close(recording_writer *writer) {
    sqlite3_busy_timeout(writer->database, PATIENCE_MILLISECONDS);
    if (!sqlite3_get_autocommit(writer->database))
        execute(writer, "COMMIT");
    if (!writer->failure && fsync(writer->file) != 0 && errno != EINVAL)
        writer->failure = text_format("%s", strerror(errno));
    return destroy(writer);
}

const char *writer_failure(const recording_writer *writer) {
    return writer->failure;
}

void writer_commit(recording_writer *writer) {
    if (sqlite3_get_autocommit(writer->database))
        return;
    int status =
        sqlite3_exec(writer->database, writer->failure ? "ROLLBACK" : "COMMIT", NULL, NULL, NULL);
    if (status != SQLITE_BUSY)
        succeeded(writer, status);
}

void writer_add_device(recording_writer *writer, size_t id, const device_summary *device) {
    const erg_device_identity *identity = &device->identity;
    const erg_sensor_model *model = &device->model;
    run(writer, ADD_DEVICE, "itnnnnnniiirrrrrrrrir", (int64_t)id,
        identity->kind == ERG_DEVICE_CPU ? "cpu" : "gpu", identity->name, identity->unique_id,
        identity->board_id, identity->pci, identity->sensor, identity->driver_version,
        (int64_t)model->has_counter, (int64_t)model->has_power, (int64_t)model->has_history,
        model->counter_period_seconds, model->counter_lag_seconds, model->counter_wrap_joules,
        model->power_period_seconds, model->power_lag_seconds, model->power_window_seconds,
        model->power_delay_seconds, model->power_limit_watts, (int64_t)model->warnings,
        model->power_ceiling_watts);
    run(writer, SET_ARCHITECTURE, "ni", identity->architecture, (int64_t)id);
}

static void set_words(recording_writer *writer, const char *key, text_list words) {
    json_t *array = json_array();
    for (size_t i = 0; i < words.count; i++)
        json_array_append_new(array, json_text(words.items[i]));
    char *text = json_dumps(array, JSON_COMPACT);
    run(writer, SET_METADATA, "tt", key, text);
    free(text);
    json_decref(array);
}

void writer_set_metadata(recording_writer *writer, const run_metadata *metadata) {
    FOR_FIELDS (field, &metadata_type) {
        if (field->type == FIELD_COUNT && FIELD_AT(int64_t, metadata, field) >= 0)
            run(writer, SET_METADATA, "ti", field->key, FIELD_AT(int64_t, metadata, field));
        else if (field->type == FIELD_NUMBER && isfinite(FIELD_AT(double, metadata, field)))
            run(writer, SET_METADATA, "tr", field->key, FIELD_AT(double, metadata, field));
        else if (field->type == FIELD_TEXT && *FIELD_AT(const char *, metadata, field))
            run(writer, SET_METADATA, "tt", field->key, FIELD_AT(const char *, metadata, field));
        else if (field->type == FIELD_TEXTS)
            set_words(writer, field->key, FIELD_AT(text_list, metadata, field));
    }
    run(writer, CLEAR_WARNINGS, ""); /* one may have been withdrawn */
    for (size_t i = 0; i < metadata->warnings.count; i++)
        run(writer, ADD_WARNING, "tt", metadata->warnings.items[i].code,
            metadata->warnings.items[i].message);
}

void writer_set_use(recording_writer *writer, size_t device, erg_use use) {
    const char *kind = use == ERG_USE_COUNTS   ? erg_device_kind_name(ERG_DEVICE_GPU)
                       : use == ERG_USE_HIDDEN ? HIDDEN_GPU_KIND
                                               : UNUSED_GPU_KIND;
    run(writer, SET_KIND, "ti", kind, (int64_t)device);
}

void writer_add_readings(recording_writer *writer, size_t device, const erg_reading *readings,
                         size_t count) {
    for (const erg_reading *reading = readings; reading < readings + count; reading++)
        run(writer, ADD_READING, "iirrr", (int64_t)device, (int64_t)reading->kind, reading->start,
            reading->end, reading->value);
}

int64_t writer_label(recording_writer *writer, const char *kind, const char *name) {
    int64_t id = run(writer, FIND_LABEL, "tt", kind, name);
    if (id != 0)
        return id;
    run(writer, ADD_LABEL, "tt", kind, name);
    return sqlite3_last_insert_rowid(writer->database);
}

static int64_t label_id(recording_writer *writer, const char *label) {
    int64_t id = json_get_count(writer->label_ids, label);
    if (id >= 0)
        return id;
    id = writer_label(writer, "region", label);
    if (json_object_size(writer->label_ids) >= CACHED_LABELS)
        json_object_clear(writer->label_ids);
    json_object_set_new_nocheck(writer->label_ids, label, json_integer(id));
    return id;
}

void writer_add_region(recording_writer *writer, size_t device, const char *label, double start,
                       double end, pid_t pid) {
    run(writer, ADD_SPAN, "iirri", (int64_t)device, label_id(writer, label), start, end,
        (int64_t)pid);
}

void writer_add_units(recording_writer *writer, size_t device, const char *label,
                      const erg_channel_units *units) {
    run(writer, ADD_UNITS, "iitr", (int64_t)device, label_id(writer, label), units->unit,
        units->count);
}

bool writer_has_units(recording_writer *writer, size_t device, const char *label) {
    return run(writer, FIND_UNITS, "ii", (int64_t)device, label_id(writer, label)) != 0;
}

void writer_add_total(recording_writer *writer, size_t device, double start, double end,
                      double joules) {
    run(writer, ADD_TOTAL, "irrr", (int64_t)device, start, end, joules);
}

void writer_set_energy(recording_writer *writer, size_t device, const erg_energy *energy) {
    run(writer, SET_ENERGY, "irrrrrrrriii", (int64_t)device, energy->seconds, energy->joules,
        energy->joules_error, energy->dynamic_joules, energy->peak_watts, energy->idle_watts,
        energy->coverage, energy->integrated_joules, energy->sample_count, (int64_t)energy->method,
        (int64_t)energy->warnings);
}

void writer_add_kernel(recording_writer *writer, int64_t id, const recorded_kernel *kernel) {
    run(writer, ADD_KERNEL, "iitiiiiiiiiiii", id, kernel->device, work_kind_names[kernel->kind],
        kernel->label, kernel->grid[0], kernel->grid[1], kernel->grid[2], kernel->block[0],
        kernel->block[1], kernel->block[2], kernel->registers, kernel->static_shared_bytes,
        kernel->dynamic_shared_bytes, kernel->replay_key);
}

void writer_add_remembered(recording_writer *writer, int64_t replay_key,
                           const erg_channel_remembered *loop) {
    run(writer, ADD_REMEMBERED, "irr", replay_key, loop->dynamic_watts, loop->looped_seconds);
}

void writer_add_site(recording_writer *writer, int64_t id, const int64_t labels[SITE_LABELS]) {
    run(writer, ADD_SITE, "iiiiii", id, labels[0], labels[1], labels[2], labels[3], labels[4]);
}

bool writer_add_launch(recording_writer *writer, const recorded_launch *launch) {
    run(writer, ADD_LAUNCH, "riiriiiii", launch->start, launch->kernel, launch->stream, launch->end,
        launch->range, launch->pid, launch->in_graph, launch->bytes, launch->site);
    return writer->failure || sqlite3_changes(writer->database) > 0;
}

void writer_remove_launch(recording_writer *writer, double start, int64_t kernel, int64_t stream) {
    run(writer, REMOVE_LAUNCH, "rii", start, kernel, stream);
}

void writer_add_range(recording_writer *writer, int64_t label, const erg_channel_range *range,
                      pid_t pid) {
    run(writer, ADD_RANGE, "irrii", label, range->start, range->end, (int64_t)pid,
        (int64_t)range->thread);
}

void writer_add_replay(recording_writer *writer, const recorded_kernel *kernel,
                       const erg_channel_replay *replay, const char *failure) {
    run(writer, ADD_REPLAY, "iiirrrrirrn", kernel->device, kernel->label, kernel->replay_key,
        replay->start, replay->end, replay->steady_start, replay->steady_end,
        (int64_t)replay->launches, replay->looped_seconds, replay->original_seconds, failure);
}

/* SQLite stores a whole number in as few bytes as it needs. */
void writer_add_counts(recording_writer *writer, int64_t device, const erg_channel_counts *sample) {
    const double *counts = sample->counts;
    run(writer, ADD_COUNTS, "rirrrrrrrr", sample->start, device, sample->end, round(counts[0]),
        round(counts[1]), round(counts[2]), round(counts[3]), round(counts[4]), round(counts[5]),
        round(counts[6]));
}

void writer_add_hold(recording_writer *writer, int64_t device, const erg_channel_hold *hold) {
    run(writer, ADD_HOLD, "irr", device, hold->start, hold->end);
}

void writer_set_costs(recording_writer *writer, int64_t device, const erg_count_costs *costs) {
    const double *joules = costs->joules;
    run(writer, SET_COSTS, "irrrrrrr", device, joules[1], joules[2], joules[3], joules[4],
        joules[5], joules[6], costs->deviation);
}
