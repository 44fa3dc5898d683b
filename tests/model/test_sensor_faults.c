/* What the estimator makes of a sensor that misbehaves. */
#include "model/simulation.h"
#include "support/test.h"

typedef void (*fault)(simulation *sim);

/* Eight seconds at 420 W, as a monitor sees them, with a fault from the third second. */
static erg_energy watch(erg_sensor_model model, fault begin, fault end, double *truth) {
    simulation *sim = simulation_start(model, 7);
    simulation_run(sim, 1, 0);
    known_span run = simulation_begin(sim, NULL);
    simulation_run(sim, 2, 300);
    sim->spacing = 1;
    if (begin)
        begin(sim);
    simulation_run(sim, 3, 300);
    if (end)
        end(sim);
    simulation_run(sim, 3, 300);
    simulation_end(sim, &run);
    erg_energy energy = simulation_energy(sim, run);
    *truth = run.joules;
    simulation_free(sim);
    return energy;
}

static erg_sensor_model counter_only(void) {
    erg_sensor_model model = h100_model();
    model.has_history = false;
    return model;
}

static void restart(simulation *sim) {
    sim->counter = 0;
}

static void leap(simulation *sim) {
    sim->counter += 1e9;
}

static void freeze(simulation *sim) {
    sim->is_frozen = !sim->is_frozen;
}

static void fall_silent(simulation *sim) {
    sim->is_failing = !sim->is_failing;
}

static void count_too_little(simulation *sim) {
    sim->counter_scale = 0.5;
}

static void a_wrap_loses_nothing(void **state) {
    erg_sensor_model model = counter_only();
    model.counter_wrap_joules = 1100;
    double truth;
    erg_energy energy = watch(model, NULL, NULL, &truth);
    assert_near(energy.joules, truth, 0.002 * truth);
    assert_int_equal(energy.warnings, 0);
}

static void samples_bridge_a_restart_or_a_leap(void **state) {
    double truth;
    erg_energy energy = watch(h100_model(), restart, leap, &truth);
    assert_near(energy.joules, truth, 0.002 * truth);
    assert_near(energy.coverage, 1, 0);
}

static void a_restart_without_samples_is_a_flagged_gap(void **state) {
    erg_sensor_model model = counter_only();
    model.counter_wrap_joules = 262143;
    double truth;
    erg_energy energy = watch(model, NULL, restart, &truth);
    assert_true(energy.warnings & ERG_WARNING_SENSOR_GAP);
    assert_near(energy.joules, truth * energy.coverage, 0.005 * truth);
    assert_near(energy.coverage, 0.9, 0.095);
    assert_near(energy.joules, truth, energy.joules_error);
}

/* Ten seconds in which every look finds the clocks held down, `at_limit` of them at 700 W. */
static erg_energy watch_throttling(int at_limit, bool is_slowdown) {
    simulation *sim = simulation_start(h100_model(), 7);
    simulation_run(sim, 1, 0);
    known_span run = simulation_begin(sim, NULL);
    for (int i = 0; i < 10; i++) {
        erg_reading look = {ERG_READING_WARNING, sim->now, sim->now, ERG_WARNING_THROTTLED};
        assert_ok(ergi_ledger_add_reading(&sim->ledger, &look));
        look = (erg_reading){ERG_READING_SLOWDOWN, sim->now, sim->now, 1};
        if (is_slowdown)
            assert_ok(ergi_ledger_add_reading(&sim->ledger, &look));
        simulation_run(sim, 1, (i < at_limit ? 700 : 550) - sim->idle_watts);
    }
    simulation_end(sim, &run);
    erg_energy energy = simulation_energy(sim, run);
    simulation_free(sim);
    return energy;
}

static void throttling_is_named_for_the_time_that_it_shapes(void **state) {
    assert_int_equal(watch_throttling(0, false).warnings, 0);
    assert_int_equal(watch_throttling(4, false).warnings, ERG_WARNING_THROTTLED);
    assert_near(watch_throttling(4, false).throttled_share, 0.4, 0.03);
    assert_int_equal(watch_throttling(0, true).warnings, ERG_WARNING_THROTTLED);
    assert_near(watch_throttling(0, true).throttled_share, 1, 0.01);
}

