/* What programs and kernels can do without a device. */
#include "base/array.h"
#include "base/symbol.h"
#include "compute/cuda/compile.h"
#include "compute/cuda/image.h"
#include "support/test.h"
#include "vendor/nvrtc.h"

#include <gpuerg_private.h>

static void extensions_name_languages(void **state) {
    assert_int_equal(erg_language_of_path("a.b/k.CU"), ERG_LANGUAGE_CUDA);
    assert_int_equal(erg_language_of_path("k.cl"), ERG_LANGUAGE_OPENCL_C);
    assert_int_equal(erg_language_of_path("k.spv"), ERG_LANGUAGE_SPIRV);
    assert_int_equal(erg_language_of_path("k.cu/readme"), ERG_LANGUAGE_UNKNOWN);
    assert_int_equal(erg_language_of_path(NULL), ERG_LANGUAGE_UNKNOWN);
}

static void mangled_names_become_plain(void **state) {
    static const char *const pairs[][2] = {{"add", "add"},
                                           {"_Z3addPi", "add"},
                                           {"_ZL3addPi", "add"},
                                           {"_ZN4blas5scaleIfEEvPT_", "blas::scale"},
                                           {"_ZN12_GLOBAL__N_11kEv", "k"},
                                           {"_Z1k3Foo", "k"},
                                           {"_Z99short", "_Z99short"},
                                           {"_Z", "_Z"}};
    for (size_t i = 0; i < ERGI_COUNT_OF(pairs); i++) {
        char *name = ergi_plain_name(pairs[i][0]);
        assert_string_equal(name, pairs[i][1]);
        free(name);
    }
}

static void instances_go_by_their_template_arguments(void **state) {
    static const char *const pairs[][2] = {
        {"_Z4gemmIfLi128EEvPT_PKS0_S3_i", "gemm<float, 128>"},
        {"_ZN4blas4gemmI6__halfS1_Lb1ELin2EEEvv", "blas::gemm<__half, __half, true, -2>"},
        {"_ZN1a1kINS_1BIPKfEES4_Lb0EEEvv", "a::k<a::B<float const*>, a::B<float const*>, false>"},
        {"_Z1kIL4Mode1EJijEEvv", "k<(Mode)1, int, unsigned int>"},
        {"_Z1kISt4pairIiiES0_IffEEvv", "k<std::pair<int, int>, std::pair<float, float>>"},
        {"_ZN12_GLOBAL__N_11kINS_1TEEEvv", "k<T>"}};
    char name[ERGI_FULL_NAME_SIZE];
    for (size_t i = 0; i < ERGI_COUNT_OF(pairs); i++) {
        assert_true(ergi_full_name(pairs[i][0], name));
        assert_string_equal(name, pairs[i][1]);
    }
    const char *symbol = "_ZN4blas4gemmI6float4Li128EEEv4Tile";
    assert_int_equal(ergi_match_name(symbol, "blas::gemm< float4,128u >", ""), ERGI_MATCH_NAME);
    assert_int_equal(ergi_match_name(symbol, "blas::gemm", ""), ERGI_MATCH_NAME);
    assert_int_equal(ergi_match_name(symbol, "gemm<float4,128>", ""), ERGI_MATCH_UNQUALIFIED);
    static const char *const others[] = {
        "gemm<float4,12>", "gemm<float4u,128>", "gemm<float4>", "emm", "Tile", "blas"};
    for (size_t i = 0; i < ERGI_COUNT_OF(others); i++)
        assert_int_equal(ergi_match_name(symbol, others[i], ""), ERGI_MATCH_NONE);
}

static erg_status collect(void *text, const char *name, size_t length) {
    ergi_text_add(text, "%.*s;", (int)length, name);
    return ERG_OK;
}

static void assert_kernels(const void *image, size_t bytes, const char *expected) {
    char names[64];
    ergi_text text = ergi_text_start(names, sizeof names);
    assert_ok(ergi_image_visit_kernels(image, bytes, collect, &text));
    assert_string_equal(names, expected);
}

static void ptx_comments_hide_no_kernel_and_add_none(void **state) {
    const char *ptx =
        "// .entry a\n/* .entry b */ .file 1 \"x//.entry c\" .entry\n d(\n) {} .entry e{}";
    assert_kernels(ptx, strlen(ptx), "d;e;");
}

static void compiles_without_a_gpu(void **state) {
    const ergi_nvrtc *nvrtc;
    if (ergi_nvrtc_load(0, 80, &nvrtc) != ERG_OK)
        skip();
    erg_program_source source = {.size = sizeof source,
                                 .language = ERG_LANGUAGE_CUDA,
                                 .code = "__noinline__ __device__ int f(int x) { return x * x; }\n"
                                         "__global__ void k(int *x) { *x = f(*x); }"};
    void *cubin;
    size_t bytes;
    assert_ok(erg_program_compile_cuda(&source, "sm_80", &cubin, &bytes));
    assert_kernels(cubin, bytes, "_Z1kPi;");
    assert_true(ergi_image_is_whole(cubin, bytes));
    for (size_t cut = 4; cut < bytes; cut++)
        assert_false(ergi_image_is_whole(cubin, cut));
    erg_cubin_free(cubin);
    assert_fails(erg_program_compile_cuda(&source, "compute_80", &cubin, &bytes),
                 ERG_ERROR_INVALID_ARGUMENT, "real architecture");
    assert_fails(erg_program_compile_cuda(&source, "sm_1", &cubin, &bytes), ERG_ERROR_COMPILE,
                 "arch");

    ergi_cuda_target target;
    assert_ok(ergi_cuda_target_for(0, 80, &target));
    assert_string_equal(target.architecture, "sm_80");
    assert_ok(ergi_cuda_target_for(0, 990, &target));
    assert_contains(target.architecture, "compute_");
    assert_fails(ergi_cuda_target_for(0, 20, &target), ERG_ERROR_UNSUPPORTED, "older");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extensions_name_languages),
        cmocka_unit_test(mangled_names_become_plain),
        cmocka_unit_test(instances_go_by_their_template_arguments),
        cmocka_unit_test(ptx_comments_hide_no_kernel_and_add_none),
        cmocka_unit_test(compiles_without_a_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
