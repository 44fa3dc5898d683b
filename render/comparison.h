/* A comparison in every format. */
#ifndef RENDER_COMPARISON_H
#define RENDER_COMPARISON_H

#include "analysis/compare.h"
#include "render/format.h"

/* A renderer of a result_comparison. */
bool render_comparison(FILE *stream, output_format format, const void *comparison);

/* What the gate found, in the arena; "" without one. */
const char *spell_verdict(const result_comparison *comparison);

#endif
