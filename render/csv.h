/* Results as CSV. `columns` is a NULL-terminated list of JSON keys. */
#ifndef RENDER_CSV_H
#define RENDER_CSV_H

#include <jansson.h>

void csv_header(FILE *stream, const char *const *columns);

/* Null and missing values are empty. A list is joined by spaces, and a warning is its code. */
void csv_row(FILE *stream, const char *const *columns, const json_t *object);

/* The header, and a row for an object or for each object in an array. */
void csv_table(FILE *stream, const char *const *columns, const json_t *rows);

/* The same rows without a header, each with `scope` in the column of that name. */
void csv_scope(FILE *stream, const char *const *columns, const char *scope, const json_t *rows);

#endif
