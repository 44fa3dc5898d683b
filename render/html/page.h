/* A result as one web page that needs no network. The page draws itself from the result's JSON. */
#ifndef RENDER_HTML_PAGE_H
#define RENDER_HTML_PAGE_H

#include <jansson.h>

void html_print(FILE *stream, const json_t *result);

#endif
