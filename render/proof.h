/* What `gpuerg advise --try` measured. */
#ifndef RENDER_PROOF_H
#define RENDER_PROOF_H

#include "render/format.h"
#include "store/result.h"

typedef struct {
    json_t *json;
    const energy_result *best; /* the run with the changes that paid, for the findings left */
} shown_proof;

bool render_proof(FILE *stream, output_format format, const void *shown);

#endif