static void note_suspend(simulation *sim) {
    erg_reading reading = {ERG_READING_SUSPEND, sim->now, sim->now, 30};
    assert_ok(ergi_ledger_add_reading(&sim->ledger, &reading));
}

static void count_through_a_suspend(simulation *sim) {
    sim->counter += 600;
    note_suspend(sim);
}

static void restart_in_a_suspend(simulation *sim) {
    restart(sim);
    note_suspend(sim);
}

static void a_suspend_adds_nothing_whatever_the_counter_does(void **state) {
    double truth;
    erg_energy energy = watch(h100_model(), count_through_a_suspend, restart_in_a_suspend, &truth);
    assert_near(energy.joules, truth, 0.002 * truth);
    assert_int_equal(energy.warnings, 0);
    energy = watch(counter_only(), count_through_a_suspend, restart_in_a_suspend, &truth);
    assert_near(energy.mean_watts, 420, 4);
    assert_int_equal(energy.warnings, ERG_WARNING_SENSOR_GAP);
}

static void a_silence_that_could_hide_a_wrap_is_a_flagged_gap(void **state) {
    erg_sensor_model model = counter_only();
    model.counter_wrap_joules = 1100;
    double truth;
    erg_energy energy = watch(model, fall_silent, fall_silent, &truth);
    assert_near(energy.mean_watts, 420, 4);
    assert_near(energy.joules, truth, energy.joules_error);
    assert_int_equal(energy.warnings, ERG_WARNING_SENSOR_GAP);
}

static void samples_stand_in_for_a_frozen_counter(void **state) {
    double truth;
    erg_energy energy = watch(h100_model(), freeze, NULL, &truth);
    assert_near(energy.joules, truth, 0.005 * truth);
    assert_int_equal(energy.method, ERG_METHOD_SAMPLES);
    assert_int_equal(energy.warnings, ERG_WARNING_COUNTER_FROZEN);
    energy = watch(h100_model(), freeze, freeze, &truth);
    assert_near(energy.joules, truth, 0.005 * truth);
}

static void the_counter_closes_a_silence_that_passes(void **state) {
    double truth;
    erg_energy energy = watch(h100_model(), fall_silent, fall_silent, &truth);
    assert_near(energy.joules, truth, 0.002 * truth);
    assert_int_equal(energy.warnings, 0);
}

static void a_silence_for_good_gives_a_partial_result(void **state) {
    double truth;
    erg_energy energy = watch(h100_model(), fall_silent, NULL, &truth);
    assert_near(energy.coverage, 0.25, 0.01);
    assert_near(energy.joules, truth / 4, 0.01 * truth);
    assert_near(energy.joules, truth, energy.joules_error);
    assert_int_equal(energy.warnings, ERG_WARNING_SENSOR_GAP);
}

static void a_counter_that_disagrees_with_the_samples_is_named(void **state) {
    double truth;
    erg_energy energy = watch(h100_model(), count_too_little, NULL, &truth);
    assert_true(energy.warnings & ERG_WARNING_SENSORS_DISAGREE);
    assert_near(energy.integrated_joules, truth, 0.01 * truth);
    assert_near(energy.joules, truth, energy.joules_error);
}

static void power_far_over_the_limit_is_named(void **state) {
    erg_sensor_model model = h100_model();
    model.power_limit_watts = 160;
    double truth;
    erg_energy energy = watch(model, NULL, NULL, &truth);
    assert_int_equal(energy.warnings, ERG_WARNING_IMPLAUSIBLE_POWER);
    assert_near(energy.power_limit_watts, 160, 0);
}

static void a_late_tick_does_not_unlock_the_clock_for_long(void **state) {
    simulation *sim = simulation_start(h100_model(), 3);
    simulation_run(sim, 12, 0);
    size_t reads = sim->counter_reads;
    sim->tick_delay = 0.02;
    simulation_run(sim, 1, 0);
    assert_int_equal(sim->ledger.timeline.clock.state, ERGI_CLOCK_LOCKED);
    assert_in_range(sim->counter_reads - reads, 10, 50);
    known_span burst = simulation_work(sim, "burst", 0.05, 400);
    assert_near(simulation_energy(sim, burst).joules, burst.joules, 0.3);
    simulation_free(sim);
}

