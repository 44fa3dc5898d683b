/* What a page shows beyond the result itself. */
#ifndef RENDER_HTML_ENRICH_H
#define RENDER_HTML_ENRICH_H

#include "analysis/profile.h"
#include "store/result.h"

#include <jansson.h>

/* Adds the "timeline" of the recording to the result's JSON, and its kernels' occupancy curves. A
 * recording that cannot be read becomes a warning. */
void html_enrich(json_t *root, const energy_result *result, const char *recording,
                 const run_summary *summary, const kernel_profile *profile);

#endif
