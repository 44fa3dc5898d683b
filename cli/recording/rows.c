#include "recording/rows.h"

#include "common/times.h"

bool cli_reader_check(cli_reader *reader, erg_status status) {
    if (status != ERG_OK)
        cli_reader_fail(reader, "it cannot be analysed: %s", erg_last_error());
    return !reader->failure;
}

bool cli_reader_check_times(cli_reader *reader, double start, double end) {
    if (!is_time_span(start, end))
        cli_reader_fail(reader, "it is damaged: a row's times make no sense");
    return !reader->failure;
}

bool cli_column_index(cli_reader *reader, sqlite3_stmt *rows, int column, size_t count,
                      const char *thing, size_t *index) {
    double value = cli_column_number(rows, column);
    bool is_there = value >= 0 && value < (double)count;
    *index = is_there ? (size_t)value : 0;
    if (!is_there)
        cli_reader_fail(reader, "it is damaged: a row names a %s that is not there", thing);
    return is_there && !reader->failure;
}

sqlite3_stmt *cli_query_readings(cli_reader *reader) {
    return cli_reader_query(reader,
                            "SELECT device, kind, start_seconds, end_seconds, value FROM readings "
                            "WHERE kind BETWEEN 1 AND 6 ORDER BY rowid");
}

bool cli_next_reading(cli_reader *reader, sqlite3_stmt *rows, size_t device_count, size_t *device,
                      erg_reading *reading) {
    if (!cli_reader_next(reader, rows))
        return false;
    *reading =
        (erg_reading){(erg_reading_kind)sqlite3_column_int(rows, 1), cli_column_number(rows, 2),
                      cli_column_number(rows, 3), cli_column_number(rows, 4)};
    return cli_column_index(reader, rows, 0, device_count, "device", device) &&
           cli_reader_check_times(reader, reading->start, cli_reading_end(reading));
}
