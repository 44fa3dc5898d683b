#include "analysis/demangle.h"
#include "analysis/names.h"
#include "common/text.h"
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
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = name_shorten(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

static void only_mangled_names_are_demangled(void **state) {
    static const char *const kept[] = {"f", "i", "_Z", "_Zgarbage", "triton_poi_fused_0"};
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        char *name = name_demangle(kept[i]);
        assert_string_equal(name, kept[i]);
        free(name);
    }
    char *name = name_demangle("_ZN3lib5scaleEPfi");
    bool has_demangler = name[0] != '_';
    assert_string_equal(name, has_demangler ? "lib::scale(float*, int)" : "_ZN3lib5scaleEPfi");
    free(name);
    if (!has_demangler)
        skip();
}

/* f(a<int, int>, a<that, that>, ...), with `doublings` of the second. */
static char *doubling_symbol(int doublings) {
    char *symbol = text_format("_Z1f1aIiiE");
    for (int i = 0; i < doublings; i++) {
        char digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
        char *longer = text_format("%sS_IS%c_S%c_E", symbol, digit, digit);
        free(symbol);
        symbol = longer;
    }
    return symbol;
}

static void a_name_of_terabytes_stays_mangled(void **state) {
    char *plain = name_demangle("_Z1fv");
    bool has_demangler = plain[0] != '_';
    free(plain);
    if (!has_demangler)
        skip();
    char *usual = doubling_symbol(5), *absurd = doubling_symbol(36);
    char *names[] = {name_demangle(usual), name_demangle(absurd), name_demangle(usual)};
    assert_non_null(strstr(names[0], "f(a<int, int>, a<a<int, int>, a<int, int> >, "));
    assert_string_equal(names[1], absurd);
    assert_string_equal(names[2], names[0]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        free(names[i]);
    free(usual);
    free(absurd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_what_does_not_tell_them_apart),
        cmocka_unit_test(only_mangled_names_are_demangled),
        cmocka_unit_test(a_name_of_terabytes_stays_mangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
