/* The attribution on a simulated sensor. Every solution must add up to the true energy. */
#include "profile/program.h"
#include "support/test.h"

#include <stdio.h>

enum { KINDS = 6, SEEDS = 5 };
#define LOOP_SECONDS 0.00503
static const double watts_of[KINDS] = {125, 700, 260, 520, 380, 610};

static void assert_holds_truth(program *run, size_t key) {
    erg_energy share = program_share(run, key);
    assert_near(share.joules, run->key_joules[key], share.joules_error);
}

static void assert_resolved(program *run, size_t key, double tolerance) {
    erg_energy share = program_share(run, key);
    assert_holds_truth(run, key);
    assert_near(share.joules, run->key_joules[key],
                fmax(tolerance * share.joules, 5 * share.seconds));
    assert_int_equal(share.warnings & ERG_WARNING_TIME_SHARED, 0);
    assert_int_equal(share.method, ERG_METHOD_ATTRIBUTED);
}

static void run_mix(program *run, double seconds) {
    for (double end = run->now + seconds; run->now < end;) {
        int key = (int)program_uniform(run, 0, KINDS);
        program_run(run, key, program_uniform(run, 0.001, 0.02), watts_of[key]);
    }
}

static void run_loop(program *run, double period, int kinds, double seconds) {
    for (double end = run->now + seconds; run->now < end;)
        for (int key = 0; key < kinds; key++)
            program_run(run, key, period / kinds * program_uniform(run, 0.999, 1.001),
                        watts_of[key]);
}

static void a_random_mix_gives_each_kernel_its_power(void **state) {
    for (int seed = 0; seed < SEEDS; seed++) {
        program *run = program_start(seed);
        run_mix(run, 15);
        program_solve(run);
        for (size_t key = 0; key < KINDS; key++)
            assert_resolved(run, key, 0.02);
        assert_near(run->work.idle_watts, 122, 4);
        assert_near(run->result.closure, 1, 0.01);
        assert_near(run->result.unresolved_share, 0, 0);
        program_free(run);
    }
}

static void ticks_alone_are_enough_for_a_random_mix(void **state) {
    program *run = program_start(1);
    run->model.power_window_seconds = 1;
    run_mix(run, 30);
    program_solve(run);
    for (size_t key = 0; key < KINDS; key++)
        assert_resolved(run, key, 0.03);
    program_free(run);
}

static void a_quick_loop_keeps_the_time_share_and_says_so(void **state) {
    for (int seed = 0; seed < SEEDS; seed++) {
        program *run = program_start(seed);
        run_loop(run, seed % 2 ? 0.00503 : 0.00487, KINDS, 8);
        program_solve(run);
        for (size_t key = 0; key < KINDS; key++) {
            assert_holds_truth(run, key);
            assert_near(program_share(run, key).mean_watts, run->work.mean_watts, 120);
        }
        assert_true(run->result.unresolved_share > 0.99);
        /* What is unknown about each cancels in their sum. */
        assert_true(run->work.joules_error < 0.02 * run->work.joules);
        program_free(run);
    }
}

static void errors_hold_the_truth_in_loops_of_any_period(void **state) {
    const double periods[] = {0.001, 0.002, 0.003, 0.007, 0.01, 0.013,
                              0.02,  0.031, 0.053, 0.1,   0.3};
    int count = 0, held = 0;
    for (size_t i = 0; i < 2 * ERGI_COUNT_OF(periods); i++) {
        int kinds = i % 2 ? KINDS : 2;
        program *run = program_start(i);
        run->keeps_step = true; /* each period is whole milliseconds, as the samples' is */
        run_loop(run, periods[i / 2], kinds, 6);
        program_solve(run);
        for (int key = 0; key < kinds; key++, count++) {
            erg_energy share = program_share(run, key);
            double miss = fabs(share.joules - run->key_joules[key]);
            held += miss <= share.joules_error;
            /* Three standard deviations. */
            assert_near(miss, 0, 1.5 * share.joules_error);
        }
        program_free(run);
    }
    assert_true(held >= 0.95 * count);
}

static void replay_resolves_a_loop_and_is_left_out(void **state) {
    program *run = program_start(2);
    double before = run->joules, start = run->now;
    for (int key = 0; key < KINDS; key++)
        program_replay(run, key, LOOP_SECONDS / KINDS, watts_of[key]);
    double replay_joules = run->joules - before, replay_seconds = run->now - start;
    run_loop(run, LOOP_SECONDS, KINDS, 5);
    program_solve(run);
    for (size_t key = 0; key < KINDS; key++) {
        double watts;
        assert_resolved(run, key, 0.03);
        assert_ok(erg_attribution_replay_power(run->attribution, key, &watts));
        assert_near(watts, watts_of[key], 0.03 * watts_of[key]);
    }
    assert_near(run->replay.joules, replay_joules, run->replay.joules_error);
    assert_near(run->replay.seconds, replay_seconds, 1e-9);
    assert_near(run->result.closure, 1, 0.02);
    assert_near(run->result.replayed_share, 1, 1e-9);
    program_free(run);
}

