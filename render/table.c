#include "render/table.h"

#include "common/text.h"
#include "render/terminal.h"

#include <stdlib.h>

enum { COLUMN_GAP = 2 };

text_table text_table_start(const text_column *columns, size_t column_count, const char *indent) {
    text_table table = {.columns = columns, .column_count = column_count, .indent = indent};
    for (size_t i = 0; i < column_count && columns[0].heading; i++)
        text_table_add(&table, "%s", columns[i].heading);
    return table;
}

void text_table_add(text_table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    table->cells = xgrow(table->cells, table->cell_count, sizeof(char *));
    table->cells[table->cell_count++] = text_harmless(text);
    free(text);
}

static void print_row(const text_table *table, size_t first, const size_t *widths, FILE *stream) {
    terminal_style style = first == 0 && table->columns[0].heading ? STYLE_BOLD : STYLE_PLAIN;
    size_t spaces = 0; /* owed to the next cell with text, so that no line ends in them */
    fputs(table->indent, stream);
    for (size_t i = 0; i < table->column_count && first + i < table->cell_count; i++) {
        const char *cell = table->cells[first + i];
        size_t padding = widths[i] - text_width(cell);
        bool is_right = table->columns[i].alignment == ALIGN_RIGHT;
        spaces += is_right ? padding : 0;
        if (*cell) {
            fprintf(stream, "%*s", (int)spaces, "");
            terminal_print(stream, style, "%s", cell);
            spaces = 0;
        }
        spaces += COLUMN_GAP + (is_right ? 0 : padding);
    }
    fputc('\n', stream);
}

void text_table_finish(text_table *table, FILE *stream) {
    size_t *widths = xalloc(table->column_count * sizeof *widths);
    for (size_t i = 0; i < table->cell_count; i++) {
        size_t width = text_width(table->cells[i]);
        if (width > widths[i % table->column_count])
            widths[i % table->column_count] = width;
    }
    for (size_t first = 0; first < table->cell_count; first += table->column_count)
        print_row(table, first, widths, stream);
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i]);
    free(table->cells);
    free(widths);
}

void render_omitted(FILE *stream, const char *before, size_t count, size_t shown) {
    if (count > shown)
        fprintf(stream, "%sand %zu more, which JSON and CSV include\n", before, count - shown);
}
