/* Folded stacks, as flame graphs take them: "range;range;kernel MICROJOULES". */
#include "profile/result.h"

#include "common/json.h"
#include "common/text.h"
#include "profile/names.h"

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

bool cli_print_folded(FILE *stream, void *user) {
    cli_profile *profile = user;
    json_t *stacks = json_object();
    char **names = xalloc(profile->kernel_count * sizeof *names);
    for (size_t i = 0; i < profile->account_count; i++) {
        const cli_account *account = profile->accounts[i];
        const char *range = cli_profile_label(profile, account->range);
        if (!names[account->kernel])
            names[account->kernel] =
                cli_short_name(cli_profile_label(profile, cli_kernel_of(profile, account)->label));
        add_stack(stacks, text_format("%s%s%s", range, *range ? "\n" : "", names[account->kernel]),
                  cli_profile_energy(profile, &profile->accounts[i], 1).joules);
    }
    for (size_t i = 0; i < profile->summary->device_count; i++)
        add_stack(stacks, text_format(profile->account_count ? "[idle]" : "[not traced]"),
                  profile->devices[i].idle.joules);
    const char *stack;
    const json_t *joules;
    json_object_foreach(stacks, stack, joules)
        fprintf(stream, "%s %.0f\n", stack, MICROJOULES_PER_JOULE * json_number_value(joules));
    for (size_t i = 0; i < profile->kernel_count; i++)
        free(names[i]);
    free(names);
    json_decref(stacks);
    return !profile->reader.failure;
}
