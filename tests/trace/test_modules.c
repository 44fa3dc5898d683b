#include "base/files.h"
#include "base/text.h"
#include "cupti/replay/modules.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

static char *cubin;
static size_t cubin_bytes;

static const char *collect(const char *name, void *text) {
    ergi_text_add(text, "%s ", name);
    return NULL;
}

static void variables_and_side_effects_are_found(void **state) {
    assert_true(ergi_modules_add(cubin, cubin_bytes));
    assert_true(ergi_kernel_has_side_effects("prints"));
    assert_true(ergi_kernel_has_side_effects("allocates"));
    assert_false(ergi_kernel_has_side_effects("counts"));
    char names[256] = "";
    ergi_text text = ergi_text_start(names, sizeof names);
    assert_null(ergi_kernel_visit_variables("counts", collect, &text));
    assert_string_equal(names, "counter table ");
}

static void a_damaged_file_is_read_within_its_bounds(void **state) {
    for (size_t i = 0; i < cubin_bytes; i += 3) {
        cubin[i] = (char)~cubin[i];
        assert_true(ergi_modules_add(cubin, cubin_bytes));
        cubin[i] = (char)~cubin[i];
        assert_true(ergi_modules_add(cubin, i));
    }
    assert_true(ergi_modules_add(NULL, 0));
}

int main(void) {
    const char *path = getenv("TEST_CUBIN");
    if (!path || ergi_file_read(path, &cubin, &cubin_bytes) != ERG_OK)
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {cmocka_unit_test(variables_and_side_effects_are_found),
                                       cmocka_unit_test(a_damaged_file_is_read_within_its_bounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
