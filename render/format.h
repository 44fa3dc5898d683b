/* The formats in which a result can be written. */
#ifndef RENDER_FORMAT_H
#define RENDER_FORMAT_H

#include <jansson.h>

typedef enum {
    FORMAT_TEXT = 1 << 0,
    FORMAT_JSON = 1 << 1,
    FORMAT_CSV = 1 << 2,
    FORMAT_HTML = 1 << 3,
    FORMAT_FOLDED = 1 << 4,
    FORMAT_TRACE = 1 << 5,
    FORMAT_MARKDOWN = 1 << 6,
} output_format;

/* A profile's launches, in place of its result. */
enum { EXPORT_FORMATS = FORMAT_FOLDED | FORMAT_TRACE };

/* How a command shows its result in the formats other than JSON. Text gets the warnings added. */
typedef struct {
    void (*text)(FILE *stream, const json_t *result);
    void (*csv)(FILE *stream, const json_t *result);
    void (*markdown)(FILE *stream, const json_t *result); /* if it offers that */
} json_views;

#endif
