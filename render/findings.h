/* A profile's findings. */
#ifndef RENDER_FINDINGS_H
#define RENDER_FINDINGS_H

#include "render/format.h"
#include "store/result.h"

/* In text, the first `most` of them. */
void render_findings(FILE *stream, const energy_result *result, size_t most);

/* A renderer of a profile's energy_result, which shows its findings in place of its tables. */
bool render_advice(FILE *stream, output_format format, const void *result);

#endif
