/* The result in a file of either kind. */
#ifndef ANALYSIS_LOAD_H
#define ANALYSIS_LOAD_H

#include "store/result.h"

/* Of a recording, or of saved JSON. Returns NULL, or a message, which the caller frees. Destroy the
 * result after one too. */
char *result_load(const char *path, energy_result *result);

#endif
