/* Sensors that lack something or misbehave, on the fake NVML. */
#include "measure/live.h"

/* A fault begins this long after a test does, so that discovery and the start come first. */
static const double fault_delay = 1.5;

/* What a monitor makes of a steady load. */
static erg_energy watch(erg_device *device, double seconds) {
    fake_board_add_load(0, 0, 1e9, KERNEL_WATTS);
    erg_monitor *monitor = start_monitor(device);
    pause_for(seconds);
    return finish_monitor(monitor);
}

static erg_energy watch_whole(erg_device *device, double seconds) {
    erg_energy energy = watch(device, seconds);
    assert_measures(energy, BUSY_WATTS * energy.seconds);
    return energy;
}

static void without_a_counter_samples_are_integrated(void **state) {
    assert_int_equal(watch_whole(use_gpus("no_counter"), 1).method, ERG_METHOD_SAMPLES);
}

static void without_samples_either_power_is_integrated(void **state) {
    assert_int_equal(watch_whole(use_gpus("no_counter,no_samples"), 1).method, ERG_METHOD_SAMPLES);
}

static void a_frozen_counter_is_replaced_and_named(void **state) {
    erg_energy energy = watch_whole(use_gpus("frozen"), 1);
    assert_int_equal(energy.method, ERG_METHOD_SAMPLES);
    assert_warns(energy, ERG_WARNING_COUNTER_FROZEN);
}

static void a_counter_that_freezes_later_loses_nothing(void **state) {
    erg_energy energy = watch_whole(use_gpus("frozen_from=%f", fault_delay), 3.5);
    assert_warns(energy, ERG_WARNING_COUNTER_FROZEN);
}

static void a_restart_makes_no_step(void **state) {
    erg_energy energy = watch_whole(use_gpus("restart_at=%f", fault_delay), 2.5);
    assert_near(energy.peak_watts, BUSY_WATTS, 20);
}

static void calls_that_fail_for_a_while_are_retried(void **state) {
    erg_energy energy = watch_whole(use_gpus("fail_from=%f,fail_until=4.5", fault_delay), 5);
    assert_near(energy.coverage, 1, 0);
}

static void calls_that_block_for_a_while_lose_nothing(void **state) {
    erg_energy energy = watch_whole(use_gpus("block_from=%f,block_until=4.5", fault_delay), 5);
    assert_near(energy.coverage, 1, 0);
}

static void gives_a_partial_result(const char *fault) {
    double fault_at = erg_now() + fault_delay;
    erg_device *device = use_gpus("%s=@%f", fault, fault_at);
    fake_board_add_load(0, 0, 1e9, KERNEL_WATTS);
    erg_monitor *monitor = start_monitor(device);
    pause_for(3);
    erg_energy energy = finish_monitor(monitor);
    assert_warns(energy, ERG_WARNING_SENSOR_GAP);
    assert_true(energy.coverage > 0 && energy.coverage < 0.6);
    assert_near(energy.mean_watts, BUSY_WATTS, 0.25 * BUSY_WATTS);
    assert_near(energy.joules, BUSY_WATTS * energy.seconds, energy.joules_error);
    double watts;
    assert_returns_in_time(assert_int_not_equal(erg_device_power(device, &watts), ERG_OK));
    assert_true(isnan(watts));
}

static void calls_that_fail_for_good_give_a_partial_result(void **state) {
    gives_a_partial_result("fail_from");
}

static void calls_that_block_for_good_give_a_partial_result(void **state) {
    gives_a_partial_result("block_from");
}

static void a_blocked_sensor_holds_no_region(void **state) {
    erg_device *device = use_gpus("block_from=%f", fault_delay);
    pause_for(fault_delay);
    erg_span *span = begin_region(device, "blind");
    assert_ok(erg_region_end(span));
    erg_energy energy;
    assert_returns_in_time(energy = resolve(span));
    assert_true(isnan(energy.joules));
    assert_warns(energy, ERG_WARNING_SENSOR_GAP);
    assert_returns_in_time(label_energy(device, "blind", 1));
    assert_returns_in_time(erg_monitor_destroy(start_monitor(device)));
}

static void power_far_over_the_limit_is_named(void **state) {
    erg_energy energy = watch(use_gpus("limit=160,scale=1.43"), 1);
    assert_warns(energy, ERG_WARNING_IMPLAUSIBLE_POWER);
    char text[320];
    erg_warning_describe(ERG_WARNING_IMPLAUSIBLE_POWER, &energy, text, sizeof text);
    assert_contains(text, "160.0 W");
}

static void a_counter_at_odds_with_the_samples_gives_both_figures(void **state) {
    erg_energy energy = watch(use_gpus("counter_scale=0.57"), 1.5);
    assert_warns(energy, ERG_WARNING_SENSORS_DISAGREE);
    assert_near(energy.integrated_joules / energy.seconds, BUSY_WATTS, 0.1 * BUSY_WATTS);
    assert_near(energy.mean_watts, 0.57 * BUSY_WATTS, 0.1 * BUSY_WATTS);
}

static void no_sensor_gives_unknown_and_the_reason(void **state) {
    erg_device *device = use_gpus("no_sensor");
    erg_energy energy = watch(device, 0.1);
    assert_true(isnan(energy.joules));
    assert_warns(energy, ERG_WARNING_NO_SENSOR);
    assert_fails(erg_device_power(device, &(double){0}), ERG_ERROR_NO_SENSOR, "neither energy");
}

static void a_mismatched_driver_is_named_and_launches_are_modelled(void **state) {
    erg_device *device = use_gpus("mismatch");
    assert_fails(erg_device_power(device, &(double){0}), ERG_ERROR_NO_SENSOR, "mismatch");
    job burst = job_create(device, "burst", 0.01);
    assert_int_equal(resolve(job_launch(burst)).method, ERG_METHOD_MODELLED);
    job_destroy(burst);
}

static void a_blocked_sensor_holds_no_launch(void **state) {
    job burst = job_create(use_gpus("block_from=%f", fault_delay), "burst", 0.001);
    pause_for(fault_delay);
    erg_energy energy = ERG_INIT(erg_energy);
    assert_returns_in_time(assert_ok(erg_launch_energy(NULL, burst.kernel, &one_thread, &energy)));
    assert_warns(energy, ERG_WARNING_SENSOR_GAP);
    job_destroy(burst);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_counter_samples_are_integrated),
        cmocka_unit_test(without_samples_either_power_is_integrated),
        cmocka_unit_test(a_frozen_counter_is_replaced_and_named),
        cmocka_unit_test(a_counter_that_freezes_later_loses_nothing),
        cmocka_unit_test(a_restart_makes_no_step),
        cmocka_unit_test(calls_that_fail_for_a_while_are_retried),
        cmocka_unit_test(calls_that_block_for_a_while_lose_nothing),
        cmocka_unit_test(calls_that_fail_for_good_give_a_partial_result),
        cmocka_unit_test(calls_that_block_for_good_give_a_partial_result),
        cmocka_unit_test(a_blocked_sensor_holds_no_region),
        cmocka_unit_test(power_far_over_the_limit_is_named),
        cmocka_unit_test(a_counter_at_odds_with_the_samples_gives_both_figures),
        cmocka_unit_test(no_sensor_gives_unknown_and_the_reason),
        cmocka_unit_test(a_mismatched_driver_is_named_and_launches_are_modelled),
        cmocka_unit_test(a_blocked_sensor_holds_no_launch),
    };
    return RUN_APART(tests, argv);
}
