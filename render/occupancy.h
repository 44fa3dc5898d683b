/* The result of `gpuerg occupancy`. */
#ifndef RENDER_OCCUPANCY_H
#define RENDER_OCCUPANCY_H

#include "render/format.h"

/* A renderer of an occupancy_result. */
bool render_occupancy(FILE *stream, output_format format, const void *result);

#endif
