#include "store/carbon/cells.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static char *skip_blanks(char *text, char delimiter) {
    for (;;) {
        if (*text == ' ' || (*text == '\t' && delimiter != '\t'))
            text++;
        else if (starts_with(text, BYTE_ORDER_MARK))
            text += strlen(BYTE_ORDER_MARK);
        else if (starts_with(text, NO_BREAK_SPACE))
            text += strlen(NO_BREAK_SPACE);
        else
            return text;
    }
}

static void end_cell(const char *start, char *end) {
    for (;;) {
        if (end > start && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        else if (end - start >= 2 && starts_with(end - 2, NO_BREAK_SPACE))
            end -= 2;
        else
            break;
    }
    *end = '\0';
}

static bool ends_line(const char *text) {
    return *text == '\n' || (*text == '\r' && text[1] != '\n');
}

/* Moves the quoted text to *end. Returns what follows the closing quote. */
static char *unquote(cli_splitter *splitter, char *text, char **end) {
    size_t line = splitter->lines_read + 1;
    for (text++; *text; text++) {
        if (*text == '"' && *++text != '"')
            return text;
        splitter->lines_read += ends_line(text);
        *(*end)++ = *text;
    }
    splitter->open_quote_line = line;
    return text;
}

/* Returns whether the row has more. */
static bool take_cell(cli_splitter *splitter, const char **cell) {
    char *start = skip_blanks(splitter->next, splitter->delimiter), *end = start;
    char *text = *start == '"' ? unquote(splitter, start, &end) : start;
    while (*text && *text != splitter->delimiter && *text != '\r' && *text != '\n')
        *end++ = *text++;
    bool has_more = *text == splitter->delimiter;
    text += starts_with(text, "\r\n");
    splitter->lines_read += !has_more;
    splitter->next = *text ? text + 1 : text;
    end_cell(start, end);
    *cell = skip_blanks(start, '\0');
    return has_more;
}

bool cli_next_row(cli_splitter *splitter, cli_row *row) {
    row->count = row->filled = 0;
    row->is_too_wide = false;
    while (row->count == 0 && *splitter->next) {
        row->line = splitter->lines_read + 1;
        bool has_more = true;
        for (size_t i = 0; has_more; i++) {
            const char *cell;
            has_more = take_cell(splitter, &cell);
            if (i >= LIMIT_CARBON_COLUMNS) {
                row->is_too_wide |= *cell != '\0';
                continue;
            }
            row->cells[i] = cell;
            row->count = *cell ? i + 1 : row->count;
            row->filled += *cell != '\0';
        }
    }
    return row->count > 0;
}

const char *cli_cell(const cli_row *row, int column) {
    return column >= 0 && (size_t)column < row->count ? row->cells[column] : "";
}
