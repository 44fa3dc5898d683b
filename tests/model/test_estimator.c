/* Seeded properties of the estimator, on simulated sensors of many periods, lags and noises. */
#include "model/simulation.h"
#include "model/statistics.h"
#include "support/test.h"

enum { SEEDS = 24, MAX_TRIALS = 4096 };

typedef struct {
    double errors[MAX_TRIALS]; /* relative */
    double widths[MAX_TRIALS];
    size_t count;
    size_t held;
} score;

static void add_trial(score *s, const erg_energy *energy, double truth) {
    assert_that(energy->joules > 0 && energy->joules_error > 0, "%g ± %g J", energy->joules,
                energy->joules_error);
    s->errors[s->count] = fabs(energy->joules / truth - 1);
    s->widths[s->count++] = energy->joules_error / truth;
    s->held += fabs(energy->joules - truth) <= energy->joules_error;
}

static void assert_score(score *s, double median_error, double median_width) {
    double error = ergi_median(s->errors, s->count);
    double width = ergi_median(s->widths, s->count);
    assert_that(10 * s->held >= 9 * s->count && error <= median_error && width <= median_width,
                "%zu of %zu bars hold the truth; median error %.4f, width %.4f", s->held, s->count,
                error, width);
}

static simulation *settled_h100(uint64_t seed) {
    simulation *sim = simulation_of_summing_counter(seed);
    simulation_run(sim, 1.5, 0);
    return sim;
}

/* The sensor's real period and lag are not those that its model starts with. */
static simulation *strange_board(uint64_t seed, bool has_samples) {
    erg_sensor_model model = h100_model();
    model.has_history = has_samples;
    simulation *sim = simulation_start(model, seed);
    const double periods[] = {0.02, 0.05, 0.0993, 0.100003, 0.103, 0.2};
    sim->period = periods[seed % ERGI_COUNT_OF(periods)];
    sim->lag = simulation_uniform(sim, 0.008, 0.015);
    sim->noise = simulation_uniform(sim, 0.001, 0.01);
    return sim;
}

static void the_period_and_phase_are_learned_with_few_reads(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        simulation *sim = strange_board(seed, true);
        sim->spacing = 1;
        simulation_run(sim, 40, 0);
        size_t reads_to_learn = sim->counter_reads;
        simulation_run(sim, 100, 0);
        const ergi_tick_clock *clock = &sim->ledger.timeline.clock;
        assert_int_equal(clock->state, ERGI_CLOCK_LOCKED);
        assert_near(clock->period, sim->period, 1e-4 * sim->period);
        assert_near(remainder(ergi_tick_before(clock, sim->now) - sim->next_tick, sim->period), 0,
                    0.005);
        assert_in_range(sim->counter_reads - reads_to_learn, 90, 160);
        simulation_free(sim);
    }
}

static void score_bursts(simulation *sim, score *s, double seconds, double least_gap) {
    for (int i = 0; i < 8; i++) {
        simulation_run(sim, simulation_uniform(sim, least_gap, 1.5 * least_gap), 0);
        known_span burst =
            simulation_work(sim, "burst", seconds, simulation_uniform(sim, 150, 550));
        erg_energy energy = simulation_energy(sim, burst);
        add_trial(s, &energy, burst.joules);
    }
    simulation_free(sim);
}

static void isolated_bursts_are_resolved_on_any_counter(void **state) {
    static score with_samples, without_samples, long_ones;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        for (int i = 0; i < 3; i++) {
            simulation *sim = strange_board(seed, i != 1);
            simulation_run(sim, 3, 0);
            score *scores[] = {&with_samples, &without_samples, &long_ones};
            score_bursts(sim, scores[i], i == 2 ? 0.3 : 0.01, 0.5);
        }
    }
    /* Beside samples of unknown response, the counter may be a mere sum of such samples. */
    assert_score(&with_samples, 0.03, 0.45);
    assert_score(&without_samples, 0.03, 0.1);
    assert_score(&long_ones, 0.002, 0.05);
}

