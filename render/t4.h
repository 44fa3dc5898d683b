/* A search's result in T4, the format of github.com/odgaard/TuningSchema. */
#ifndef RENDER_T4_H
#define RENDER_T4_H

#include <jansson.h>

void render_t4(FILE *stream, json_t *result, const void *subject);

#endif
