/* Boards whose sensors are not an H100's, read by the sampler. */
#include "measure/live.h"

#include <stdio.h>

#define RTX_4090 "capability=8.9,limit=450,instant_window=0.1,idle=27"
#define LAPTOP "name=NVIDIA GeForce RTX 4090 Laptop GPU,capability=8.9,limit=0,idle=30,"

/* A board's first moments come only once, so trials of them take a board each. */
static void use_ten(const char *keys) {
    char all[2048] = "";
    for (int i = 0; i < 10; i++)
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s,phase=0.0%d3", i ? ";" : "",
                 keys, i);
    use_gpus("%s", all);
}

/* How long a device takes to open is up to the machine, and must not set the phase of a trial. */
static void start_on_the_second(void) {
    ergi_sleep_until(ceil(erg_now()));
}

/* As `gpuerg run` watches a program that works from `delay` on. Earlier work goes on for
 * `overlap` seconds into the run, if that is not NaN. */
static erg_energy watch_after(double overlap, int index, double delay, double seconds,
                              double watts) {
    erg_device *device;
    assert_ok(erg_device_find((char[]){(char)('0' + index), '\0'}, &device));
    start_on_the_second();
    if (!isnan(overlap))
        fake_board_add_load(index, erg_now() - 1, erg_now() + overlap, watts);
    erg_monitor *monitor = start_monitor(device);
    double start = erg_now() + delay;
    fake_board_add_load(index, start, start + seconds, watts);
    ergi_sleep_until(start + seconds);
    erg_energy energy = finish_monitor(monitor);
    erg_device_release(device);
    return energy;
}

static erg_energy watch_board(int index, double delay, double seconds, double watts) {
    return watch_after(NAN, index, delay, seconds, watts);
}

static erg_energy watch(erg_device *device, double seconds) {
    erg_monitor *monitor = start_monitor(device);
    pause_for(seconds);
    return finish_monitor(monitor);
}

static void assert_drain_is_escaped(const char *keys) {
    use_ten(keys);
    for (int i = 0; i < 10; i++) {
        erg_energy energy = watch_board(i, 0.023 * i, 4, 404);
        double truth = 4 * 404 + 27 * energy.seconds;
        assert_near(energy.joules, truth, fmin(0.03 * truth, 1.5 * energy.joules_error));
        assert_int_equal(energy.method, ERG_METHOD_SAMPLES);
        assert_int_equal(energy.warnings, 0);
    }
}

static void samples_stand_in_for_a_counter_that_reads_drain(void **state) {
    assert_drain_is_escaped(RTX_4090 ",drain=0.0106");
}

static void polls_stand_in_for_a_counter_that_reads_drain(void **state) {
    assert_drain_is_escaped(RTX_4090 ",drain=0.0106,no_samples");
}

static void a_milder_drain_is_found_too(void **state) {
    assert_drain_is_escaped(RTX_4090 ",drain=0.003");
}

static void assert_faint_drain_is_allowed_for(const char *keys) {
    use_ten(keys);
    for (int i = 0; i < 10; i++) {
        erg_energy energy = watch_board(i, 0.023 * i, 1.5, 404);
        assert_near(energy.joules, 1.5 * 404 + 27 * energy.seconds, 1.5 * energy.joules_error);
    }
}

static void a_drain_too_faint_to_find_is_in_the_interval(void **state) {
    assert_faint_drain_is_allowed_for(RTX_4090 ",drain=0.0005");
}

static void also_beside_polled_power(void **state) {
    assert_faint_drain_is_allowed_for(RTX_4090 ",drain=0.001,no_samples");
}

static void assert_brief_work_escapes_the_drain(const char *keys) {
    use_ten(keys);
    for (int i = 0; i < 10; i++) {
        erg_energy energy = watch_board(i, 0.023 * i, 0.3, 404);
        assert_near(energy.joules, 0.3 * 404 + 27 * energy.seconds, 2 * energy.joules_error);
        assert_int_equal(energy.method, ERG_METHOD_SAMPLES);
    }
}

static void even_if_work_begins_while_the_counter_is_polled(void **state) {
    assert_brief_work_escapes_the_drain(RTX_4090 ",drain=0.0106");
}

static void and_the_drain_is_mild(void **state) {
    assert_brief_work_escapes_the_drain(RTX_4090 ",drain=0.003,no_samples");
}

