/* The exporter's counter, from running totals. */
#include "analysis/history.h"
#include "support/test.h"

static void it_is_interpolated_but_never_extrapolated(void **state) {
    energy_history history = {0};
    assert_true(isnan(history_joules_at(&history, 0)));
    for (int time = 0; time <= 200; time += 2)
        history_add(&history, (running_total){time, 100 * time, time});
    assert_near(history_joules_at(&history, 197.5), 19750, 1e-9);
    assert_near(history_joules_at(&history, 300), 20000, 0);
    assert_near(history_watts(&history, 3), 100, 1e-9);
}

static void a_revision_neither_lowers_it_nor_counts_twice(void **state) {
    energy_history history = {0};
    history_add(&history, (running_total){1, 110, 1});
    history_add(&history, (running_total){1.05, 105, 1.05});
    assert_near(history_joules_at(&history, 1.05), 110, 0);
    history_add(&history, (running_total){2, 200, 2});
    history_add(&history, (running_total){2, 900, 2});
    history_add(&history, (running_total){3, NAN, 2});
    assert_near(history_joules_at(&history, 3), 200, 0);
}

static void unmeasured_time_has_no_power(void **state) {
    energy_history history = {0};
    history_add(&history, (running_total){10, 1000, 10});
    history_add(&history, (running_total){12, 1000, 10});
    assert_true(isnan(history_watts(&history, 2)));
    history_add(&history, (running_total){13.5, 1150, 11.5});
    assert_near(history_watts(&history, 2), 100, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_interpolated_but_never_extrapolated),
        cmocka_unit_test(a_revision_neither_lowers_it_nor_counts_twice),
        cmocka_unit_test(unmeasured_time_has_no_power),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
