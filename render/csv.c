#include "render/csv.h"

#include "common/json.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static void write_string(FILE *stream, const char *text) {
    char *harmless = text_harmless(text);
    bool is_quoted = strpbrk(harmless, ",\";") != NULL;
    char first = harmless[strspn(harmless, " ")];
    if (is_quoted)
        fputc('"', stream);
    /* A spreadsheet would run these as formulas. */
    if (first && strchr("=+-@", first))
        fputc('\'', stream);
    for (const char *next = harmless; *next; next++) {
        if (*next == '"')
            fputc('"', stream);
        fputc(*next, stream);
    }
    if (is_quoted)
        fputc('"', stream);
    free(harmless);
}

static void write_value(FILE *stream, const json_t *value) {
    if (json_is_string(value)) {
        write_string(stream, json_string_value(value));
    } else if (json_is_array(value)) {
        char *joined = json_join(value, " ");
        write_string(stream, joined);
        free(joined);
    } else if (json_is_number(value) || json_is_boolean(value)) {
        json_dumpf(value, stream, JSON_ENCODE_ANY | RESULT_JSON_PRECISION);
    }
}

void csv_header(FILE *stream, const char *const *columns) {
    for (; *columns; columns++)
        fprintf(stream, "%s%c", *columns, columns[1] ? ',' : '\n');
}

void csv_row(FILE *stream, const char *const *columns, const json_t *object) {
    for (; *columns; columns++) {
        write_value(stream, json_object_get(object, *columns));
        fputc(columns[1] ? ',' : '\n', stream);
    }
}

void csv_table(FILE *stream, const char *const *columns, const json_t *rows) {
    csv_header(stream, columns);
    if (json_is_object(rows))
        csv_row(stream, columns, rows);
    for (size_t i = 0; i < json_array_size(rows); i++)
        csv_row(stream, columns, json_array_get(rows, i));
}

static void write_in_scope(FILE *stream, const char *const *columns, const char *scope,
                           const json_t *object) {
    json_t *row = json_copy((json_t *)object);
    json_set_string(row, "scope", scope);
    csv_row(stream, columns, row);
    json_decref(row);
}

void csv_scope(FILE *stream, const char *const *columns, const char *scope, const json_t *rows) {
    if (json_is_object(rows))
        write_in_scope(stream, columns, scope, rows);
    for (size_t i = 0; i < json_array_size(rows); i++)
        write_in_scope(stream, columns, scope, json_array_get(rows, i));
}