static void and_a_mean_of_one_second_is_all_that_there_is(void **state) {
    assert_brief_work_escapes_the_drain(RTX_4090 ",drain=0.0106,no_samples,no_instant");
}

static void so_is_a_drain_while_another_program_polls(void **state) {
    assert_drain_is_escaped(RTX_4090 ",drain=0.0106,other_reads=50");
}

static void and_while_it_polls_without_pause(void **state) {
    assert_drain_is_escaped(RTX_4090 ",drain=0.0106,other_reads=200,no_samples");
}

static void and_where_reads_are_slow(void **state) {
    assert_drain_is_escaped(RTX_4090 ",drain=0.0106,counter_cost=0.012");
}

static void assert_short_runs_escape_the_drain(const char *keys) {
    use_ten(keys);
    for (int i = 0; i < 10; i++) {
        erg_energy energy = watch_board(i, 0, 0.03 + 0.04 * i, 0);
        assert_near(energy.joules, 431 * energy.seconds, energy.joules_error);
        assert_int_equal(energy.method, ERG_METHOD_SAMPLES);
    }
}

static void a_short_run_waits_until_a_drain_is_known(void **state) {
    assert_short_runs_escape_the_drain("capability=8.9,limit=450,idle=431,drain=0.0106");
}

static void even_beside_a_mean_of_one_second(void **state) {
    assert_short_runs_escape_the_drain(
        "capability=8.9,limit=450,idle=431,drain=0.0106,no_samples,no_instant");
}

static void a_sound_counter_stays_in_use_whenever_the_load_ends(void **state) {
    use_ten(RTX_4090 ",no_samples");
    for (int i = 0; i < 10; i++) {
        erg_energy energy = watch_after(0.03 * i, i, 0.5, 1, 404);
        assert_near(energy.joules, 404 * (1 + 0.03 * i) + 27 * energy.seconds,
                    2 * energy.joules_error);
        assert_int_equal(energy.method, ERG_METHOD_COUNTER);
    }
}

static void work_that_begins_late_in_the_first_tick_is_not_counted_from_its_start(void **state) {
    use_gpus(RTX_4090 ",no_samples,period=0.1,phase=0.002;" RTX_4090
                      ",no_samples,period=0.1,phase=0.004;" RTX_4090
                      ",no_samples,period=0.1,phase=0.006");
    for (int i = 0; i < 3; i++) {
        erg_energy energy = watch_board(i, 0.047, 3, 404);
        assert_near(energy.joules, 3 * 404 + 27 * energy.seconds, 2 * energy.joules_error);
    }
}

static void regions_on_a_drained_counter_are_right(void **state) {
    erg_device *device = use_gpus(RTX_4090 ",drain=0.0106,no_samples");
    for (int i = 0; i < 4; i++) {
        erg_span *region = begin_region(device, "busy");
        work(1, 404);
        assert_ok(erg_region_end(region));
        erg_span_release(region);
        pause_for(0.53);
    }
    erg_energy total = label_energy(device, "busy", 4);
    assert_near(total.joules, 4 * 431, fmin(0.03 * 4 * 431, total.joules_error));
}

static void assert_runs_hold(const char *keys) {
    use_ten(keys);
    int held = 0;
    for (int i = 0; i < 10; i++) {
        erg_energy energy = watch_board(i, 0, 0.9 + 0.17 * i, 0);
        held += fabs(energy.joules - 238 * energy.seconds) <= energy.joules_error;
        assert_near(energy.joules, 238 * energy.seconds, 2 * energy.joules_error);
        assert_near(energy.joules_error, 0, 0.02 * energy.joules);
    }
    assert_in_range(held, 9, 10);
}

static void an_a100s_period_misleads_no_run(void **state) {
    assert_runs_hold("capability=8.0,limit=250,idle=238,period=0.10115");
}

static void nor_does_a_period_further_off(void **state) {
    assert_runs_hold("capability=8.0,limit=250,idle=238,period=0.104");
}

static void one_sample_a_second_loses_nothing(void **state) {
    erg_energy energy = watch(use_gpus("idle=31,no_counter,sample_period=1"), 4);
    assert_near(energy.joules, 124, 0.5);
    assert_near(energy.coverage, 1, 0);
}

