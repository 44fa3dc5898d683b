/* What `gpuerg advise --try` measured. */
#ifndef RENDER_PROOF_H
#define RENDER_PROOF_H

#include "render/format.h"

/* A renderer of a change_proof. */
bool render_proof(FILE *stream, output_format format, const void *proof);

#endif
