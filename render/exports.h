/* A profile's launches for other tools. Each returns false if the recording could not be read. */
#ifndef RENDER_EXPORTS_H
#define RENDER_EXPORTS_H

#include "analysis/profile.h"
#include "store/result.h"

bool render_folded(FILE *stream, const kernel_profile *profile);
bool render_trace(FILE *stream, const kernel_profile *profile);
bool render_pprof(FILE *stream, const kernel_profile *profile, const energy_result *result);

#endif