static void work_that_hides_between_readings_is_in_the_interval(void **state) {
    erg_device *device = use_gpus("capability=8.0,limit=250,idle=60,no_counter,no_samples");
    double tick = 0.037 + 0.100003 * ceil(erg_now() / 0.100003);
    for (int i = 0; i < 30; i++)
        fake_board_add_load(0, tick + 0.1 * i + 0.01, tick + 0.1 * i + 0.06, 180);
    erg_energy energy = watch(device, 2);
    assert_near(energy.mean_watts, 60, 1);
    assert_near(energy.joules, 150 * energy.seconds, energy.joules_error);
}

static void assert_laptop_rests(erg_device *device) {
    erg_energy energy = watch(device, 4);
    assert_near(energy.joules, 120, 1);
    assert_near(energy.peak_watts, 30, 1);
    assert_int_equal(energy.warnings, 0);
}

static void an_impossible_reading_is_passed_over(void **state) {
    assert_laptop_rests(use_gpus(LAPTOP "no_counter,false_watts=593,false_every=10"));
}

static void impossible_readings_leave_a_sound_counter_alone(void **state) {
    erg_device *device = use_gpus(LAPTOP "false_watts=593");
    assert_laptop_rests(device);
    double watts;
    assert_ok(erg_device_power(device, &watts));
    assert_near(watts, 30, 2);
}

static void assert_unknown(erg_device *device) {
    erg_energy energy = watch(device, 4);
    assert_true(isnan(energy.joules) && isnan(energy.peak_watts));
    assert_warns(energy, ERG_WARNING_IMPLAUSIBLE_POWER);
    assert_fails(erg_device_power(device, &(double){0}), ERG_ERROR_DRIVER, "far more than");
}

static void only_impossible_readings_give_no_figure(void **state) {
    assert_unknown(use_gpus(LAPTOP "no_counter,false_watts=593"));
}

static void an_impossible_counter_gives_no_figure(void **state) {
    assert_unknown(use_gpus(LAPTOP "no_power,no_samples,counter_scale=30"));
}

static void a_board_without_a_limit_may_draw_a_kilowatt(void **state) {
    erg_energy energy = watch(use_gpus("name=NVIDIA B200,capability=10.0,limit=0,idle=1000"), 2);
    assert_near(energy.mean_watts, 1000, 10);
    assert_int_equal(energy.warnings, 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_stand_in_for_a_counter_that_reads_drain),
        cmocka_unit_test(polls_stand_in_for_a_counter_that_reads_drain),
        cmocka_unit_test(a_milder_drain_is_found_too),
        cmocka_unit_test(a_drain_too_faint_to_find_is_in_the_interval),
        cmocka_unit_test(also_beside_polled_power),
        cmocka_unit_test(even_if_work_begins_while_the_counter_is_polled),
        cmocka_unit_test(and_the_drain_is_mild),
        cmocka_unit_test(and_a_mean_of_one_second_is_all_that_there_is),
        cmocka_unit_test(so_is_a_drain_while_another_program_polls),
        cmocka_unit_test(and_while_it_polls_without_pause),
        cmocka_unit_test(and_where_reads_are_slow),
        cmocka_unit_test(a_short_run_waits_until_a_drain_is_known),
        cmocka_unit_test(even_beside_a_mean_of_one_second),
        cmocka_unit_test(a_sound_counter_stays_in_use_whenever_the_load_ends),
        cmocka_unit_test(work_that_begins_late_in_the_first_tick_is_not_counted_from_its_start),
        cmocka_unit_test(regions_on_a_drained_counter_are_right),
        cmocka_unit_test(an_a100s_period_misleads_no_run),
        cmocka_unit_test(nor_does_a_period_further_off),
        cmocka_unit_test(one_sample_a_second_loses_nothing),
        cmocka_unit_test(work_that_hides_between_readings_is_in_the_interval),
        cmocka_unit_test(an_impossible_reading_is_passed_over),
        cmocka_unit_test(impossible_readings_leave_a_sound_counter_alone),
        cmocka_unit_test(only_impossible_readings_give_no_figure),
        cmocka_unit_test(an_impossible_counter_gives_no_figure),
        cmocka_unit_test(a_board_without_a_limit_may_draw_a_kilowatt),
    };
    return RUN_APART(tests, argv);
}
