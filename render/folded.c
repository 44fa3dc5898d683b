/* Folded stacks, as flame graphs take them: "range;range;kernel MICROJOULES". */
#include "render/exports.h"

#include "common/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MICROJOULES_PER_JOULE 1e6

/* Takes over `frames`, which has a line feed between two. */
static void add_stack(json_t *stacks, char *frames, double joules) {
    for (char *next = frames; (next = strpbrk(next, ";\n")); next++)
        *next = *next == ';' ? ',' : ';';
    char *stack = text_harmless(frames);
    if (!isnan(joules))
        json_set_number(stacks, stack, fmax(json_get_number(stacks, stack), 0) + joules);
    free(stack);
    free(frames);
}

bool render_folded(FILE *stream, const kernel_profile *profile) {
    json_t *stacks = json_object();
    for (size_t i = 0; i < profile->account_count; i++) {
        const work_account *account = profile->accounts[i];
        const char *range = account->tags[TAG_RANGE];
        add_stack(stacks, text_format("%s%s%s", range, *range ? "\n" : "", account->kernel_name),
                  profile_energy(profile, &profile->accounts[i], 1).joules);
    }
    for (size_t i = 0; i < profile->summary->device_count; i++)
        add_stack(stacks, text_format(profile->account_count ? "[idle]" : "[not traced]"),
                  profile->devices[i].idle.joules);
    const char *stack;
    const json_t *joules;
    json_object_foreach(stacks, stack, joules)
        fprintf(stream, "%s %.0f\n", stack, MICROJOULES_PER_JOULE * json_number_value(joules));
    json_decref(stacks);
    return !recording_has_failed(profile->reader);
}
