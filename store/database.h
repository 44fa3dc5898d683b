/* SQL on a recording, for the files of store/ alone. */
#ifndef STORE_DATABASE_H
#define STORE_DATABASE_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct recording_reader recording_reader;

struct recording_reader {
    sqlite3 *database;
    char *failure; /* NULL while all is well */
    double allowed_steps;
    double taken_steps; /* by the latest query */
    sqlite3_stmt *label_query;
    void *labels; /* a search tree of those read so far */
};

/* NULL after a failure, which database_next() accepts. */
sqlite3_stmt *database_query(recording_reader *reader, const char *sql);
bool database_next(recording_reader *reader, sqlite3_stmt *rows);

/* The one number that a query gives. */
double database_number(recording_reader *reader, const char *sql);
bool database_has_table(recording_reader *reader, const char *name);

/* A value may be as long as a program's label, or while this is on, as its command line. */
void database_allow_long_values(recording_reader *reader, bool allows);

/* Fails the reader unless one more may follow `count` things. */
bool database_has_room(recording_reader *reader, size_t count, size_t most, const char *things);

/* NaN and "" for a value that is not of that type. */
double column_number(sqlite3_stmt *rows, int column);
const char *column_text(sqlite3_stmt *rows, int column);

#endif