static void a_long_start_up_is_no_part_of_the_works_time_share(void **state) {
    program *run = program_start(4);
    program_run(run, NO_KEY, 5, 74);
    program_idle(run, 0.05);
    const double watts[] = {600, 450, 550, 500};
    for (int i = 0; i < 1200; i++) {
        program_run(run, i % 4, 0.00123, watts[i % 4]);
        if (i == 400)
            program_replay(run, 0, 0.00123, watts[0]);
    }
    program_solve(run);
    assert_near(run->result.closure, 1, 0.05);
    assert_holds_truth(run, 0);
    assert_near(program_share(run, 0).mean_watts, watts[0], 0.03 * watts[0]);
    program_free(run);
}

static void closure_shows_loops_that_mislead(void **state) {
    program *run = program_start(3);
    for (int key = 0; key < KINDS; key++)
        program_replay(run, key, LOOP_SECONDS / KINDS, fmax(122, 0.85 * watts_of[key]));
    run_loop(run, LOOP_SECONDS, KINDS, 5);
    program_solve(run);
    assert_near(run->result.closure, 0.86, 0.02);
    for (size_t key = 0; key < KINDS; key++)
        assert_holds_truth(run, key);
    program_free(run);
}

/* Such as the copies of a checkpoint, which draw little more than idle power. */
static void closure_counts_work_apart_from_the_loops_at_its_own_power(void **state) {
    for (int misleads = 0; misleads < 2; misleads++) {
        program *run = program_start(6);
        program_replay(run, 0, LOOP_SECONDS, misleads ? 400 : 500);
        for (int i = 0; i < 800; i++)
            program_run(run, 0, LOOP_SECONDS, 500);
        program_run(run, 1, 1, 130);
        program_solve(run);
        double seconds = 800 * LOOP_SECONDS;
        double misled = (400 * seconds + 130) / (500 * seconds + 130);
        assert_near(run->result.closure, misleads ? misled : 1, 0.02);
        program_free(run);
    }
}

static void closure_is_not_made_up_by_work_among_the_loops(void **state) {
    program *run = program_start(7);
    program_replay(run, 0, LOOP_SECONDS / 2, 400);
    for (int i = 0; i < 2000; i++)
        program_run(run, i % 2, LOOP_SECONDS / 2, 500);
    program_solve(run);
    assert_near(run->result.closure, 0.9, 0.02);
    program_free(run);
}

static void a_loop_that_was_slowed_gives_its_energy_per_launch(void **state) {
    program *run = program_start(4);
    program_replay(run, 0, LOOP_SECONDS / 2, watts_of[0]);
    program_replay(run, 1, LOOP_SECONDS / 2 * 1.25, 122 + (watts_of[1] - 122) / 1.25);
    run_loop(run, LOOP_SECONDS, 2, 5);
    program_solve(run);
    assert_resolved(run, 1, 0.03);
    assert_near(run->result.closure, 1, 0.03);
    program_free(run);
}

/* Work that fits side by side adds its power, and work that fills the GPU only takes turns. */
static void concurrent_work_gets_what_it_draws(void **state) {
    for (int adds = 0; adds < 2; adds++) {
        program *run = program_start(5);
        const double above_idle[] = {100, 350, 200};
        double truth[3] = {0};
        while (run->now < 1020) {
            int one = (int)program_uniform(run, 0, 3), other = (int)program_uniform(run, 0, 3);
            double seconds = program_uniform(run, 0.002, 0.03);
            double part = one != other && adds ? 1 : 0.5;
            if (one != other)
                assert_true(
                    ERGI_PUSH(&run->launches, (launch){other, run->now, run->now + seconds}));
            program_run(run, one, seconds, 122 + part * (above_idle[one] + above_idle[other]));
            truth[one] += seconds * (61 + part * above_idle[one]);
            truth[other] += seconds * (61 + part * above_idle[other]);
        }
        memcpy(run->key_joules, truth, sizeof truth);
        program_solve(run);
        for (size_t key = 0; key < 3; key++) {
            assert_resolved(run, key, 0.03);
            assert_true(program_share(run, key).warnings & ERG_WARNING_CONCURRENT);
        }
        program_free(run);
    }
}

static void hundreds_of_light_kernels_leave_the_heavy_ones_right(void **state) {
    program *run = program_start(6);
    while (run->now < 1016) {
        run_mix(run, 0.02);
        for (int i = 0; i < 10; i++) {
            int key = (int)program_uniform(run, KINDS, 600);
            program_run(run, key, 5e-5, 130 + key * 7 % 500);
            program_idle(run, 1e-5);
        }
    }
    program_solve(run);
    for (size_t key = 0; key < KINDS; key++)
        assert_resolved(run, key, 0.03);
    for (size_t key = KINDS; key < 600; key += 37) {
        assert_holds_truth(run, key);
        assert_true(program_share(run, key).warnings & ERG_WARNING_TIME_SHARED);
    }
    program_free(run);
}

