#include "recording/description.h"

#include "common/json.h"
#include "common/limits.h"
#include "common/text.h"
#include "common/times.h"
#include "recording/format.h"
#include "render/energy.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void read_metadata(cli_reader *reader, json_t *metadata) {
    cli_reader_allow_long_values(reader, true);
    sqlite3_stmt *rows =
        cli_reader_query(reader, "SELECT key, value FROM metadata WHERE key != 'warnings'");
    for (size_t count = 0; cli_reader_next(reader, rows) &&
                           cli_reader_has_room(reader, count, LIMIT_METADATA, "rows of metadata");
         count++) {
        const char *key = cli_column_text(rows, 0);
        if (sqlite3_column_type(rows, 1) == SQLITE_INTEGER)
            json_object_set_new(metadata, key, json_integer(sqlite3_column_int64(rows, 1)));
        else if (sqlite3_column_type(rows, 1) == SQLITE_FLOAT)
            json_set_number(metadata, key, cli_column_number(rows, 1));
        else
            json_set_string(metadata, key, cli_column_text(rows, 1));
    }
    sqlite3_finalize(rows);
    cli_reader_allow_long_values(reader, false);
    json_set_array(metadata, "warnings");
    rows = cli_reader_query(reader, "SELECT code, message FROM warnings ORDER BY rowid");
    for (size_t count = 0; cli_reader_next(reader, rows) &&
                           cli_reader_has_room(reader, count, LIMIT_WARNINGS, "warnings");
         count++)
        json_warn(metadata, cli_column_text(rows, 0), "%s", cli_column_text(rows, 1));
    sqlite3_finalize(rows);
}

#define READ_TEXT(array) snprintf(array, sizeof(array), "%s", cli_column_text(row, column++))

/* In the order of CLI_DEVICE_COLUMNS. */
static void read_device(sqlite3_stmt *row, erg_device_identity *identity, erg_sensor_model *model) {
    int column = 1;
    const char *kind = cli_column_text(row, column++);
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
    model->counter_period_seconds = cli_column_number(row, column++);
    model->counter_lag_seconds = cli_column_number(row, column++);
    model->counter_wrap_joules = cli_column_number(row, column++);
    model->power_period_seconds = cli_column_number(row, column++);
    model->power_lag_seconds = cli_column_number(row, column++);
    model->power_window_seconds = cli_column_number(row, column++);
    model->power_delay_seconds = cli_column_number(row, column++);
    model->power_limit_watts = cli_column_number(row, column++);
    model->warnings = (uint32_t)sqlite3_column_int64(row, column);
}

static void read_devices(cli_reader *reader, cli_summary *summary) {
    sqlite3_stmt *rows =
        cli_reader_query(reader, "SELECT " CLI_DEVICE_COLUMNS " FROM devices ORDER BY id");
    while (cli_reader_next(reader, rows)) {
        if (cli_column_number(rows, 0) != (double)summary->device_count)
            cli_reader_fail(reader, "it is damaged: a device is missing");
        if (!cli_reader_has_room(reader, summary->device_count, LIMIT_DEVICES, "devices"))
            break;
        cli_device_summary *device = cli_summary_add_device(summary);
        read_device(rows, &device->identity, &device->model);
    }
    sqlite3_finalize(rows);
}

/* Only a profile has to have them. */
static void read_architectures(cli_reader *reader, cli_summary *summary) {
    sqlite3_stmt *rows = cli_reader_query(reader, "SELECT architecture FROM devices ORDER BY id");
    for (size_t i = 0; i < summary->device_count && cli_reader_next(reader, rows); i++)
        snprintf(summary->devices[i].identity.architecture, ERG_ID_SIZE, "%s",
                 cli_column_text(rows, 0));
    sqlite3_finalize(rows);
}

static void settle_times(cli_reader *reader, json_t *metadata) {
    double start = json_get_number(metadata, "start_seconds");
    double stop = json_get_number(metadata, "stop_seconds");
    if (isnan(start))
        cli_reader_fail(reader, "it was cut off before its program started");
    if (isnan(stop)) {
        double last_reading = cli_reader_number(
            reader, "SELECT max(start_seconds) FROM "
                    "(SELECT start_seconds FROM readings ORDER BY rowid DESC LIMIT 4096)");
        stop = fmax(start, fmin(last_reading, json_get_number(metadata, "written_seconds")));
        json_set_number(metadata, "stop_seconds", stop);
        json_warn(metadata, "cut_off",
                  "the recording was cut off after %s, or is still being written; these are the "
                  "figures up to then",
                  spell_quantity(stop - start, "s").text);
    }
    if (!is_time_span(start, stop))
        cli_reader_fail(reader, "it is damaged: its start and stop make no sense");
}

void cli_read_description(cli_reader *reader, cli_summary *summary) {
    read_metadata(reader, summary->metadata);
    read_devices(reader, summary);
    if (json_object_get(summary->metadata, CLI_PROFILE_KEY))
        read_architectures(reader, summary);
    settle_times(reader, summary->metadata);
}
