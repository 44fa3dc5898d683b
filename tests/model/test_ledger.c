/* Folding: energy is conserved and memory stays flat, however long it goes on. */
#include "model/simulation.h"
#include "support/test.h"

#include <stdio.h>

static void add_unheld_work(simulation *sim, const char *name, double seconds, double watts) {
    ergi_label *label;
    assert_ok(ergi_labels_intern(&sim->labels, name, &label));
    assert_ok(ergi_ledger_add_span(&sim->ledger, label, sim->now, sim->now + seconds, NULL));
    simulation_run(sim, seconds, watts);
}

static void the_steps_of_a_long_run_add_up_to_it_in_flat_memory(void **state) {
    simulation *sim = simulation_start(h100_model(), 1);
    simulation_run(sim, 1, 0);
    known_span run = simulation_begin(sim, NULL);
    for (int step = 0; step < 12000; step++) {
        add_unheld_work(sim, "forward", 0.017, 350);
        add_unheld_work(sim, "backward", simulation_uniform(sim, 0.03, 0.036), 500);
    }
    simulation_end(sim, &run);
    erg_energy whole = simulation_energy(sim, run);
    erg_energy forward = simulation_label_energy(sim, "forward");
    erg_energy backward = simulation_label_energy(sim, "backward");
    assert_near(whole.joules, run.joules, 5e-4 * run.joules);
    assert_near(forward.joules + backward.joules, whole.joules, 1e-5 * whole.joules);
    assert_near(forward.seconds, 12000 * 0.017, 1e-4);
    assert_near(forward.joules, 12000 * 0.017 * 470, forward.joules_error);
    assert_in_range(sim->ledger.spans.capacity, 1, 1024);
    assert_in_range(sim->ledger.timeline.samples.capacity, 1, 1024);
    assert_in_range(sim->ledger.timeline.ticks.capacity, 1, 256);
    simulation_free(sim);
}

static void a_result_outlives_its_readings(void **state) {
    simulation *sim = simulation_start(h100_model(), 2);
    simulation_run(sim, 1, 0);
    known_span burst = simulation_work(sim, "burst", 0.05, 400);
    erg_energy at_once = simulation_energy(sim, burst);
    simulation_run(sim, 60, 0);
    erg_energy later = simulation_energy(sim, burst);
    assert_int_equal(sim->ledger.spans.count, 0);
    assert_near(later.joules, at_once.joules, at_once.joules_error / 2);
    assert_near(later.joules_error, at_once.joules_error, at_once.joules_error / 4);
    assert_near(simulation_label_energy(sim, "burst").joules, later.joules, 1e-9);
    simulation_free(sim);
}

static void a_flood_of_tiny_spans_is_merged(void **state) {
    simulation *sim = simulation_start(h100_model(), 3);
    simulation_run(sim, 1, 0);
    for (int i = 0; i < 100000; i++) {
        add_unheld_work(sim, "a", 3e-6, 400);
        add_unheld_work(sim, "b", 7e-6, 100);
    }
    assert_in_range(sim->ledger.spans.count, 1, 2100);
    erg_energy a = simulation_label_energy(sim, "a");
    erg_energy b = simulation_label_energy(sim, "b");
    assert_near(a.seconds, 0.3, 1e-4);
    assert_near(a.joules + b.joules, 0.3 * 520 + 0.7 * 220, 2);
    assert_near(a.joules, 0.3 * 520, a.joules_error);
    assert_true(a.warnings & ERG_WARNING_TIME_SHARED);
    assert_int_equal(a.method, ERG_METHOD_ATTRIBUTED);
    simulation_free(sim);
}

static void overlapping_spans_of_one_label_count_once(void **state) {
    simulation *sim = simulation_start(h100_model(), 4);
    simulation_run(sim, 1, 0);
    known_span first = simulation_begin(sim, "worker");
    simulation_run(sim, 0.5, 300);
    known_span second = simulation_begin(sim, "worker");
    simulation_run(sim, 0.5, 300);
    simulation_end(sim, &first);
    simulation_run(sim, 0.5, 300);
    simulation_end(sim, &second);
    assert_near(simulation_energy(sim, second).joules, 420, 2);
    assert_near(simulation_label_energy(sim, "worker").joules, 630, 2);
    simulation_free(sim);
}

