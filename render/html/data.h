/* JSON inside a page. Each part has a budget, and together they keep a page under 3 MB. */
#ifndef RENDER_HTML_DATA_H
#define RENDER_HTML_DATA_H

#include <jansson.h>

/* Nothing in it can end its <script> element. */
void html_print_data(FILE *stream, const json_t *value);

/* The bytes which that takes. */
size_t html_data_size(const json_t *value);

/* A name, without its middle if it is very long. */
json_t *html_name(const char *text);

/* A copy of a result whose lists fit their budgets. Its "omitted" counts what each one lost. */
json_t *html_trimmed(const json_t *result);

#endif
