/* The command's pure parsers: option values, kernel arguments and the channel's records. */
#include "support/test.h"

#include "bench/kernel_argument.h"
#include "common/text.h"
#include "core/parse.h"
#include "run/records.h"

static void values_are_parsed_with_their_units(void **state) {
    double value;
    int64_t size;
    assert_null(cli_parse_duration("250ms", &value));
    assert_near(value, 0.25, 1e-12);
    assert_null(cli_parse_duration("1.5min", &value));
    assert_near(value, 90, 1e-12);
    assert_null(cli_parse_fraction("0.5%", &value));
    assert_near(value, 0.005, 1e-12);
    assert_null(cli_parse_size("3M", &size));
    assert_int_equal(size, 3 << 20);
}

static void nonsense_is_never_a_value(void **state) {
    static const char *const texts[] = {"",    " 1", "1 ", "-1",    "+1",  "nan", "inf",
                                        "1,5", ".",  "1z", "1e999", "0x1", "1..2"};
    static const cli_parser parsers[] = {cli_parse_int, cli_parse_size, cli_parse_number,
                                         cli_parse_duration, cli_parse_fraction};
    union {
        double real;
        int64_t whole;
    } value;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        for (size_t j = 0; j < COUNT_OF(parsers); j++)
            assert_that(parsers[j](texts[i], &value), "parser %zu took '%s'", j, texts[i]);
    assert_non_null(cli_parse_int("2147483648", &value));
    assert_non_null(cli_parse_size("9999999999999G", &value));
    assert_non_null(cli_parse_fraction("5", &value));
}

static void assert_escapes(const char *text, const char *expected) {
    char *harmless = text_harmless(text);
    assert_string_equal(harmless, expected);
    free(harmless);
}

static void text_is_made_harmless_and_measured(void **state) {
    assert_escapes("µ±日本", "µ±日本");
    assert_escapes("a\x1b[2J\n", "a\\x1b[2J\\x0a");
    assert_escapes("\xc2\x9b", "\\xc2\\x9b");
    assert_escapes("\xc0\xaf\xed\xa0\x80\xe6\x97", "\\xc0\\xaf\\xed\\xa0\\x80\\xe6\\x97");
    assert_int_equal(text_width("µ±日本e\xcc\x81"), 7);
}

#define assert_constant(text, type, expected)                                                      \
    do {                                                                                           \
        cli_kernel_argument argument;                                                              \
        assert_null(cli_parse_kernel_argument(text, &argument));                                   \
        assert_int_equal(argument.element_bytes, sizeof(type));                                    \
        const type value = (expected);                                                             \
        assert_memory_equal(argument.constant, &value, sizeof value);                              \
    } while (0)

static void integers_get_their_exact_bits(void **state) {
    assert_constant("i8=-128", int8_t, -128);
    assert_constant("i32=1M", int32_t, 1 << 20);
    assert_constant("u16[3]=0xbeef", uint16_t, 0xbeef);
    assert_constant("i64=-9223372036854775808", int64_t, INT64_MIN);
    assert_constant("u64=18446744073709551615", uint64_t, UINT64_MAX);
}

static void reals_get_their_exact_bits(void **state) {
    assert_constant("f32=-1.5", float, -1.5F);
    assert_constant("f64=1e-3", double, 1e-3);
    assert_constant("bf16=1.5", uint16_t, 0x3fc0);
    assert_constant("bf16=-3.14159", uint16_t, 0xc049);
    assert_constant("bf16=1e-40", uint16_t, 0x0001);
    assert_constant("f16=1", uint16_t, 0x3c00);
    assert_constant("f16=-65504", uint16_t, 0xfbff);
    assert_constant("f16=0.1", uint16_t, 0x2e66);
    assert_constant("f16=6e-8", uint16_t, 0x0001);
    assert_constant("f16=2047.9", uint16_t, 0x6800);
}

