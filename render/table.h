/* Text tables with aligned columns. Cells may come from any source. */
#ifndef RENDER_TABLE_H
#define RENDER_TABLE_H

#include "common/text.h"

#include <stdio.h>

typedef enum { ALIGN_LEFT, ALIGN_RIGHT } text_alignment;

typedef struct {
    const char *heading; /* NULL in the first column: the table has no headings */
    text_alignment alignment;
} text_column;

typedef struct {
    const text_column *columns;
    size_t column_count;
    const char *indent;
    char **cells;
    size_t cell_count;
} text_table;

text_table text_table_start(const text_column *columns, size_t column_count, const char *indent);

/* Fills the next cell, row by row. */
void text_table_add(text_table *table, const char *format, ...) PRINTF_LIKE(2);

/* Prints the table and frees its cells. */
void text_table_finish(text_table *table, FILE *stream);

/* Below a table that shows at most `shown` of `count` rows. */
void render_omitted(FILE *stream, const char *before, size_t count, size_t shown);

#endif
