#include "render/format.h"

#include "common/json.h"
#include "render/html/page.h"
#include "render/terminal.h"

static void print_warning(FILE *stream, output_format format, size_t index, const char *message) {
    if (format == FORMAT_TEXT && index == 0)
        fputc('\n', stream);
    terminal_print(stream, STYLE_YELLOW, "Warning:");
    terminal_print(stream, STYLE_PLAIN, " %s\n", message);
}

void render_warnings(FILE *stream, output_format format, warning_list warnings) {
    for (size_t i = 0; i < warnings.count; i++)
        print_warning(stream, format, i, warnings.items[i].message);
}

void render_json_warnings(FILE *stream, output_format format, const json_t *result) {
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        print_warning(stream, format, i, json_get_string(json_array_get(warnings, i), "message"));
}

/* Puts the warnings after the figures that they are about. */
static void print_json(FILE *stream, json_t *result) {
    json_t *warnings = json_incref(json_object_get(result, "warnings"));
    json_object_del(result, "warnings");
    json_object_set_new(result, "warnings", warnings);
    json_dumpf(result, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII | RESULT_JSON_PRECISION);
    fputc('\n', stream);
}

void render_json(FILE *stream, output_format format, json_t *result) {
    if (format == FORMAT_HTML)
        html_print(stream, result);
    else
        print_json(stream, result);
}

bool render_views(FILE *stream, output_format format, const json_views *views, json_t *result) {
    if (format == FORMAT_TEXT && views->text)
        views->text(stream, result);
    if (format == FORMAT_JSON)
        print_json(stream, result);
    else if (format == FORMAT_CSV)
        views->csv(stream, result);
    else
        render_json_warnings(stream, format, result);
    json_decref(result);
    return true;
}
