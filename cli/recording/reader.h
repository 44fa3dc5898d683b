/* Reads a recording, which may come from anyone. The first failure is kept, and every later query
 * then finds no rows. */
#ifndef CLI_RECORDING_READER_H
#define CLI_RECORDING_READER_H

#include "core/message.h"

#include <sqlite3.h>
#include <stddef.h>

typedef struct {
    sqlite3 *database;
    char *failure;                  /* NULL while all is well */
    struct cli_step_budget *budget; /* of the latest query */
} cli_reader;

/* Sees the file as it is now, even if it is still being written. */
cli_reader cli_reader_open(const char *path);

/* NULL, or the cause of a failure, which the caller frees. */
char *cli_reader_close(cli_reader *reader);

void cli_reader_fail(cli_reader *reader, const char *format, ...) PRINTF_LIKE(2);

/* End it with sqlite3_finalize(). NULL after a failure, which cli_reader_next() accepts. */
sqlite3_stmt *cli_reader_query(cli_reader *reader, const char *sql);
bool cli_reader_next(cli_reader *reader, sqlite3_stmt *rows);

/* A value may be as long as a program's label, or while this is on, as its command line. */
void cli_reader_allow_long_values(cli_reader *reader, bool allows);

/* The one number that a query gives. */
double cli_reader_number(cli_reader *reader, const char *sql);

/* NaN and "" for a value that is not of that type. */
double cli_column_number(sqlite3_stmt *rows, int column);
const char *cli_column_text(sqlite3_stmt *rows, int column);

/* Fails the reader unless one more may follow `count` things. */
bool cli_reader_has_room(cli_reader *reader, size_t count, size_t most, const char *things);

#endif
