#include "render/html/data.h"

#include "analysis/names.h"
#include "common/json.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum { KILOBYTE = 1000, NAME_BYTES = 400 };

static const struct {
    const char *key;
    int kilobytes;
} budgets[] = {
    {"command", 10},      {"ranks", 10},      {"missing_ranks", 10},  {"warnings", 40},
    {"kernels", 450},     {"regions", 80},    {"ranges", 80},         {"configurations", 2500},
    {"devices", 400},     {"nodes", 200},     {"runs", 200},          {"cut_off_ranks", 10},
    {"failed_ranks", 10}, {"unreadable", 10}, {"unused_devices", 40}, {"phases", 10},
    {"modules", 60},      {"layers", 80},     {"operators", 60},      {"lines", 60},
    {"findings", 20}};

typedef struct {
    FILE *stream; /* or NULL */
    size_t size;
} sink;

static int escape(const char *bytes, size_t count, void *user) {
    static const char less_than[] = "\\u003c";
    sink *to = user;
    for (size_t i = 0; i < count; i++) {
        size_t size = bytes[i] == '<' ? strlen(less_than) : 1;
        if (to->stream)
            fwrite(bytes[i] == '<' ? less_than : &bytes[i], 1, size, to->stream);
        to->size += size;
    }
    return 0;
}

static size_t dump(FILE *stream, const json_t *value) {
    sink to = {stream, 0};
    json_dump_callback(value, escape, &to,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    return to.size;
}

void html_print_data(FILE *stream, const json_t *value) {
    dump(stream, value);
}

size_t html_data_size(const json_t *value) {
    return dump(NULL, value);
}

json_t *html_name(const char *text) {
    char *cut = name_fit(text, NAME_BYTES);
    json_t *name = json_text(cut);
    free(cut);
    return name;
}

/* Without what the page does not show. */
static json_t *slim_copy(json_t *item) {
    static const char *const unused[] = {"symbol",         "stages",       "path",
                                         "signature",      "sample_count", "joules_shared_error",
                                         "launch_seconds", "coverage"};
    static const char *const names[] = {"name",     "full_name", "label",    "inputs",
                                        "location", "file",      "function", "source",
                                        "module",   "range",     "line",     "kernel"};
    if (json_is_string(item))
        return html_name(json_string_value(item));
    json_t *row = json_copy(item);
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        json_object_del(row, unused[i]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (json_is_string(json_object_get(row, names[i])))
            json_object_set_new(row, names[i], html_name(json_get_string(row, names[i])));
    return row;
}

/* Tables come with their largest rows first. A search does not, so its best always stay. */
static json_t *first_rows(const json_t *rows, size_t budget) {
    json_t *kept = json_array(), *item;
    size_t i, size = 0;
    json_array_foreach(rows, i, item) {
        if (size >= budget && !json_is_true(json_object_get(item, "on_front")))
            continue;
        json_t *row = slim_copy(item);
        size += html_data_size(row);
        json_array_append_new(kept, row);
    }
    return kept;
}

json_t *html_trimmed(const json_t *result) {
    json_t *copy = json_copy((json_t *)result);
    json_t *cpu = json_copy(json_object_get(result, "cpu"));
    json_object_del(cpu, "devices");
    json_object_set_new(copy, "cpu", cpu);
    json_t *omitted = json_set_object(copy, "omitted");
    for (size_t i = 0; i < COUNT_OF(budgets); i++) {
        const json_t *rows = json_object_get(result, budgets[i].key);
        if (!json_is_array(rows))
            continue;
        json_t *kept = first_rows(rows, (size_t)budgets[i].kilobytes * KILOBYTE);
        json_set_count(omitted, budgets[i].key,
                       (int64_t)(json_array_size(rows) - json_array_size(kept)));
        json_object_set_new(copy, budgets[i].key, kept);
    }
    return copy;
}
