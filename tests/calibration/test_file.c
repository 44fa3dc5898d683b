#include "base/files.h"
#include "model/calibration_file.h"
#include "support/test.h"

#include <locale.h>
#include <stdio.h>

static char *sample;
static ergi_calibration_file file;

static erg_status parse(const char *text) {
    return ergi_calibration_parse(text, strlen(text), &file);
}

static erg_status parse_body(const char *lines) {
    char text[256];
    snprintf(text, sizeof text, "gpuerg-calibration 1\n%s\nend\n", lines);
    return parse(text);
}

static void assert_is_the_sample(void) {
    char text[ERGI_CALIBRATION_TEXT_SIZE];
    assert_ok(ergi_calibration_format(&file, text));
    assert_string_equal(text, sample);
}

static void version_1_is_read_and_written(void **state) {
    assert_ok(parse(sample));
    assert_near(file.figures.active_watts, 505.25, 0);
    assert_near(file.figures.flops_per_joule, 125e9, 0);
    assert_near(file.figures.counter_lag_seconds, 0.04, 0);
    assert_true(isnan(file.figures.bytes_per_joule_error));
    assert_int_equal(file.figures.warnings, ERG_WARNING_THROTTLED | ERG_WARNING_IMPRECISE);
    assert_is_the_sample();
}

static void a_decimal_comma_in_the_locale_changes_nothing(void **state) {
    if (!setlocale(LC_ALL, "de_DE.UTF-8"))
        skip();
    version_1_is_read_and_written(state);
    setlocale(LC_ALL, "C");
}

static void what_editors_add_is_skipped(void **state) {
    char text[ERGI_CALIBRATION_TEXT_SIZE] = "\xef\xbb\xbf# a note\r\n";
    char *end = text + strlen(text);
    for (const char *c = sample; *c; c++) {
        if (*c == '\n')
            end = stpcpy(end, " \t\r\n\r\n  ");
        else
            *end++ = *c;
    }
    assert_ok(parse(text));
    assert_is_the_sample();
}

static void later_keys_are_skipped_and_missing_ones_unknown(void **state) {
    assert_ok(parse_body("tensor_watts 690\nwarnings novel throttled\npeak_watts 5"));
    assert_near(file.figures.peak_watts, 5, 0);
    assert_true(isnan(file.figures.idle_watts));
    assert_int_equal(file.figures.warnings, ERG_WARNING_THROTTLED);
}

static void damage_is_named(void **state) {
    assert_fails(parse_body("idle_watts 122,5"), ERG_ERROR_IO, "line 2: \"122,5\" is not a number");
    assert_fails(parse_body("idle_watts"), ERG_ERROR_IO, "not a number");
    assert_fails(parse_body("idle_watts=5"), ERG_ERROR_IO, "not a key");
    assert_fails(parse_body("idle_watts -1"), ERG_ERROR_IO, "out of range");
    assert_fails(parse_body("idle_watts nan"), ERG_ERROR_IO, "out of range");
    assert_fails(parse_body("counter_lag_seconds 100"), ERG_ERROR_IO, "out of range");
    assert_fails(parse_body("idle_watts 1\nidle_watts 2"), ERG_ERROR_IO, "twice");
    assert_fails(parse_body("idle_watts 9\nactive_watts 2"), ERG_ERROR_IO, "rising order");
    assert_fails(parse_body("end"), ERG_ERROR_IO, "follows the end");
    assert_fails(parse("{}"), ERG_ERROR_IO, "gpuerg-calibration");
    assert_fails(parse("gpuerg-calibration -1"), ERG_ERROR_IO, "not a version");
    assert_fails(ergi_calibration_parse("g\0p\0", 4, &file), ERG_ERROR_IO, "UTF-8");
}

static void no_part_of_a_file_passes_for_the_whole(void **state) {
    for (size_t bytes = 0; bytes < strlen(sample) - 1; bytes++)
        assert_status(ergi_calibration_parse(sample, bytes, &file), ERG_ERROR_IO);
}

static void a_later_version_is_not_taken_for_damage(void **state) {
    assert_fails(parse("gpuerg-calibration 2\n{]"), ERG_ERROR_UNSUPPORTED, "version 2");
    assert_status(parse("gpuerg-calibration 99999999999999999999999"), ERG_ERROR_UNSUPPORTED);
}

int main(void) {
    size_t bytes;
    if (ergi_file_read("tests/calibration/version_1.txt", &sample, &bytes) != ERG_OK)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_is_read_and_written),
        cmocka_unit_test(a_decimal_comma_in_the_locale_changes_nothing),
        cmocka_unit_test(what_editors_add_is_skipped),
        cmocka_unit_test(later_keys_are_skipped_and_missing_ones_unknown),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(no_part_of_a_file_passes_for_the_whole),
        cmocka_unit_test(a_later_version_is_not_taken_for_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
