/* Seeded properties of the same spans on the same readings, as regions and as kernels. */
#include "model/statistics.h"
#include "profile/program.h"
#include "support/test.h"

#include <gpuerg_private.h>

#include <stdio.h>

enum { SEEDS = 16, MOST_KINDS = 48 };

typedef struct {
    program *run;
    size_t kinds;
} workload;

/* Kernels of random powers and lengths, at random or in a loop, with pauses that last `gap`. */
static workload random_workload(uint64_t seed, double gap) {
    program *run = program_start(seed);
    if (seed % 4 == 3)
        run->model.power_delay_seconds = 0; /* as on a board whose samples are not placed */
    size_t kinds = seed % 8 == 2 ? MOST_KINDS : 2 + seed % 7;
    double longest = 0.002 * pow(100, program_uniform(run, 0, 1));
    double watts[MOST_KINDS];
    for (size_t key = 0; key < kinds; key++)
        watts[key] = program_uniform(run, 125, 700);
    program_idle(run, 1);
    double end = run->now + program_uniform(run, 2, 14);
    for (size_t i = 0; i < kinds || run->now < end; i++) {
        size_t key =
            seed % 3 && i >= kinds ? (size_t)program_uniform(run, 0, (double)kinds) : i % kinds;
        program_run(run, (int)key, program_uniform(run, longest / 4, longest),
                    watts[key] * program_uniform(run, 0.97, 1.03));
        if (program_uniform(run, 0, 1) < longest / (4 * gap))
            program_idle(run, gap);
    }
    program_idle(run, 0.5);
    program_solve(run);
    return (workload){run, kinds};
}

/* Each launch is a region. Those of the keys below `grouped` also lie in the region "group". */
static erg_analysis *as_regions(const program *run, size_t grouped) {
    erg_analysis *analysis;
    assert_ok(erg_analysis_create(&run->model, &analysis));
    for (const launch *work = run->launches.items; work < run->launches.items + run->launches.count;
         work++) {
        char label[32];
        snprintf(label, sizeof label, "%zu", work->key);
        assert_ok(erg_analysis_add_span(analysis, label, work->start, work->end, NULL));
        if (work->key < grouped)
            assert_ok(erg_analysis_add_span(analysis, "group", work->start, work->end, NULL));
    }
    for (size_t i = 0; i < run->replays.count; i++)
        assert_ok(erg_analysis_add_replay(analysis, run->replays.items[i].start,
                                          run->replays.items[i].end));
    assert_ok(erg_analysis_add_readings(analysis, run->readings.items, run->readings.count));
    return analysis;
}

static erg_energy region_energy(erg_analysis *analysis, const char *label) {
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_analysis_label_energy(analysis, label, &energy, NULL));
    return energy;
}

static erg_energy region_of(erg_analysis *analysis, size_t key) {
    char label[32];
    snprintf(label, sizeof label, "%zu", key);
    return region_energy(analysis, label);
}

static void a_kernel_gets_the_figure_and_the_error_of_its_region(void **state) {
    size_t count = 0, held = 0, totals_held = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        workload w = random_workload(seed, 0.6);
        erg_analysis *analysis = as_regions(w.run, 0);
        double sum = 0, truth = 0;
        for (size_t key = 0; key < w.kinds; key++, count++) {
            erg_energy region = region_of(analysis, key), kernel = program_share(w.run, key);
            assert_near(kernel.seconds, region.seconds, 1e-9);
            assert_near(kernel.joules, region.joules, 1e-5 * region.joules);
            assert_near(kernel.joules_error, region.joules_error, 1e-3 * region.joules_error);
            assert_near(kernel.joules_shared_error, region.joules_shared_error,
                        1e-3 * region.joules_error);
            held += fabs(region.joules - w.run->key_joules[key]) <= region.joules_error;
            sum += region.joules;
            truth += w.run->key_joules[key];
        }
        /* Nothing scales regions to a total, and the simulation's truth is no reading. */
        assert_near(sum, truth, w.run->work.joules_error);
        totals_held += fabs(w.run->work.joules - truth) <= w.run->work.joules_error;
        totals_held +=
            fabs(w.run->idle.joules - (w.run->true_joules - truth)) <= w.run->idle.joules_error;
        erg_analysis_destroy(analysis);
        program_free(w.run);
    }
    assert_that(held >= 0.95 * (double)count, "%zu of %zu intervals hold", held, count);
    assert_in_range(totals_held, 0.9 * 2 * SEEDS, 2 * SEEDS);
}

