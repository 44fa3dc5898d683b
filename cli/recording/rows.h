/* Checked values from a recording's rows. Each returns false once the reader has failed. */
#ifndef CLI_RECORDING_ROWS_H
#define CLI_RECORDING_ROWS_H

#include "recording/reader.h"

#include <gpuerg/analysis.h>

/* Of a call that analyses the recording. */
bool cli_reader_check(cli_reader *reader, erg_status status);
bool cli_reader_check_times(cli_reader *reader, double start, double end);

/* A column that names one of `count` things, such as a "device". */
bool cli_column_index(cli_reader *reader, sqlite3_stmt *rows, int column, size_t count,
                      const char *thing, size_t *index);

/* Each device's readings come in the order in which they were taken. */
sqlite3_stmt *cli_query_readings(cli_reader *reader);
bool cli_next_reading(cli_reader *reader, sqlite3_stmt *rows, size_t device_count, size_t *device,
                      erg_reading *reading);

/* Only a counter's reading has an end. */
static inline double cli_reading_end(const erg_reading *reading) {
    return reading->kind == ERG_READING_COUNTER ? reading->end : reading->start;
}

#endif
