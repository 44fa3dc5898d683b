/* A result in every format. */
#ifndef RENDER_RESULT_H
#define RENDER_RESULT_H

#include "analysis/profile.h"
#include "render/format.h"
#include "store/result.h"

/* With the recording behind it, where there is one: a page's timeline and the exports need that. */
typedef struct {
    const energy_result *result;
    const char *recording; /* or NULL, and then the next two are */
    const run_summary *summary;
    const kernel_profile *profile; /* NULL unless it is one */
} shown_result;

/* A renderer of a shown_result. */
bool render_result(FILE *stream, output_format format, const void *shown);

#endif
