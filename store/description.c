/* What a recording says about its run, apart from the measurements. */
#include "common/arena.h"
#include "common/json.h"
#include "common/limits.h"
#include "common/times.h"
#include "store/contents.h"
#include "store/database.h"
#include "store/format.h"
#include "store/secrets.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Far beyond any device, and small enough for sums to stay finite. */
#define MOST_JOULES 1e18

static text_list read_words(const char *json) {
    json_t *array = json_loads(json, 0, NULL);
    text_list words = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            text_list_add(&words, intern(json_string_value(json_array_get(array, i))));
    json_decref(array);
    return words;
}

static void read_fact(sqlite3_stmt *row, const field_spec *field, run_metadata *metadata) {
    double number = column_number(row, 1);
    if (field->type == FIELD_NUMBER && isfinite(number))
        FIELD_AT(double, metadata, field) = number;
    else if (field->type == FIELD_COUNT && sqlite3_column_type(row, 1) == SQLITE_INTEGER)
        FIELD_AT(int64_t, metadata, field) = number >= 0 ? sqlite3_column_int64(row, 1) : -1;
    else if (field->type == FIELD_TEXT)
        FIELD_AT(const char *, metadata, field) = intern(column_text(row, 1));
    else if (field->type == FIELD_TEXTS)
        FIELD_AT(text_list, metadata, field) = read_words(column_text(row, 1));
}

static void read_metadata(recording_reader *reader, run_metadata *metadata) {
    database_allow_long_values(reader, true);
    sqlite3_stmt *rows = database_query(reader, "SELECT key, value FROM metadata");
    for (size_t count = 0; database_next(reader, rows) &&
                           database_has_room(reader, count, LIMIT_METADATA, "rows of metadata");
         count++)
        FOR_FIELDS (field, &metadata_type)
            if (strcmp(field->key, column_text(rows, 0)) == 0)
                read_fact(rows, field, metadata);
    sqlite3_finalize(rows);
    database_allow_long_values(reader, false);
    metadata->command = secrets_redact(metadata->command);
    rows = database_query(reader, "SELECT code, message FROM warnings ORDER BY rowid");
    for (size_t count = 0; database_next(reader, rows) &&
                           database_has_room(reader, count, LIMIT_WARNINGS, "warnings");
         count++)
        warnings_add(&metadata->warnings, column_text(rows, 0), "%s", column_text(rows, 1));
    sqlite3_finalize(rows);
}

#define READ_TEXT(array) snprintf(array, sizeof(array), "%s", column_text(row, column++))

/* In the order of DEVICE_COLUMNS. */
static void read_device(sqlite3_stmt *row, erg_device_identity *identity, erg_sensor_model *model) {
    int column = 1;
    const char *kind = column_text(row, column++);
    identity->kind = strcmp(kind, "gpu") == 0   ? ERG_DEVICE_GPU
                     : strcmp(kind, "cpu") == 0 ? ERG_DEVICE_CPU
                                                : ERG_DEVICE_OTHER;
    READ_TEXT(identity->name);
    READ_TEXT(identity->unique_id);
    READ_TEXT(identity->board_id);
    READ_TEXT(identity->pci);
    READ_TEXT(identity->sensor);
    READ_TEXT(identity->driver_version);
    model->has_counter = sqlite3_column_int(row, column++);
    model->has_power = sqlite3_column_int(row, column++);
    model->has_history = sqlite3_column_int(row, column++);
    model->counter_period_seconds = column_number(row, column++);
    model->counter_lag_seconds = column_number(row, column++);
    model->counter_wrap_joules = column_number(row, column++);
    model->power_period_seconds = column_number(row, column++);
    model->power_lag_seconds = column_number(row, column++);
    model->power_window_seconds = column_number(row, column++);
    model->power_delay_seconds = column_number(row, column++);
    model->power_limit_watts = column_number(row, column++);
    model->warnings = (uint32_t)sqlite3_column_int64(row, column);
}

/* By its name, since the recordings of 1.0.0 lack it. */
static double ceiling_watts(sqlite3_stmt *row) {
    for (int column = 0; column < sqlite3_column_count(row); column++) {
        const char *name = sqlite3_column_name(row, column);
        if (name && strcmp(name, "power_ceiling_watts") == 0)
            return fmax(column_number(row, column), 0);
    }
    return 0;
}

