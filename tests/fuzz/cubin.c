/* Cubins and fatbins, through each of their three readers. */
#include "fuzz/fuzz.h"
#include "fuzz/images.h"

/* The injector never forgets a module, so its tables are emptied from here. */
#include "cupti/replay/modules.c" /* NOLINT(bugprone-suspicious-include) */

static const char *check_variable(const char *name, void *image_bytes) {
    EXPECT(strlen(name) < *(size_t *)image_bytes);
    return NULL;
}

static void forget_modules(void) {
    while (variables.count)
        free(variables.items[--variables.count]);
    entries.count = 0;
    free(latest_entries.slots);
    latest_entries = (ergi_table){0};
}

static void check_module(const char *data, size_t size) {
    char *copy = fuzz_exact_copy(data, size);
    EXPECT(ergi_modules_add(copy, size));
    bool is_unsafe = ergi_kernel_has_side_effects("k");
    EXPECT(ergi_modules_add(copy, size));
    free(copy);
    EXPECT(ergi_kernel_has_side_effects("k") == is_unsafe);
    EXPECT(!ergi_kernel_visit_variables("k", check_variable, &size));
    forget_modules();
}

void fuzz_cubin(char *data, size_t size) {
    if (size < SELFMAG || (data[0] != ELFMAG0 && data[0] != 'P'))
        return; /* text has a target of its own */
    fuzz_check_listing(data, size);
    fuzz_check_image(data, size);
    check_module(data, size);
}