static void samples_rescue_a_counter_that_only_adds_up_samples(void **state) {
    static score fitted, unfitted;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        score_bursts(settled_h100(seed), &fitted, 0.01, 0.3);
        simulation *sim = simulation_of_summing_counter(seed);
        sim->ledger.timeline.model.power_delay_seconds = 0;
        simulation_run(sim, 1.5, 0);
        score_bursts(sim, &unfitted, 0.01, 0.3);
    }
    assert_score(&fitted, 0.03, 0.15);
    assert_score(&unfitted, 0.25, 0.5);
}

static void launches_that_each_wait_for_their_result_are_resolved(void **state) {
    static score s;
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        score_bursts(settled_h100(seed), &s, 0.01, 0.0005);
    assert_score(&s, 0.03, 0.15);
}

static void a_burst_wakes_a_sampler_that_reads_once_a_second(void **state) {
    static score s;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        simulation *sim = settled_h100(seed);
        sim->spacing = 1;
        score_bursts(sim, &s, 0.01, 2);
    }
    assert_score(&s, 0.03, 0.12);
}

static void a_counter_that_is_always_current_needs_no_ticks(void **state) {
    static score s;
    const erg_sensor_model model = {sizeof model, .has_counter = true, .power_limit_watts = NAN};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        simulation *sim = simulation_start(model, seed);
        simulation_run(sim, 1, 0);
        score_bursts(sim, &s, 0.01, 0.2);
    }
    assert_score(&s, 0.02, 0.08);
}

static void without_a_counter_power_is_integrated(void **state) {
    static score quick, averaged;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        erg_sensor_model model = h100_model();
        model.has_counter = false;
        simulation *sim = simulation_start(model, seed);
        simulation_run(sim, 1, 0);
        assert_int_equal(simulation_energy(sim, simulation_work(sim, "a", 1, 300)).method,
                         ERG_METHOD_SAMPLES);
        score_bursts(sim, &quick, 0.1, 0.5);
        model.power_period_seconds = 0.1;
        model.power_window_seconds = 1;
        sim = simulation_start(model, seed);
        score_bursts(sim, &averaged, 0.5, 2);
    }
    assert_score(&quick, 0.03, 0.15);
    assert_score(&averaged, 0.03, 0.15);
}

static void work_too_short_to_resolve_is_never_free(void **state) {
    static score s;
    for (uint64_t seed = 0; seed < 4 * SEEDS; seed++) {
        simulation *sim = settled_h100(seed);
        known_span launch = simulation_work(sim, "k", 17e-6, simulation_uniform(sim, 0, 560));
        erg_energy energy = simulation_energy(sim, launch);
        add_trial(&s, &energy, launch.joules);
        assert_int_equal(energy.warnings, ERG_WARNING_TOO_SHORT);
        simulation_free(sim);
    }
    assert_score(&s, 0.5, 1.5);
}

static void back_to_back_spans_are_told_apart_by_their_labels(void **state) {
    static score totals, singles;
    const char *const labels[] = {"hot", "warm", "cold"};
    const double watts[] = {550, 300, 5};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        simulation *sim = strange_board(seed, true);
        simulation_run(sim, 3, 0);
        double truth[3] = {0};
        known_span spans[1000];
        for (size_t i = 0; i < ERGI_COUNT_OF(spans); i++) {
            int k = (int)simulation_uniform(sim, 0, 3);
            spans[i] = simulation_work(sim, labels[k], simulation_uniform(sim, 0.001, 0.02),
                                       watts[k] * simulation_uniform(sim, 0.95, 1.05));
            truth[k] += spans[i].joules;
        }
        double excess = 0;
        for (int k = 0; k < 3; k++) {
            erg_energy total = simulation_label_energy(sim, labels[k]);
            assert_int_equal(total.method, ERG_METHOD_ATTRIBUTED);

            add_trial(&totals, &total, truth[k]);
            excess += total.joules - truth[k];
        }
        assert_near(excess, 0, 0.002 * (truth[0] + truth[1] + truth[2]));
        for (size_t i = 0; i < ERGI_COUNT_OF(spans); i += 10) {
            erg_energy energy = simulation_energy(sim, spans[i]);
            add_trial(&singles, &energy, spans[i].joules);
        }
        simulation_free(sim);
    }
    assert_score(&totals, 0.02, 0.08);
    assert_score(&singles, 0.04, 0.3);
}

