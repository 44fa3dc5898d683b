/* A search's result as JSON, from which its CSV, its page and T4 are made. */
#ifndef RENDER_TUNING_JSON_H
#define RENDER_TUNING_JSON_H

#include "store/tuning.h"

#include <jansson.h>

void json_set_tuning(json_t *root, const void *subject);

/* "TILE=16 UNROLL=2". The caller frees it. */
char *tuning_spell_settings(const tuning_configuration *configuration);

int64_t tuning_count_outcome(const tuning_result *result, erg_tune_outcome outcome);

#endif