static void a_long_run_is_folded_and_counted_whole(void **state) {
    program *run = program_start(7);
    run_mix(run, 420);
    program_solve(run);
    for (size_t key = 0; key < KINDS; key++)
        assert_resolved(run, key, 0.02);
    program_free(run);
}

static void idle_noise_does_not_land_on_a_tiny_kernel(void **state) {
    program *run = program_start(8);
    program_idle(run, 0.5);
    program_run(run, 0, 5e-6, 300);
    program_idle(run, 0.5);
    program_solve(run);
    assert_holds_truth(run, 0);
    assert_true(program_share(run, 0).joules < 5e-6 * 1200);
    assert_near(run->idle.joules, run->total.joules, 0.01);
    program_free(run);
}

static void what_an_earlier_program_left_is_not_the_idle_power(void **state) {
    program *run = program_start(8);
    program_run(run, NO_KEY, 1, 212);
    program_run(run, NO_KEY, 2, 75);
    program_idle(run, 1);
    run_mix(run, 3);
    program_idle(run, 1);
    program_solve(run);
    assert_near(run->work.idle_watts, 122, 4);
    program_free(run);
}

static void work_in_a_gap_of_the_sensor_keeps_its_power(void **state) {
    program *run = program_start(9);
    run_mix(run, 8);
    run->is_failing = true;
    run_mix(run, 3);
    run->is_failing = false;
    run_mix(run, 8);
    program_solve(run);
    for (size_t key = 0; key < KINDS; key++)
        assert_resolved(run, key, 0.03);
    program_free(run);
}

static void misuse_is_refused(void **state) {
    erg_sensor_model model = ERG_INIT(erg_sensor_model);
    erg_attribution_result result = ERG_INIT(erg_attribution_result);
    erg_energy energy = ERG_INIT(erg_energy);
    erg_replay replay = {.size = sizeof replay, .start = 1, .end = 2, .launches = 5};
    erg_attribution *attribution;
    size_t account;
    assert_fails(erg_attribution_create(&model, 2, 1, &attribution), ERG_ERROR_INVALID_ARGUMENT,
                 "2 s");
    assert_ok(erg_attribution_create(&model, 0, 10, &attribution));
    assert_fails(erg_attribution_add_replay(attribution, &replay), ERG_ERROR_INVALID_ARGUMENT,
                 "loop");
    assert_fails(erg_attribution_add_account(attribution, SIZE_MAX, &account),
                 ERG_ERROR_INVALID_ARGUMENT, "key");
    assert_fails(erg_attribution_add_work(attribution, 0, 1, 2), ERG_ERROR_INVALID_ARGUMENT,
                 "account 0");
    assert_ok(erg_attribution_add_account(attribution, 3, &account));
    assert_ok(erg_attribution_add_work(attribution, account, 9, 12));
    assert_fails(erg_attribution_add_work(attribution, account, 1, 2), ERG_ERROR_INVALID_ARGUMENT,
                 "order");
    assert_fails(erg_attribution_add_readings(attribution, NULL, 0), ERG_ERROR_INVALID_ARGUMENT,
                 "then work");
    assert_fails(erg_attribution_energy(attribution, &account, 1, &energy),
                 ERG_ERROR_INVALID_ARGUMENT, "solved");

    /* Without a sensor there are times, but no joules. */
    energy.joules = NAN;
    assert_ok(erg_attribution_solve(attribution, &energy, &result));
    assert_ok(erg_attribution_energy(attribution, &account, 1, &energy));
    assert_true(isnan(energy.joules) && isnan(result.closure) && energy.seconds == 1);
    erg_attribution_destroy(attribution);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_random_mix_gives_each_kernel_its_power),
        cmocka_unit_test(ticks_alone_are_enough_for_a_random_mix),
        cmocka_unit_test(a_quick_loop_keeps_the_time_share_and_says_so),
        cmocka_unit_test(errors_hold_the_truth_in_loops_of_any_period),
        cmocka_unit_test(replay_resolves_a_loop_and_is_left_out),
        cmocka_unit_test(a_long_start_up_is_no_part_of_the_works_time_share),
        cmocka_unit_test(closure_shows_loops_that_mislead),
        cmocka_unit_test(closure_counts_work_apart_from_the_loops_at_its_own_power),
        cmocka_unit_test(closure_is_not_made_up_by_work_among_the_loops),
        cmocka_unit_test(a_loop_that_was_slowed_gives_its_energy_per_launch),
        cmocka_unit_test(concurrent_work_gets_what_it_draws),
        cmocka_unit_test(hundreds_of_light_kernels_leave_the_heavy_ones_right),
        cmocka_unit_test(a_long_run_is_folded_and_counted_whole),
        cmocka_unit_test(idle_noise_does_not_land_on_a_tiny_kernel),
        cmocka_unit_test(what_an_earlier_program_left_is_not_the_idle_power),
        cmocka_unit_test(work_in_a_gap_of_the_sensor_keeps_its_power),
        cmocka_unit_test(misuse_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