static void read_devices(recording_reader *reader, run_summary *summary) {
    sqlite3_stmt *rows =
        database_query(reader, "SELECT " DEVICE_COLUMNS ", * FROM devices ORDER BY id");
    while (database_next(reader, rows)) {
        if (column_number(rows, 0) != (double)summary->device_count)
            recording_fail(reader, "it is damaged: a device is missing");
        if (!database_has_room(reader, summary->device_count, LIMIT_DEVICES, "devices"))
            break;
        device_summary *device = summary_add_device(summary);
        read_device(rows, &device->identity, &device->model);
        device->model.power_ceiling_watts = ceiling_watts(rows);
        device->use = strcmp(column_text(rows, 1), UNUSED_GPU_KIND) == 0   ? ERG_USE_UNUSED
                      : strcmp(column_text(rows, 1), HIDDEN_GPU_KIND) == 0 ? ERG_USE_HIDDEN
                                                                           : ERG_USE_COUNTS;
    }
    sqlite3_finalize(rows);
}

/* Only a profile has to have them. */
static void read_architectures(recording_reader *reader, run_summary *summary) {
    sqlite3_stmt *rows = database_query(reader, "SELECT architecture FROM devices ORDER BY id");
    for (size_t i = 0; i < summary->device_count && database_next(reader, rows); i++)
        snprintf(summary->devices[i].identity.architecture, ERG_ID_SIZE, "%s",
                 column_text(rows, 0));
    sqlite3_finalize(rows);
}

static void settle_times(recording_reader *reader, run_metadata *metadata) {
    double start = metadata->start_seconds;
    double stop = metadata->stop_seconds;
    if (isnan(start))
        recording_fail(reader, "it was cut off before its program started");
    if (isnan(stop)) {
        double last_reading = database_number(
            reader, "SELECT max(start_seconds) FROM "
                    "(SELECT start_seconds FROM readings ORDER BY rowid DESC LIMIT 4096)");
        stop = fmax(start, fmin(last_reading, metadata->written_seconds));
        metadata->stop_seconds = stop;
        warnings_add(&metadata->warnings, "cut_off",
                     "the recording was cut off after %s, or is still being written; these are the "
                     "figures up to then",
                     spell_quantity(stop - start, "s").text);
    }
    if (!is_time_span(start, stop))
        recording_fail(reader, "it is damaged: its start and stop make no sense");
}

void recording_read_summary(recording_reader *reader, run_summary *summary) {
    read_metadata(reader, &summary->metadata);
    read_devices(reader, summary);
    if (*summary->metadata.profile)
        read_architectures(reader, summary);
    settle_times(reader, &summary->metadata);
}

static void read_energy(recording_reader *reader, sqlite3_stmt *row, device_summary *device) {
    erg_energy *energy = &device->energy;
    double *numbers[] = {&energy->seconds,        &energy->joules,           &energy->joules_error,
                         &energy->dynamic_joules, &energy->peak_watts,       &energy->idle_watts,
                         &energy->coverage,       &energy->integrated_joules};
    int column = 1;
    bool is_sound = true;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        *numbers[i] = column_number(row, column++);
        is_sound = is_sound && !(*numbers[i] < 0 || *numbers[i] > MOST_JOULES);
    }
    energy->sample_count = (uint32_t)sqlite3_column_int64(row, column++);
    int method = sqlite3_column_int(row, column++);
    energy->warnings = (uint32_t)sqlite3_column_int64(row, column);
    energy->mean_watts = energy->joules / (energy->seconds * energy->coverage);
    energy->power_limit_watts = device->model.power_limit_watts;
    if (!is_sound || !is_time_span(0, energy->seconds) || energy->coverage > 1 ||
        method < ERG_METHOD_NONE || method > ERG_METHOD_MODELLED ||
        (method == ERG_METHOD_NONE) != (bool)isnan(energy->joules))
        recording_fail(reader, "it is damaged: a device's energy makes no sense");
    else
        energy->method = (erg_method)method;
}

bool recording_read_energies(recording_reader *reader, run_summary *summary) {
    if (!database_has_table(reader, "energies"))
        return false;
    sqlite3_stmt *rows = database_query(
        reader, "SELECT device, seconds, joules, joules_error, dynamic_joules, peak_watts, "
                "idle_watts, coverage, integrated_joules, sample_count, method, warnings "
                "FROM energies ORDER BY device");
    size_t count = 0;
    while (count < summary->device_count && database_next(reader, rows) &&
           column_number(rows, 0) == (double)count)
        read_energy(reader, rows, &summary->devices[count++]);
    sqlite3_finalize(rows);
    return count == summary->device_count;
}
