#include "render/format.h"

#include "common/json.h"
#include "render/csv.h"
#include "render/html/page.h"
#include "render/record.h"
#include "render/terminal.h"

void render_warnings(FILE *stream, output_format format, warning_list warnings) {
    if (format == FORMAT_TEXT && warnings.count > 0)
        fputc('\n', stream);
    for (size_t i = 0; i < warnings.count; i++) {
        terminal_print(stream, STYLE_YELLOW, "Warning:");
        terminal_print(stream, STYLE_PLAIN, " %s\n", warnings.items[i].message);
    }
}

/* Puts the warnings after the figures that they are about. */
static void print_json(FILE *stream, json_t *result) {
    json_t *warnings = json_incref(json_object_get(result, "warnings"));
    json_object_del(result, "warnings");
    json_object_set_new(result, "warnings", warnings);
    json_dumpf(result, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII | RESULT_JSON_PRECISION);
    fputc('\n', stream);
}

bool render_views(FILE *stream, output_format format, const result_views *views,
                  const void *subject, warning_list warnings) {
    if (format == FORMAT_TEXT)
        views->text(stream, subject);
    if (format & (FORMAT_TEXT | FORMAT_WARNINGS)) {
        render_warnings(stream, format, warnings);
        return true;
    }
    json_t *root = json_result_with(warnings);
    views->json(root, subject);
    const json_t *rows = views->rows ? json_object_get(root, views->rows) : NULL;
    if (format == FORMAT_JSON)
        print_json(stream, root);
    else if (format == FORMAT_HTML)
        html_print(stream, root);
    else if (views->from_json)
        views->from_json(stream, root, subject);
    else
        csv_table(stream, views->columns, rows ? rows : root);
    json_decref(root);
    return true;
}
