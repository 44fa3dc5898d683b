#include "model/energy.h"
#include "model/energy_text.h"
#include "model/statistics.h"
#include "support/test.h"

#include <gpuerg_private.h>

static void a_hundred_watts_for_36_seconds(void **state) {
    const double watts[] = {90, 110, 100};
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_energy_from_power(36, watts, 3, NULL, &energy));
    assert_near(energy.joules, 3600, 1e-9);
    assert_near(energy.mean_watts, 100, 1e-9);
    assert_near(energy.peak_watts, 110, 0);
    assert_near(energy.joules_error, 36 * 4.303 * 10 / sqrt(3), 0.02);
    assert_true(isnan(energy.idle_watts) && isnan(energy.dynamic_joules));
    assert_int_equal(energy.method, ERG_METHOD_SAMPLES);
    assert_near(erg_co2_kg(energy.joules, ERG_DEFAULT_KG_CO2_PER_KWH), 0.0005, 1e-12);
    assert_true(isnan(erg_co2_kg(1, -1)));
}

static void without_readings_the_figure_is_modelled(void **state) {
    erg_power_profile profile = {sizeof profile, 20, 100, 150, .measured = true};
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_energy_from_power(2, NULL, 0, &profile, &energy));
    assert_near(energy.joules, 200, 0);
    assert_near(energy.joules_error, 160, 0);
    assert_near(energy.dynamic_joules, 160, 0);
    char text[80];
    erg_energy_describe(&energy, text, sizeof text);
    assert_string_equal(text, "200.0 J ± 160.0 J in 2.00 s (100.0 W, modelled)");
    assert_int_equal(energy.warnings, ERG_WARNING_MODELLED);
}

static void bad_figures_are_refused(void **state) {
    erg_energy energy = ERG_INIT(erg_energy);
    const double watts[] = {1, NAN};
    erg_power_profile empty = ERG_INIT(erg_power_profile);
    assert_fails(erg_energy_from_power(-1, NULL, 0, NULL, &energy), ERG_ERROR_INVALID_ARGUMENT,
                 "duration");
    assert_fails(erg_energy_from_power(1, watts, 2, NULL, &energy), ERG_ERROR_INVALID_ARGUMENT,
                 "reading 1");
    assert_fails(erg_energy_from_power(1, NULL, 0, &empty, &energy), ERG_ERROR_INVALID_ARGUMENT,
                 "profile");
}

static void a_total_takes_the_weakest_method_and_skips_unknown_parts(void **state) {
    erg_energy total = ERG_INIT(erg_energy);
    erg_energy unknown = ergi_unknown_energy(1, ERG_WARNING_NO_SENSOR);
    erg_energy first = {sizeof first, .joules = 10,      .joules_error = 3,
                        .seconds = 1, .sample_count = 5, .method = ERG_METHOD_SAMPLES};
    erg_energy second = {sizeof second, .joules = 20,       .joules_error = 4,
                         .seconds = 1,  .sample_count = -1, .method = ERG_METHOD_COUNTER};
    assert_ok(erg_energy_add(&total, &unknown));
    assert_true(isnan(total.joules));
    assert_ok(erg_energy_add(&total, &first));
    assert_ok(erg_energy_add(&total, &second));
    assert_ok(erg_energy_add(&total, &unknown));
    assert_true(total.joules == 30 && total.joules_error == 5 && total.seconds == 1);
    assert_int_equal(total.method, ERG_METHOD_SAMPLES);
    assert_int_equal(total.warnings, ERG_WARNING_NO_SENSOR);
    assert_true(total.sample_count == -1);
}

static void quantities_take_a_prefix(void **state) {
    assert_string_equal(ERGI_QUANTITY(17.25e-6, "s"), "17.25 µs");
    assert_string_equal(ERGI_QUANTITY(0.99999, "J"), "1.00 J");
    assert_string_equal(ERGI_QUANTITY(999.99, "W"), "1.00 kW");
    assert_string_equal(ERGI_QUANTITY(7200, "s"), "7200.0 s");
    assert_string_equal(ERGI_QUANTITY(-0.5, "J"), "-500.0 mJ");
    assert_string_equal(ERGI_QUANTITY(2e150, "J"), "2e+135 PJ");
    assert_string_equal(ERGI_QUANTITY(0, "J"), "0.00 J");
    assert_string_equal(ERGI_QUANTITY(NAN, "J"), "unknown");
    assert_int_equal(erg_quantity_describe(1, "J", NULL, 0), strlen("1.00 J"));
}

static void every_warning_has_a_code_and_shows_its_figures(void **state) {
    for (unsigned warning = 1; warning <= ERG_WARNING_LOST_SPANS; warning <<= 1)
        assert_non_null(erg_warning_name(warning));
    assert_null(erg_warning_name(3));
    erg_energy energy = {sizeof energy, .joules = 187, .integrated_joules = 327};
    char text[256];
    erg_warning_describe(ERG_WARNING_SENSORS_DISAGREE, &energy, text, sizeof text);
    assert_contains(text, "187.0 J, the power readings 327.0 J");
}

static void the_error_of_a_mean_follows_students_t(void **state) {
    ergi_summary values = {0};
    for (int i = 0; i < 11; i++)
        ergi_summary_add(&values, i);
    assert_near(ergi_summary_error(&values), 2.228, 0.001);
    const double table[][2] = {
        {1, 12.706}, {1.5, 6.017}, {3, 3.182}, {30, 2.042}, {INFINITY, 1.96}};
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        assert_near(erg_student_t95(table[i][0]), table[i][1], 0.001 * table[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hundred_watts_for_36_seconds),
        cmocka_unit_test(without_readings_the_figure_is_modelled),
        cmocka_unit_test(bad_figures_are_refused),
        cmocka_unit_test(a_total_takes_the_weakest_method_and_skips_unknown_parts),
        cmocka_unit_test(quantities_take_a_prefix),
        cmocka_unit_test(every_warning_has_a_code_and_shows_its_figures),
        cmocka_unit_test(the_error_of_a_mean_follows_students_t),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
