/* What is made of a configuration's output, and of its first power samples. */
#include "model/tuning/compare.h"
#include "model/tuning/step_power.h"
#include "support/test.h"

#define assert_differs(call, cause) assert_fails(call, ERG_ERROR_INVALID_ARGUMENT, cause)

static void only_close_numbers_pass(void **state) {
    ergi_output floats = {.argument = {ERG_TUNE_ROLE_OUTPUT, true, 4, 12, NULL, NULL}};
    const float right[] = {0, 100, INFINITY};
    assert_ok(ergi_output_compare(&floats, right, (float[]){-0.0F, 100.005F, INFINITY}));
    assert_differs(ergi_output_compare(&floats, right, (float[]){0, 101, INFINITY}), "1 is 101");
    assert_differs(ergi_output_compare(&floats, right, (float[]){0, NAN, INFINITY}), "1 is nan");
    assert_differs(ergi_output_compare(&floats, right, (float[]){0, 100, 1}), "2 is 1");
    float near[] = {0.01F, 100, INFINITY};
    assert_differs(ergi_output_compare(&floats, right, near), "element 0");
    floats.tolerance.absolute = 0.1;
    assert_ok(ergi_output_compare(&floats, right, near));
    memset(near, ERGI_UNWRITTEN_BYTE, sizeof *near);
    assert_differs(ergi_output_compare(&floats, right, near), "0 was not written");

    ergi_output shorts = {.argument = {ERG_TUNE_ROLE_BUFFER, true, 2, 2, NULL, NULL}};
    const uint16_t one = 0x3c00, next = 0x3c01, two = 0x4000;
    assert_ok(ergi_output_compare(&shorts, &one, &next));
    assert_differs(ergi_output_compare(&shorts, &one, &two), "is 2, and the reference's 1");
    shorts.argument.is_floating = false;
    assert_differs(ergi_output_compare(&shorts, &one, &next), "differs");
}

static void a_reference_that_would_hide_faults_is_refused(void **state) {
    float after[] = {1, NAN};
    ergi_output output = {.argument = {ERG_TUNE_ROLE_BUFFER, true, 4, 8, (float[]){1, 2}, NULL}};
    bool shows_work;
    assert_differs(ergi_output_vet(&output, after, &shows_work), "element 1 is NaN");
    assert_ok(ergi_output_vet(&output, output.argument.data, &shows_work));
    assert_false(shows_work);
    output.argument.role = ERG_TUNE_ROLE_OUTPUT;
    memset(after, ERGI_UNWRITTEN_BYTE, sizeof after);
    assert_differs(ergi_output_vet(&output, after, &shows_work), "nothing was written");
    after[0] = 3;
    assert_ok(ergi_output_vet(&output, after, &shows_work));
    assert_true(shows_work);
}

/* As on an H100: a dead time of 4 ms, a lag of 13 ms where the sensor model says 15 ms, and every
 * fifth stamp 10 ms late. */
static void two_samples_give_the_power_whatever_came_before(void **state) {
    const erg_sensor_model model = {.power_period_seconds = 0.02, .power_lag_seconds = 0.015};
    for (int before = 120; before <= 700; before += 290) {
        for (int phase = 0; phase < 100; phase++) {
            ergi_point points[8];
            for (int i = 0; i < 8; i++) {
                double time = 1e-3 * (phase % 20 + 20 * i - 20);
                points[i] = (ergi_point){
                    time, 400 + (before - 400) * exp(-fmax(0, time - 0.004) / 0.013), false, 0};
                points[i].time += i % 5 == phase / 20 ? 0.01 : 0;
            }
            ergi_series samples = {points, 8, 8};
            double watts, error;
            assert_false(ergi_step_power(&samples, &model, 0, 0.025, &watts, &error));
            assert_true(ergi_step_power(&samples, &model, 0, 0.057, &watts, &error));
            assert_near(watts, 400, fmin(error + 1e-9, 20));
            assert_true(ergi_step_power(&samples, &model, 0, 0.11, &watts, &error));
            assert_near(watts, 400, 2);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_close_numbers_pass),
        cmocka_unit_test(a_reference_that_would_hide_faults_is_refused),
        cmocka_unit_test(two_samples_give_the_power_whatever_came_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