/* A trace knows that its short gaps are idle, and regions do not. */
static void short_gaps_leave_a_kernel_within_its_regions_error(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed += 3) {
        workload w = random_workload(seed + 1, 0.004);
        erg_analysis *analysis = as_regions(w.run, 0);
        for (size_t key = 0; key < w.kinds; key++) {
            erg_energy region = region_of(analysis, key);
            assert_near(program_share(w.run, key).joules, region.joules, region.joules_error);
        }
        erg_analysis_destroy(analysis);
        program_free(w.run);
    }
}

/* That region's error comes from one claim, and the set's from adding up its kernels' tallies. */
static void a_set_of_kernels_has_the_error_of_a_region_around_them(void **state) {
    size_t held = 0;
    double ratios[SEEDS];
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        workload w = random_workload(seed, 0.6);
        size_t accounts[MOST_KINDS], count = w.kinds / 2 + 1;
        double truth = 0;
        for (size_t key = 0; key < count; key++) {
            accounts[key] = key;
            truth += w.run->key_joules[key];
        }
        erg_energy set = ERG_INIT(erg_energy);
        assert_ok(erg_attribution_energy(w.run->attribution, accounts, count, &set));
        erg_analysis *analysis = as_regions(w.run, count);
        erg_energy region = region_energy(analysis, "group");
        assert_near(set.joules, region.joules, 0.1 * region.joules_error);
        ratios[seed] = set.joules_error / region.joules_error;
        /* What the kernels' own deviations cancel in a set is known only on average. */
        assert_that(ratios[seed] > 0.7 && ratios[seed] < 1.4,
                    "seed %d: %g times the region's error", (int)seed, ratios[seed]);
        held += fabs(set.joules - truth) <= set.joules_error;
        erg_analysis_destroy(analysis);
        program_free(w.run);
    }
    assert_near(ergi_median(ratios, SEEDS), 1, 0.1);
    assert_in_range(held, SEEDS - 1, SEEDS);
}

static void a_region_and_every_peak_leave_out_a_replay(void **state) {
    program *run = program_start(1);
    program_idle(run, 1);
    double start = run->now;
    program_run(run, NO_KEY, 2, 250);
    for (int i = 0; i < 20; i++)
        program_replay(run, 0, 0.001, 690);
    program_run(run, NO_KEY, 2, 250);
    assert_true(ERGI_PUSH(&run->launches, (launch){0, start, run->now}));
    program_idle(run, 1);
    erg_analysis *analysis = as_regions(run, 0);
    erg_energy region = region_of(analysis, 0);
    assert_near(region.seconds, 4, 1e-9);
    assert_near(region.joules, 1000, region.joules_error);
    assert_near(region.joules, 1000, 5);
    assert_near(region.peak_watts, 250, 8);
    assert_int_equal(region.warnings, 0);
    assert_fails(erg_analysis_add_replay(analysis, 2, 1), ERG_ERROR_INVALID_ARGUMENT, "replay");
    erg_analysis_destroy(analysis);
    program_free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_gets_the_figure_and_the_error_of_its_region),
        cmocka_unit_test(short_gaps_leave_a_kernel_within_its_regions_error),
        cmocka_unit_test(a_set_of_kernels_has_the_error_of_a_region_around_them),
        cmocka_unit_test(a_region_and_every_peak_leave_out_a_replay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
