#include "analysis/sites.h"

#include "common/arena.h"

#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

typedef struct {
    const char *text; /* interned */
    call_stack stack;
} known_stack;

static int compare_stacks(const void *a, const void *b) {
    uintptr_t left = (uintptr_t)((const known_stack *)a)->text;
    uintptr_t right = (uintptr_t)((const known_stack *)b)->text;
    return (left > right) - (left < right);
}

static call_stack stack_of(site_cache *cache, const char *text) {
    known_stack **found = tfind(&(known_stack){.text = text}, &cache->stacks, compare_stacks);
    if (found)
        return (*found)->stack;
    known_stack *added = xalloc(sizeof *added);
    *added = (known_stack){text, stack_parse(text)};
    if (!tsearch(added, &cache->stacks, compare_stacks))
        out_of_memory();
    return added->stack;
}

void site_cache_free(site_cache *cache) {
    tdestroy(cache->stacks, free);
}

/* The number of a repeated layer joins the level before it, as "h.3" or, folded, as "h.*". */
static const char *module_path(const char *recorded, bool is_folded) {
    text_buffer path;
    text_buffer_open(&path);
    for (const char *next = recorded; *next; next++) {
        bool is_repeat = next[0] == '\n' && next[1] == '*';
        fputc(is_repeat ? '.' : *next, path.stream);
        if (is_repeat && is_folded)
            fputc('*', path.stream);
        if (is_repeat)
            next += 1 + (is_folded ? strspn(next + 2, DIGITS) : 0);
    }
    return intern_own(text_buffer_close(&path));
}

/* Inductor names a kernel for the operators in it, as triton_poi_fused_add_gelu_7. */
static const char *fused_operators(const char *symbol) {
    if (fnmatch("triton_???_fused*", symbol, 0) != 0)
        return NULL;
    const char *start = strstr(symbol, "fused"), *end = strrchr(symbol, '_');
    bool is_numbered = end > start && !end[1 + strspn(end + 1, DIGITS)];
    return intern_own(
        text_format("%.*s", (int)(is_numbered ? (size_t)(end - start) : strlen(start)), start));
}

/* What is done to the gradients before the optimizer's step belongs to no layer; or NULL. */
static const char *gradient_treatment(call_stack stack) {
    for (size_t i = stack.count; i-- > 0;) {
        if (strstr(stack.frames[i].file, "/torch/nn/utils/clip_grad.py"))
            return intern("(gradient clipping)");
        if (strstr(stack.frames[i].function, "_unscale_grads_"))
            return intern("(gradient scaling)");
    }
    return NULL;
}

work_site site_describe(site_cache *cache, const recorded_site *site, const char *kernel) {
    if (!site)
        return (work_site){
            .phase = "", .module = "", .layer = "", .operator_name = "", .inputs = ""};
    const char *fused = fused_operators(kernel);
    work_site self = {.phase = site->phase,
                      .module = module_path(site->module, true),
                      .layer = module_path(site->module, false),
                      .operator_name = fused ? fused : site->operator_name,
                      .inputs = fused ? "" : site->inputs,
                      .stack = stack_of(cache, site->stack)};
    const char *treatment = gradient_treatment(self.stack);
    if (treatment) {
        self.phase = intern("optimizer");
        self.module = self.layer = treatment;
    }
    self.line = stack_user_frame(self.stack, kernel);
    return self;
}

void site_set_tags(const work_site *site, const char *tags[TAG_COUNT]) {
    tags[TAG_PHASE] = site->phase;
    tags[TAG_MODULE] = site->module;
    tags[TAG_LAYER] = site->layer;
    tags[TAG_OPERATOR] = *site->inputs
                             ? intern_own(text_format("%s(%s)", site->operator_name, site->inputs))
                             : site->operator_name;
    tags[TAG_LINE] = site->line ? frame_location(site->line) : "";
}
