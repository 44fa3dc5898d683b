/* The trees of a page's flame graph: one for each way of grouping a profile's work. */
#ifndef RENDER_HTML_FLAME_H
#define RENDER_HTML_FLAME_H

#include "analysis/profile.h"
#include "store/result.h"

#include <jansson.h>

/* Sets "flames", a list of each one's "by" and "frames". A frame is its depth, kind, name, joules,
 * their error and its joules in the steady step; its children follow it. */
void html_add_flames(json_t *root, const energy_result *result, const kernel_profile *profile);

#endif
