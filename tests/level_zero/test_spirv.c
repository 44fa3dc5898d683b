/* The SPIR-V reader on damaged modules. */
#include "level_zero/scenario.h"

#include "compute/level_zero/spirv.h"

#include <stdio.h>

enum { PARAMETERS = 7 };

static uint32_t module[16384];

static size_t read_module(void) {
    FILE *stream = fopen(fake_path("level_zero/kernels.spv"), "rb");
    if (!stream) {
        print_message("no SPIR-V; install clang-15 and llvm-spirv-15\n");
        exit(EXIT_SKIPPED);
    }
    size_t count = fread(module, sizeof *module, ERGI_COUNT_OF(module), stream);
    fclose(stream);
    return count;
}

/* In a copy of the exact size, so that a sanitizer sees any read past its end. */
static bool describes(size_t count, const char *kernel, size_t parameter_count) {
    uint32_t *copy = malloc(count * sizeof *copy + 1);
    assert_that(copy, "out of memory");
    memcpy(copy, module, count * sizeof *copy);
    ergi_spirv_parameter parameters[PARAMETERS + 1];
    bool found = ergi_spirv_check(copy, count * sizeof *copy) == ERG_OK &&
                 ergi_spirv_parameters(copy, count, kernel, parameters, parameter_count);
    free(copy);
    return found;
}

static void wants_the_whole_name_and_the_drivers_count(void **state) {
    size_t count = read_module();
    assert_true(describes(count, "every_kind", PARAMETERS));
    assert_false(describes(count, "every", PARAMETERS));
    assert_false(describes(count, "every_kind", PARAMETERS - 1));
    assert_false(describes(count, "every_kind", PARAMETERS + 1));
}

static void survives_every_cut_and_every_damaged_word(void **state) {
    size_t count = read_module();
    size_t refused = 0;
    for (size_t i = 0; i < count; i++) {
        refused += !describes(i, "every_kind", PARAMETERS);
        uint32_t word = module[i];
        const uint32_t damage[] = {0, UINT32_MAX, word + (1 << 16), word - (1 << 16)};
        for (size_t j = 0; j < ERGI_COUNT_OF(damage); j++) {
            module[i] = damage[j];
            refused += !describes(count, "every_kind", PARAMETERS);
        }
        module[i] = word;
    }
    assert_true(refused > count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wants_the_whole_name_and_the_drivers_count),
        cmocka_unit_test(survives_every_cut_and_every_damaged_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
