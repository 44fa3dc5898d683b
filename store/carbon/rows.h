/* The rows of a CSV. */
#ifndef STORE_CARBON_ROWS_H
#define STORE_CARBON_ROWS_H

#include "store/field.h"

typedef struct {
    size_t line;
    size_t offset;   /* of its end in the text */
    text_list cells; /* as text_plain() gives them, up to the last that is not empty */
} csv_line;

/* Takes a row that is not empty, whose cells last only for the call. False ends the reading. */
typedef bool (*csv_line_taker)(const csv_line *row, void *user);

/* Returns NULL, or the cause of a failure, which the caller frees. */
char *csv_read_lines(const char *text, char delimiter, csv_line_taker take, void *user);

#endif
