/* The formats in which a result can be written. */
#ifndef RENDER_FORMAT_H
#define RENDER_FORMAT_H

#include "common/warnings.h"

#include <jansson.h>

typedef enum {
    FORMAT_TEXT = 1 << 0,
    FORMAT_JSON = 1 << 1,
    FORMAT_CSV = 1 << 2,
    FORMAT_HTML = 1 << 3,
    FORMAT_FOLDED = 1 << 4,
    FORMAT_TRACE = 1 << 5,
    FORMAT_MARKDOWN = 1 << 6,
    FORMAT_T4 = 1 << 7,
    FORMAT_PPROF = 1 << 8,
    FORMAT_PROM = 1 << 9,
    FORMAT_WARNINGS = 1 << 30, /* those alone, beside a format that has no place for them */
} output_format;

/* A profile's launches, in place of its result. They may be too large for memory. */
enum { EXPORT_FORMATS = FORMAT_FOLDED | FORMAT_TRACE | FORMAT_PPROF };

/* Returns false if the output is not whole. */
typedef bool (*renderer)(FILE *stream, output_format format, const void *subject);

/* In FORMAT_TEXT, a blank line sets them apart. */
void render_warnings(FILE *stream, output_format format, warning_list warnings);

/* How one kind of result is shown. */
typedef struct {
    void (*text)(FILE *stream, const void *subject);
    /* `root` has the schema's version and the warnings. The HTML page shows it too. */
    void (*json)(json_t *root, const void *subject);
    /* The CSV has these columns of the list at that key, or of `root` if it has no such list. */
    const char *rows;
    const char *const *columns;
    /* Or else this makes the CSV, and any further format, from the JSON. */
    void (*from_json)(FILE *stream, json_t *root, const void *subject);
} result_views;

/* Returns true. Text never pays for making the JSON. */
bool render_views(FILE *stream, output_format format, const result_views *views,
                  const void *subject, warning_list warnings);

#endif
