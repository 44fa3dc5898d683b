#include "core/text.h"
#include "profile/names.h"
#include "support/test.h"

static void names_lose_what_does_not_tell_them_apart(void **state) {
    static const char *const cases[][2] = {
        {"sm90_xmma_gemm_bf16", "sm90_xmma_gemm_bf16"},
        {"[copy to host]", "[copy to host]"},
        {"scale(float*, int)", "scale"},
        {"(anonymous namespace)::softmax<float, (Mode)2>(float const*)", "softmax<float, 2>"},
        {"void lib::native::each<4, lib::native::Add<float>, std::array<char*, 3ul> >(int, "
         "lib::native::Add<float>)",
         "each<4, Add<float>, array<char*, 3ul>>"},
        {"void lib::each<4, lib::gelu_impl(lib::Iterator&, lib::Kind)::{lambda()#2}::operator()() "
         "const::{lambda(float, int)#1}, bool>(int)",
         "each<4, gelu_impl, bool>"},
        {"void run<Gemm<half>::Params>(Gemm<half>::Params)", "run<Gemm<half>::Params>"},
        {"(((", "((("},
        {"", ""},
    };
    for (size_t i = 0; i < CLI_COUNT_OF(cases); i++) {
        char *name = cli_shorten(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

static void only_mangled_names_are_demangled(void **state) {
    static const char *const kept[] = {"f", "i", "_Z", "_Zgarbage", "triton_poi_fused_0"};
    for (size_t i = 0; i < CLI_COUNT_OF(kept); i++) {
        char *name = cli_demangle(kept[i]);
        assert_string_equal(name, kept[i]);
        free(name);
    }
    char *name = cli_demangle("_ZN3lib5scaleEPfi");
    bool has_demangler = name[0] != '_';
    assert_string_equal(name, has_demangler ? "lib::scale(float*, int)" : "_ZN3lib5scaleEPfi");
    free(name);
    if (!has_demangler)
        skip();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_what_does_not_tell_them_apart),
        cmocka_unit_test(only_mangled_names_are_demangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