static void a_fixed_loop_falls_back_on_time_share(void **state) {
    static score s;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        simulation *sim = settled_h100(seed);
        double share = simulation_uniform(sim, 0.2, 0.8);
        for (int i = 0; i < 1000; i++) {
            simulation_work(sim, "hot", 0.001 * share, 450);
            simulation_work(sim, "cold", 0.001 * (1 - share), 0);
        }
        erg_energy hot = simulation_label_energy(sim, "hot");
        erg_energy cold = simulation_label_energy(sim, "cold");
        assert_near(hot.joules + cold.joules, 120 + 450 * share,
                    hypot(hot.joules_error, cold.joules_error) / 10);
        add_trial(&s, &hot, 570 * share);
        add_trial(&s, &cold, 120 * (1 - share));
        assert_true(hot.warnings & cold.warnings & ERG_WARNING_TIME_SHARED);
        simulation_free(sim);
    }
    assert_score(&s, 1, 2);
}

static void work_outside_a_span_is_not_taken_for_idling(void **state) {
    static score before, after, around, steady;
    for (uint64_t seed = 0; seed < 4 * SEEDS; seed++) {
        score *scores[] = {&before, &after, &around, &steady};
        for (int i = 0; i < 4; i++) {
            simulation *sim = settled_h100(seed);
            double other = simulation_uniform(sim, 100, 500);
            double length = i == 3 ? 1 : simulation_uniform(sim, 0.03, 0.3);
            simulation_run(sim, length, i == 1 ? 0 : other);
            known_span span = simulation_work(sim, "a", 0.05, simulation_uniform(sim, 0, 500));
            simulation_run(sim, length, i == 0 ? 0 : other);
            erg_energy energy = simulation_energy(sim, span);
            add_trial(scores[i], &energy, span.joules);
            simulation_free(sim);
        }
    }
    assert_score(&before, 0.02, 0.1);
    assert_score(&after, 0.02, 0.1);
    assert_score(&around, 0.02, 0.1);
    assert_score(&steady, 0.02, 0.1);
}

static void a_nested_span_is_part_of_its_parent(void **state) {
    simulation *sim = simulation_start(h100_model(), 1);
    sim->noise = 0;
    simulation_run(sim, 1.5, 0);
    known_span parent = simulation_begin(sim, "step");
    known_span first = simulation_work(sim, "forward", 0.53, 300);
    known_span second = simulation_work(sim, "backward", 0.71, 500);
    simulation_end(sim, &parent);
    erg_energy whole = simulation_energy(sim, parent);
    erg_energy forward = simulation_energy(sim, first);
    erg_energy backward = simulation_energy(sim, second);
    assert_near(whole.joules, parent.joules, 1);
    assert_near(forward.joules, first.joules, 0.01 * first.joules);
    assert_near(forward.joules + backward.joules, whole.joules, 0.05);
    assert_near(whole.dynamic_joules, 0.53 * 300 + 0.71 * 500, 1.5);
    assert_near(whole.peak_watts, 620, 8);
    simulation_free(sim);
}

static void idle_power_is_followed_through_a_jump_but_not_into_a_load(void **state) {
    simulation *sim = simulation_start(h100_model(), 1);
    sim->idle_watts = 74;
    simulation_run(sim, 2, 0);
    assert_near(simulation_energy(sim, simulation_work(sim, "a", 0.1, 300)).idle_watts, 74, 1);
    sim->idle_watts = 122;
    simulation_run(sim, 1, 0);
    assert_near(simulation_energy(sim, simulation_work(sim, "a", 0.1, 300)).idle_watts, 122, 1.5);
    simulation_run(sim, 20, 300);
    assert_near(simulation_energy(sim, simulation_work(sim, "a", 0.1, 300)).idle_watts, 122, 1.5);
    simulation_free(sim);
}

