#include "runtime/conformance.h"

static const erg_status invalid = ERG_ERROR_INVALID_ARGUMENT;

static void kernels_are_found_by_name(void **state) {
    erg_kernel *kernel = suite_kernel("add"), *none;
    assert_string_equal(erg_kernel_name(kernel), "add");
    assert_ptr_equal(erg_kernel_context(kernel), target.context);
    assert_fails(erg_kernel_create(target.program, "missing", &none), ERG_ERROR_NOT_FOUND, "spin");
    assert_fails(erg_kernel_create(target.program, NULL, &none), ERG_ERROR_AMBIGUOUS, "reverse");
    assert_null(none);

    erg_kernel_resources resources = ERG_INIT(erg_kernel_resources);
    assert_ok(erg_kernel_get_resources(kernel, &resources));
    assert_true(resources.max_threads_per_block >= 64 || resources.max_threads_per_block == -1);
    assert_true(resources.registers > 0 ||
                (resources.registers == -1 && target.framework != ERG_FRAMEWORK_CUDA));
    erg_kernel_destroy(kernel);
}

static void bad_arguments_are_refused(void **state) {
    erg_kernel *kernel = suite_kernel("add");
    erg_buffer *buffer = counting_buffer(target.context);
    int64_t wide = 1;
    assert_fails(erg_launch(NULL, kernel, &all_items), invalid, "argument 0 of add is not set");
    assert_ok(erg_kernel_set_buffer(kernel, 1, buffer));
    assert_ok(erg_kernel_set_buffer(kernel, 0, buffer));
    assert_fails(erg_kernel_set_scalar(kernel, 2, &wide, sizeof wide), invalid,
                 "argument 2 of add");
    assert_fails(erg_kernel_set_scalar(kernel, 2, &wide, 0), invalid, "0 bytes");
    assert_fails(erg_kernel_set_scalar(kernel, 3, &wide, 4), invalid, "argument 3 of add");
    assert_fails(erg_kernel_set_buffer(kernel, UINT_MAX, buffer), invalid, "parameters");
    assert_fails(erg_launch(NULL, kernel, &all_items), invalid, "argument 2 of add is not set");
    assert_ok(erg_kernel_set_scalar(kernel, 2, &wide, 4));
    assert_ok(erg_launch(NULL, kernel, &all_items));
    erg_buffer_destroy(buffer);
    erg_kernel_destroy(kernel);

    kernel = suite_kernel("reverse");
    assert_fails(erg_kernel_set_local(kernel, 2, (size_t)1 << 33), invalid,
                 "argument 2 of reverse");
    erg_kernel_destroy(kernel);
}

static void bad_ranges_are_refused(void **state) {
    erg_kernel *kernel = spin_kernel(1);
    assert_fails(erg_launch(NULL, kernel, &(erg_range){{0}, {1}}), invalid, "empty");
    assert_fails(erg_launch(NULL, kernel, &(erg_range){{1}, {1, 0, 2}}), invalid, "empty");
    assert_int_not_equal(erg_launch(NULL, kernel, &(erg_range){{1}, {1 << 16}}), ERG_OK);
    assert_contains(erg_last_error(), "65536x1x1");
    assert_ok(erg_launch(NULL, kernel, &one_item));
    erg_kernel_destroy(kernel);
}

static void the_compilers_log_is_in_the_error(void **state) {
    erg_program_source source = text_source("\n__global__ void k() { no_such_name = 1; }",
                                            "\nkernel void k() { no_such_name = 1; }");
    source.name = "broken_file";
    erg_program *program;
    assert_fails(erg_program_create(target.context, &source, &program), ERG_ERROR_COMPILE,
                 "no_such_name");
    assert_contains(erg_last_error(), "broken_file");
    assert_null(program);
}

static void a_foreign_language_is_refused(void **state) {
    erg_program_source source = {.size = sizeof source, .code = "x"};
    erg_program *program;
    assert_fails(erg_program_create(target.context, &source, &program), invalid, "language");
    source.language =
        target.framework == ERG_FRAMEWORK_CUDA ? ERG_LANGUAGE_OPENCL_C : ERG_LANGUAGE_PTX;
    assert_fails(erg_program_create(target.context, &source, &program), ERG_ERROR_UNSUPPORTED,
                 "cannot run");
}

static void bad_builtins_are_refused(void **state) {
    erg_kernel *kernel;
    erg_builtin_launch launch = ERG_INIT(erg_builtin_launch);
    assert_fails(erg_builtin_create(target.context, "sort", 1, &kernel, &launch),
                 ERG_ERROR_NOT_FOUND, "copy or fma");
    assert_fails(erg_builtin_create(target.context, "fma", NAN, &kernel, &launch), invalid,
                 "scale");
    assert_fails(erg_builtin_create(target.context, "copy", 1e30, &kernel, &launch), invalid,
                 "too large");
}

int run_kernel_cases(void) {
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(kernels_are_found_by_name),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(bad_ranges_are_refused),
        cmocka_unit_test(the_compilers_log_is_in_the_error),
        cmocka_unit_test(a_foreign_language_is_refused),
        cmocka_unit_test(bad_builtins_are_refused),
    };
    return RUN_CASES("kernels", cases);
}
