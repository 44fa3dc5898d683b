/* A search's result. */
#ifndef RENDER_TUNING_H
#define RENDER_TUNING_H

#include "render/format.h"

/* A renderer of a tuning_result. */
bool render_tuning(FILE *stream, output_format format, const void *result);

#endif