static void a_light_mixed_load_is_not_idling(void **state) {
    simulation *sim = settled_h100(2);
    known_span run = simulation_begin(sim, NULL);
    for (int i = 0; i < 2000; i++)
        simulation_run(sim, simulation_uniform(sim, 0.001, 0.01), i % 4 ? 0 : 400);
    simulation_end(sim, &run);
    assert_near(simulation_energy(sim, run).idle_watts, 120, 1.5);
    simulation_free(sim);
}

/* A square wave between 120 and 700 W, perhaps with a region around each pulse. */
static void try_square_wave(score *total, score *pulses, uint64_t seed, double hertz) {
    simulation *sim = settled_h100(seed);
    simulation_run(sim, simulation_uniform(sim, 0, 0.02), 0);
    double duty = simulation_uniform(sim, 0.3, 0.7), pulse_joules = 0;
    known_span whole = simulation_begin(sim, NULL);
    for (int i = 0; i < (seed % 2 ? 8 : 1.5) * hertz; i++) {
        if (pulses)
            pulse_joules += simulation_work(sim, "pulse", duty / hertz, 580).joules;
        else
            simulation_run(sim, duty / hertz, 580);
        simulation_run(sim, (1 - duty) / hertz, 0);
    }
    simulation_end(sim, &whole);
    erg_energy energy = simulation_energy(sim, whole);
    add_trial(total, &energy, whole.joules);
    if (pulses) {
        energy = simulation_label_energy(sim, "pulse");
        add_trial(pulses, &energy, pulse_joules);
    }
    simulation_free(sim);
}

static void marked_work_in_step_with_the_samples_is_in_the_interval(void **state) {
    const double hertz[] = {25, 50, 100, 100.3};
    score total = {0}, pulses = {0};
    for (uint64_t seed = 0; seed < 2 * (uint64_t)SEEDS; seed++)
        try_square_wave(&total, &pulses, seed, hertz[seed / 2 % ERGI_COUNT_OF(hertz)]);
    assert_score(&total, 0.1, 0.2);
    assert_in_range(pulses.held, 0.85 * (double)pulses.count, pulses.count);
}

static void work_out_of_step_keeps_a_narrow_interval(void **state) {
    score total = {0}, pulses = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        try_square_wave(&total, &pulses, seed, 73);
    assert_score(&total, 0.002, 0.015);
}

/* Nothing shows it where the counter and the samples happen to look at like phases. */
static void unmarked_work_in_step_mostly_shows_as_their_disagreement(void **state) {
    score total = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        try_square_wave(&total, NULL, seed, 100);
    assert_in_range(total.held, total.count / 2, total.count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_period_and_phase_are_learned_with_few_reads),
        cmocka_unit_test(isolated_bursts_are_resolved_on_any_counter),
        cmocka_unit_test(samples_rescue_a_counter_that_only_adds_up_samples),
        cmocka_unit_test(launches_that_each_wait_for_their_result_are_resolved),
        cmocka_unit_test(a_burst_wakes_a_sampler_that_reads_once_a_second),
        cmocka_unit_test(a_counter_that_is_always_current_needs_no_ticks),
        cmocka_unit_test(without_a_counter_power_is_integrated),
        cmocka_unit_test(work_too_short_to_resolve_is_never_free),
        cmocka_unit_test(back_to_back_spans_are_told_apart_by_their_labels),
        cmocka_unit_test(a_fixed_loop_falls_back_on_time_share),
        cmocka_unit_test(work_outside_a_span_is_not_taken_for_idling),
        cmocka_unit_test(a_light_mixed_load_is_not_idling),
        cmocka_unit_test(a_nested_span_is_part_of_its_parent),
        cmocka_unit_test(idle_power_is_followed_through_a_jump_but_not_into_a_load),
        cmocka_unit_test(marked_work_in_step_with_the_samples_is_in_the_interval),
        cmocka_unit_test(work_out_of_step_keeps_a_narrow_interval),
        cmocka_unit_test(unmarked_work_in_step_mostly_shows_as_their_disagreement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