static void nonsense_readings_do_no_harm(void **state) {
    const double values[] = {NAN, INFINITY, -INFINITY, -1, 0, 1e-300, 1e300, 5, 1000.5, 9e9};
    enum { COUNT = ERGI_COUNT_OF(values) };
    simulation *sim = simulation_start(h100_model(), 5);
    simulation_run(sim, 1, 0);
    known_span run = simulation_begin(sim, "a");
    for (int i = 0; i < 20000; i++) {
        erg_reading reading = {(int)simulation_uniform(sim, 0, 7),
                               values[(int)simulation_uniform(sim, 0, COUNT)],
                               values[(int)simulation_uniform(sim, 0, COUNT)],
                               values[(int)simulation_uniform(sim, 0, COUNT)]};
        assert_ok(ergi_ledger_add_reading(&sim->ledger, &reading));
    }
    simulation_run(sim, 1, 0);
    simulation_end(sim, &run);
    assert_false(simulation_energy(sim, run).joules < 0);
    simulation_free(sim);
}

/* The simulated read has its value from its start. */
static void a_read_that_was_held_up_misplaces_nothing(void **state) {
    simulation *sim = simulation_start(h100_model(), 7);
    simulation_run(sim, 1, 0);
    known_span run = simulation_begin(sim, NULL);
    simulation_run(sim, 1, 300);
    double usual = sim->read_seconds;
    sim->read_seconds = 1.5;
    simulation_run(sim, 1, 300);
    simulation_end(sim, &run);
    for (size_t reads = sim->counter_reads; sim->counter_reads == reads;)
        simulation_run(sim, 0.001, 0);
    sim->read_seconds = usual;
    assert_near(simulation_energy(sim, run).joules, run.joules, 0.01 * run.joules);
    simulation_free(sim);
}

static void a_counter_that_stops_between_two_reads_loses_nothing(void **state) {
    for (int tenths = 0; tenths < 10; tenths += 3) {
        simulation *sim = simulation_start(h100_model(), 7);
        simulation_run(sim, 1, 0);
        known_span run = simulation_begin(sim, NULL);
        sim->spacing = 1;
        simulation_run(sim, 3 + 0.1 * tenths, 300);
        freeze(sim);
        simulation_run(sim, 4, 300);
        simulation_end(sim, &run);
        assert_near(simulation_energy(sim, run).joules, run.joules, 0.01 * run.joules);
        simulation_free(sim);
    }
}

/* Reads this slow, as on a loaded host, never find the counter's clock. */
static void the_first_ticks_uncertainty_is_in_the_error_bar(void **state) {
    enum { RUNS = 40 };
    int held = 0;
    for (int seed = 0; seed < RUNS; seed++) {
        simulation *sim = simulation_start(h100_model(), (uint64_t)seed);
        sim->read_seconds = 0.012;
        while (!sim->counter_reads)
            simulation_run(sim, 0.001, 0);
        known_span run = simulation_begin(sim, NULL);
        simulation_run(sim, 1, 0);
        sim->read_seconds = 0.0028;
        simulation_run(sim, 0.5, 0);
        simulation_end(sim, &run);
        erg_energy energy = simulation_energy(sim, run);
        held += fabs(energy.joules - run.joules) <= energy.joules_error;
        simulation_free(sim);
    }
    assert_in_range(held, 0.85 * RUNS, RUNS);
}

static double read_late(simulation *sim) {
    double due = ergi_tick_clock_next_read(&sim->ledger.timeline.clock, sim->spacing);
    return fmax(due, sim->now) + simulation_uniform(sim, 0, 0.018);
}

/* A sampler that wakes late finds the ticks' phase vaguely, and may correct it within a span. */
static void a_corrected_phase_is_in_the_error_bar(void **state) {
    enum { RUNS = 400 };
    for (int seed = 0; seed < RUNS; seed++) {
        simulation *sim = simulation_of_summing_counter((uint64_t)seed);
        sim->noise = 0;
        sim->reader.next_read = read_late;
        while (!sim->counter_reads)
            simulation_run(sim, 0.001, 0);
        simulation_run(sim, 0.2, 0);
        known_span run = simulation_work(sim, seed % 2 ? "work" : NULL, 0.8, 0);
        erg_energy energy = simulation_energy(sim, run);
        assert_near(energy.joules, run.joules, energy.joules_error);
        assert_near(energy.joules_error, 0, 0.05 * run.joules);
        simulation_free(sim);
    }
}

