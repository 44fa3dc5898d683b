#include "sensor/sample_clock.h"
#include "support/test.h"

enum { KEPT = 119 };
static const double PERIOD = 0.02;
static const double WALL = 1.7e9;
static const double STEP_AT = 100.31;

/* A driver that stamps each sample when it takes it, under a wall clock that steps once. Each
 * sample's value is its true time. */
static size_t poll(ergi_sample_clock *clock, double now, double step, erg_reading *placed,
                   size_t capacity) {
    erg_reading batch[KEPT];
    size_t count = 0;
    for (int age = KEPT - 1; age >= 0; age--) {
        double time = (floor(now / PERIOD) - age) * PERIOD;
        double stamp = WALL + time + (time > STEP_AT ? step : 0);
        if (stamp > clock->newest_wall)
            batch[count++] = (erg_reading){.start = stamp, .value = time};
    }
    ergi_clock_pair clocks = {now, WALL + (now > STEP_AT ? step : 0)};
    return ergi_sample_clock_place(clock, clocks, batch, count, placed, capacity);
}

static void a_step_of_the_wall_clock_costs_one_batch(void **state) {
    static const double steps[] = {0, 0.1, -0.1, 0.5, -0.5, -2, 3600, -3600};
    for (size_t s = 0; s < sizeof steps / sizeof *steps; s++) {
        ergi_sample_clock clock = {0};
        size_t total = 0;
        double newest = 0;
        for (int round = 0; round <= 50; round++) {
            double now = 100.005 + 0.1 * round;
            erg_reading placed[KEPT];
            size_t count = poll(&clock, now, steps[s], placed, KEPT);
            for (size_t i = 0; i < count; i++) {
                assert_near(placed[i].start, placed[i].value, 1e-5);
                assert_true(placed[i].start > newest && placed[i].start <= now);
                newest = placed[i].start;
            }
            total += count;
        }
        assert_int_equal(total, KEPT + 250 - (steps[s] == 0 ? 0 : 5));
    }
}

static void samples_from_before_a_suspend_are_left_out(void **state) {
    erg_reading placed[KEPT];
    assert_int_equal(poll(&(ergi_sample_clock){0}, 100.405, 3600, placed, KEPT), 5);
    assert_near(placed[0].start, 100.32, 1e-5);
}

static void what_does_not_fit_comes_next(void **state) {
    ergi_sample_clock clock = {0};
    erg_reading placed[KEPT];
    assert_int_equal(poll(&clock, 50.005, 0, placed, 100), 100);
    assert_int_equal(poll(&clock, 50.005, 0, placed + 100, 100), KEPT - 100);
    assert_near(placed[100].start - placed[99].start, PERIOD, 1e-5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_of_the_wall_clock_costs_one_batch),
        cmocka_unit_test(samples_from_before_a_suspend_are_left_out),
        cmocka_unit_test(what_does_not_fit_comes_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