static void bad_kernel_arguments_are_refused(void **state) {
    static const char *const texts[] = {"",
                                        "f32",
                                        "float=1",
                                        "i8=128",
                                        "i8=-129",
                                        "u8=-1",
                                        "i32=1.5",
                                        "f16=7e4",
                                        "f32=1e39",
                                        "f32=nan",
                                        "f32[0]=1",
                                        "f32[4=1",
                                        "f32[4]x",
                                        "f32[]=1",
                                        "f32=random",
                                        "local",
                                        "local[4]=1",
                                        "i32=",
                                        "u8[4]=random:257",
                                        "i32[4]=random:0.5",
                                        "f32[4]=randomly",
                                        "bf16=3.4e38",
                                        "{",
                                        "{}",
                                        "{f32=1",
                                        "{f32=1,}",
                                        "{f32[64K]=0}",
                                        "f32[4]=random@x",
                                        "f64[4000000000G]=0"};
    cli_kernel_argument argument;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_that(cli_parse_kernel_argument(texts[i], &argument), "'%s' was taken", texts[i]);
}

static void random_values_fill_their_range(void **state) {
    enum { COUNT = 10000 };
    static float reals[COUNT];
    static int32_t indices[COUNT];
    cli_kernel_argument argument;
    uint64_t seed = 0;
    assert_null(cli_parse_kernel_argument("f32[10000]=random", &argument));
    cli_random_elements(&argument, &seed, (char *)reals, COUNT);
    assert_null(cli_parse_kernel_argument("i32[10000]=random:11", &argument));
    cli_random_elements(&argument, &seed, (char *)indices, COUNT);
    double real_sum = 0, index_sum = 0;
    for (int i = 0; i < COUNT; i++) {
        assert_true(reals[i] >= 0 && reals[i] < 1 && indices[i] >= 0 && indices[i] < 11);
        real_sum += reals[i];
        index_sum += indices[i];
    }
    assert_near(real_sum / COUNT, 0.5, 0.02);
    assert_near(index_sum / COUNT, 5, 0.2);
}

enum { REGION_BYTES = sizeof(erg_channel_region) + sizeof "gpu\0step" };

static void write_region(char data[REGION_BYTES], double start, double end) {
    erg_channel_region region = {{REGION_BYTES, ERG_CHANNEL_REGION}, start, end};
    memcpy(mempcpy(data, &region, sizeof region), "gpu\0step", sizeof "gpu\0step");
}

static void a_region_is_parsed_only_when_whole_and_sensible(void **state) {
    char data[REGION_BYTES];
    cli_record record;
    write_region(data, 1, 2);
    assert_int_equal(cli_record_parse(data, sizeof data, &record), CLI_RECORD_REGION);
    assert_string_equal(record.device, "gpu");
    assert_string_equal(record.label, "step");
    assert_true(record.start == 1 && record.end == 2 && record.bytes == sizeof data);
    for (size_t bytes = 0; bytes < sizeof data; bytes++)
        assert_int_equal(cli_record_parse(data, bytes, &record), CLI_RECORD_INCOMPLETE);
    write_region(data, 2, 1);
    assert_int_equal(cli_record_parse(data, sizeof data, &record), CLI_RECORD_SKIPPED);
    write_region(data, NAN, 1);
    assert_int_equal(cli_record_parse(data, sizeof data, &record), CLI_RECORD_SKIPPED);
}

static void no_changed_byte_leads_outside_the_record(void **state) {
    char data[REGION_BYTES];
    cli_record record;
    for (size_t i = 0; i < sizeof data * 256; i++) {
        write_region(data, 1, 2);
        data[i / 256] = (char)i;
        if (cli_record_parse(data, sizeof data, &record) == CLI_RECORD_REGION)
            assert_true(record.bytes <= sizeof data &&
                        strchr(record.label, '\0') < data + record.bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_parsed_with_their_units),
        cmocka_unit_test(nonsense_is_never_a_value),
        cmocka_unit_test(text_is_made_harmless_and_measured),
        cmocka_unit_test(integers_get_their_exact_bits),
        cmocka_unit_test(reals_get_their_exact_bits),
        cmocka_unit_test(bad_kernel_arguments_are_refused),
        cmocka_unit_test(random_values_fill_their_range),
        cmocka_unit_test(a_region_is_parsed_only_when_whole_and_sensible),
        cmocka_unit_test(no_changed_byte_leads_outside_the_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
