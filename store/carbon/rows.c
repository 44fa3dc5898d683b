#include "store/carbon/rows.h"

#include "common/limits.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    csv_line_taker take;
    void *user;
    csv_line row;
    char *cells[LIMIT_CARBON_COLUMNS];
    size_t count;
    bool is_done;
    char *failure;
} csv_reading;

static void add_cell(void *bytes, size_t length, void *user) {
    csv_reading *self = user;
    if (self->count < LIMIT_CARBON_COLUMNS) {
        char *cell = self->cells[self->count++] = text_plain(length ? bytes : "");
        self->row.cells.count = *cell ? self->count : self->row.cells.count;
    } else if (length > 0 && !self->failure) {
        self->failure = text_format("line %zu: it has more cells than the limit of %d",
                                    self->row.line, LIMIT_CARBON_COLUMNS);
    }
}

static void end_row(int last, void *user) {
    (void)last;
    csv_reading *self = user;
    if (self->row.cells.count > 0 && !self->is_done && !self->failure)
        self->is_done = !self->take(&self->row, self->user);
    while (self->count > 0)
        free(self->cells[--self->count]);
    self->row.cells.count = self->row.line = 0;
}

static int is_space(unsigned char character) {
    return character == ' ';
}

char *csv_read_lines(const char *text, char delimiter, csv_line_taker take, void *user) {
    csv_reading self = {take, user, .row.cells.items = (const char *const *)self.cells};
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_space);
    csv_set_blk_size(&parser, 1 << 20);
    for (size_t line = 1; text[self.row.offset] && !self.is_done && !self.failure; line++) {
        const char *start = text + self.row.offset;
        size_t length = strcspn(start, "\r\n");
        self.row.line = self.row.line ? self.row.line : line;
        self.row.offset +=
            length + (strncmp(start + length, "\r\n", 2) == 0) + (start[length] != 0);
        if (csv_parse(&parser, start, length, add_cell, end_row, &self) != length ||
            csv_parse(&parser, "\n", 1, add_cell, end_row, &self) != 1)
            out_of_memory();
    }
    if (self.row.line && !self.is_done && !self.failure)
        self.failure = text_format("line %zu: a quote is never closed", self.row.line);
    self.is_done = true;
    end_row(0, &self);
    csv_free(&parser);
    return self.failure;
}
