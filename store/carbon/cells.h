/* Splits delimited text into rows of cells, in place. */
#ifndef STORE_CARBON_CELLS_H
#define STORE_CARBON_CELLS_H

#include "common/limits.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *next; /* the text that is left */
    char delimiter;
    size_t lines_read;
    size_t open_quote_line; /* where a quote opened that never closes; else 0 */
} cli_splitter;

typedef struct {
    size_t line;
    size_t count;                            /* up to the last that is not empty */
    bool is_too_wide;                        /* it had more that are not empty */
    size_t filled;                           /* those that are not empty */
    const char *cells[LIMIT_CARBON_COLUMNS]; /* without quotes or the spaces around them */
} cli_row;

/* Skips empty rows. False at the end. */
bool cli_next_row(cli_splitter *splitter, cli_row *row);

/* "" for a column that the row lacks. */
const char *cli_cell(const cli_row *row, int column);

#endif