static void numbered_labels_cannot_exhaust_memory(void **state) {
    ergi_labels labels = {0};
    ergi_label *label = NULL;
    for (int i = 0; i < 2 * ERGI_MAX_LABELS; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        assert_ok(ergi_labels_intern(&labels, name, &label));
    }
    assert_int_equal(labels.in_order.count, ERGI_MAX_LABELS + 1);
    assert_string_equal(label->name, ERGI_OTHER_LABELS);
    assert_ok(ergi_labels_find(&labels, "step 7", &label));
    assert_fails(ergi_labels_find(&labels, "stop", &label), ERG_ERROR_NOT_FOUND, "stop");
    ergi_labels_free(&labels);
}

static void an_analysis_refuses_bad_input_and_knows_nothing_without_readings(void **state) {
    erg_sensor_model model = h100_model();
    erg_analysis *analysis;
    erg_energy energy = ERG_INIT(erg_energy);
    size_t id;
    assert_ok(erg_analysis_create(&model, &analysis));
    assert_fails(erg_analysis_add_span(analysis, "a", 2, 1, &id), ERG_ERROR_INVALID_ARGUMENT,
                 "from 2 s to 1 s");
    assert_fails(erg_analysis_span_energy(analysis, 0, &energy), ERG_ERROR_INVALID_ARGUMENT,
                 "no span");
    assert_ok(erg_analysis_add_span(analysis, "a", 1, 2, &id));
    assert_ok(erg_analysis_span_energy(analysis, id, &energy));
    assert_true(isnan(energy.joules) && energy.seconds == 1 && energy.method == ERG_METHOD_NONE);
    erg_analysis_destroy(analysis);
    model.counter_lag_seconds = NAN;
    assert_fails(erg_analysis_create(&model, &analysis), ERG_ERROR_INVALID_ARGUMENT, "lags");
}

static void a_flood_of_overlapping_spans_is_merged_too(void **state) {
    simulation *sim = simulation_start(h100_model(), 5);
    simulation_run(sim, 1, 0);
    ergi_label *label;
    assert_ok(ergi_labels_intern(&sim->labels, "threads", &label));
    for (int i = 0; i < 100000; i++) {
        assert_ok(ergi_ledger_add_span(&sim->ledger, label, sim->now, sim->now + 3e-5, NULL));
        simulation_run(sim, 1e-5, 300);
    }
    assert_in_range(sim->ledger.spans.count, 1, 1100);
    erg_energy energy = simulation_label_energy(sim, "threads");
    assert_near(energy.seconds, 1, 1e-4);
    assert_near(energy.joules, 420, 2);
    simulation_free(sim);
}

static void a_few_lost_seconds_show_in_a_day(void **state) {
    const erg_sensor_model model = {sizeof model, .has_power = true, .power_period_seconds = 1};
    erg_analysis *analysis;
    erg_energy energy = ERG_INIT(erg_energy);
    size_t day;
    assert_ok(erg_analysis_create(&model, &analysis));
    assert_ok(erg_analysis_add_span(analysis, NULL, 10, 86410, &day));
    for (int second = 0; second < 86420; second += second == 5000 ? 6 : 1) {
        erg_reading reading = {ERG_READING_POWER, second, second, 100};
        assert_ok(erg_analysis_add_readings(analysis, &reading, 1));
    }
    assert_ok(erg_analysis_span_energy(analysis, day, &energy));
    assert_near(energy.joules, 100 * (86400 - 6), 1);
    assert_int_equal(energy.warnings, ERG_WARNING_SENSOR_GAP);
    erg_analysis_destroy(analysis);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_steps_of_a_long_run_add_up_to_it_in_flat_memory),
        cmocka_unit_test(a_few_lost_seconds_show_in_a_day),
        cmocka_unit_test(a_result_outlives_its_readings),
        cmocka_unit_test(a_flood_of_tiny_spans_is_merged),
        cmocka_unit_test(overlapping_spans_of_one_label_count_once),
        cmocka_unit_test(numbered_labels_cannot_exhaust_memory),
        cmocka_unit_test(an_analysis_refuses_bad_input_and_knows_nothing_without_readings),
        cmocka_unit_test(a_flood_of_overlapping_spans_is_merged_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
