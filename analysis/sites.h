/* From the site of a launch to its tags: phase, module, layer, operator and line. */
#ifndef ANALYSIS_SITES_H
#define ANALYSIS_SITES_H

#include "analysis/stack.h"
#include "store/contents.h"

/* All in the arena. */
typedef struct {
    const char *phase, *module, *layer;
    const char *operator_name, *inputs;
    call_stack stack;
    const stack_frame *line; /* the user's, or NULL */
} work_site;

/* Starts as {0}, and keeps each stack that has been parsed. */
typedef struct {
    void *stacks;
} site_cache;

/* Of a kernel with that short name. `site` may be NULL. */
work_site site_describe(site_cache *cache, const recorded_site *site, const char *kernel);
void site_cache_free(site_cache *cache);

void site_set_tags(const work_site *site, const char *tags[TAG_COUNT]);

#endif
