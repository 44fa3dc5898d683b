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
void render_json_warnings(FILE *stream, output_format format, const json_t *result);

/* As JSON, or as the HTML page. */
void render_json(FILE *stream, output_format format, json_t *result);

/* A plain list of facts, such as that of the devices, takes its text from its JSON. */
typedef struct {
    void (*text)(FILE *stream, const json_t *result);
    void (*csv)(FILE *stream, const json_t *result);
} json_views;

/* Consumes `result`. */
bool render_views(FILE *stream, output_format format, const json_views *views, json_t *result);

#endif
