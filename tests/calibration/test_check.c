/* Recorded checks of real boards' sensors. */
#include "model/recorded.h"
#include "model/sensor_check.h"

#include <glob.h>

static ergi_sensor_trial trial;
static ERGI_ARRAY(erg_reading) readings;
static ERGI_ARRAY(ergi_burst) bursts;

static void take_row(const char *name, const double *n) {
#define TAKE_MEMBER(member)                                                                        \
    if (strcmp(name, #member) == 0)                                                                \
    trial.model.member = n[3]
    TAKE_MEMBER(has_counter);
    TAKE_MEMBER(has_power);
    TAKE_MEMBER(has_history);
    TAKE_MEMBER(counter_period_seconds);
    TAKE_MEMBER(counter_lag_seconds);
    TAKE_MEMBER(counter_wrap_joules);
    TAKE_MEMBER(power_period_seconds);
    TAKE_MEMBER(power_lag_seconds);
    TAKE_MEMBER(power_window_seconds);
    TAKE_MEMBER(power_delay_seconds);
    TAKE_MEMBER(power_limit_watts);
    TAKE_MEMBER(power_ceiling_watts);
    ergi_burst load = {n[1], n[2]};
    if (strcmp(name, "burst") == 0)
        assert_true(ERGI_PUSH(&bursts, load));
    trial.steady = strcmp(name, "steady") == 0 ? load : trial.steady;
    trial.polled = strcmp(name, "polled") == 0 ? load : trial.polled;
    if (n[0] > 0)
        assert_true(ERGI_PUSH(&readings, (erg_reading){(erg_reading_kind)n[0], n[1], n[2], n[3]}));
}

static void load(const char *path) {
    trial = (ergi_sensor_trial){.model.size = sizeof trial.model};
    readings.count = bursts.count = 0;
    read_rows(path, take_row);
    trial.readings = readings.items;
    trial.reading_count = readings.count;
    trial.bursts = bursts.items;
    trial.burst_count = bursts.count;
}

static erg_sensor_finding finding(const char *name) {
    ergi_findings found;
    assert_ok(ergi_sensor_check(&trial, &found));
    size_t i = 0;
    while (i < found.count && strcmp(found.items[i].name, name) != 0)
        i++;
    assert_that(i < found.count, "no finding is named %s", name);
    return found.items[i];
}

static void every_recorded_board_behaves_as_its_model_says(void **state) {
    glob_t files;
    assert_int_equal(glob("tests/data/sensor-checks/*.csv", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        ergi_findings found;
        load(files.gl_pathv[i]);
        assert_ok(ergi_sensor_check(&trial, &found));
        for (const erg_sensor_finding *it = found.items; it < found.items + found.count; it++)
            assert_that(!it->differs, "%s: %s is %g, not %g", files.gl_pathv[i], it->name,
                        it->measured, it->assumed);
    }
    globfree(&files);
}

static void a_wrong_model_of_an_h200_is_found_out(void **state) {
    load("tests/data/sensor-checks/h200.csv");
    assert_near(finding("counter_period_seconds").measured, 0.1, 1e-4);
    assert_near(finding("counter_to_power").measured, 1, 0.01);
    assert_near(finding("counter_kept_when_polled").measured, 1, 0.01);
    trial.model.power_lag_seconds = 0.05;
    assert_true(finding("power_lag_seconds").differs);
    assert_near(finding("power_lag_seconds").measured, 0.0132, 0.002);
}

static int free_rows(void **state) {
    free(readings.items);
    free(bursts.items);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recorded_board_behaves_as_its_model_says),
        cmocka_unit_test(a_wrong_model_of_an_h200_is_found_out),
    };
    return cmocka_run_group_tests(tests, NULL, free_rows);
}