static void a_clock_that_cannot_be_found_is_not_sought_for_ever(void **state) {
    simulation *sim = simulation_start(h100_model(), 7);
    sim->read_seconds = 0.02;
    sim->spacing = 1;
    simulation_run(sim, 1, 0);
    known_span run = simulation_begin(sim, NULL);
    simulation_run(sim, 50, 300);
    assert_in_range(sim->counter_reads, 50, 200);
    simulation_end(sim, &run);
    assert_near(simulation_energy(sim, run).joules, run.joules, 0.002 * run.joules);
    sim->read_seconds = 0.0028;
    simulation_run(sim, 15, 0);
    assert_int_equal(sim->ledger.timeline.clock.state, ERGI_CLOCK_LOCKED);
    simulation_free(sim);
}

static void work_just_after_a_start_stays_in_the_bar_without_samples(void **state) {
    enum { RUNS = 40 };
    int held = 0;
    for (int seed = 0; seed < RUNS; seed++) {
        simulation *sim = simulation_start(counter_only(), (uint64_t)seed);
        while (!sim->counter_reads)
            simulation_run(sim, 0.001, 0);
        known_span run = simulation_begin(sim, NULL);
        simulation_run(sim, 0.05, 0);
        simulation_run(sim, 1, 300);
        simulation_run(sim, 0.02, 0);
        simulation_end(sim, &run);
        erg_energy energy = simulation_energy(sim, run);
        held += fabs(energy.joules - run.joules) <= energy.joules_error;
        assert_near(energy.joules_error, 0, 0.1 * run.joules);
        simulation_free(sim);
    }
    assert_in_range(held, 0.85 * RUNS, RUNS);
}

static void slow_reads_do_not_move_the_idle_power(void **state) {
    simulation *sim = simulation_start(h100_model(), 7);
    for (int i = 0; i < 400; i++) {
        sim->read_seconds = simulation_uniform(sim, 0.015, 0.06);
        simulation_run(sim, 0.05, 0);
        const ergi_cells *cells;
        assert_ok(ergi_ledger_cells(&sim->ledger, &cells));
        if (i > 40)
            assert_near(cells->items[cells->count - 1].idle_watts, sim->idle_watts, 4);
        for (size_t k = 0; i > 40 && k < cells->count; k++)
            assert_false(fabs(cells->items[k].idle_watts - sim->idle_watts) > 4);
    }
    simulation_free(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrap_loses_nothing),
        cmocka_unit_test(samples_bridge_a_restart_or_a_leap),
        cmocka_unit_test(a_restart_without_samples_is_a_flagged_gap),
        cmocka_unit_test(a_suspend_adds_nothing_whatever_the_counter_does),
        cmocka_unit_test(a_silence_that_could_hide_a_wrap_is_a_flagged_gap),
        cmocka_unit_test(samples_stand_in_for_a_frozen_counter),
        cmocka_unit_test(the_counter_closes_a_silence_that_passes),
        cmocka_unit_test(a_silence_for_good_gives_a_partial_result),
        cmocka_unit_test(a_counter_that_disagrees_with_the_samples_is_named),
        cmocka_unit_test(power_far_over_the_limit_is_named),
        cmocka_unit_test(throttling_is_named_for_the_time_that_it_shapes),
        cmocka_unit_test(a_late_tick_does_not_unlock_the_clock_for_long),
        cmocka_unit_test(nonsense_readings_do_no_harm),
        cmocka_unit_test(a_read_that_was_held_up_misplaces_nothing),
        cmocka_unit_test(a_counter_that_stops_between_two_reads_loses_nothing),
        cmocka_unit_test(the_first_ticks_uncertainty_is_in_the_error_bar),
        cmocka_unit_test(a_corrected_phase_is_in_the_error_bar),
        cmocka_unit_test(a_clock_that_cannot_be_found_is_not_sought_for_ever),
        cmocka_unit_test(work_just_after_a_start_stays_in_the_bar_without_samples),
        cmocka_unit_test(slow_reads_do_not_move_the_idle_power),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
