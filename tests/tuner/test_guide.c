#include "model/tuning/guide.h"
#include "support/test.h"

enum { PARAMETERS = 4, LEVELS = 8, COUNT = LEVELS * LEVELS * LEVELS * LEVELS, AHEAD = 4 };

static erg_tune_entry entries[COUNT];
static uint16_t levels[COUNT][PARAMETERS];
static const ergi_race race = {.objective = ERG_TUNE_OBJECTIVE_TIME,
                               .entries = entries,
                               .count = COUNT,
                               .levels = levels[0],
                               .parameter_count = PARAMETERS};

static int start_afresh(void **state) {
    for (size_t i = 0; i < COUNT; i++) {
        entries[i] = ergi_race_blank_entry();
        for (size_t j = 0, rest = i; j < PARAMETERS; j++, rest /= LEVELS)
            levels[i][j] = rest % LEVELS;
    }
    return 0;
}

/* Best, at 1, in one place. One parameter is a choice without an order, and a corner fails. */
static double run(size_t index) {
    const uint16_t *at = levels[index];
    double seconds = 1 + pow(at[0] - 5, 2) / 10 + pow(at[1] - at[0] + 3, 2) / 5 +
                     (at[2] * 5 + 2) % LEVELS / 8.0 + abs(at[3] - 1) / 4.0;
    bool fails = at[0] + at[3] > 9;
    entries[index].outcome = fails ? ERG_TUNE_OUTCOME_CANNOT_LAUNCH : ERG_TUNE_OUTCOME_VALID;
    entries[index].figures[ERG_TUNE_STAGE_TIMED].seconds = seconds;
    return fails ? INFINITY : seconds;
}

static void the_best_is_found_in_a_small_part_of_the_space(void **state) {
    enum { TRIALS = 120 };
    ergi_guide *guide;
    assert_ok(ergi_guide_create(&race, 0, &guide));
    int64_t chosen[TRIALS];
    double best = INFINITY;
    for (int i = 0; i < TRIALS; i++) {
        chosen[i] = ergi_guide_next(guide);
        if (i >= AHEAD)
            best = fmin(best, run((size_t)chosen[i - AHEAD]));
    }
    assert_near(best, 1, 1e-9);
    ergi_guide_destroy(guide);
}

static void each_that_is_open_is_chosen_once(void **state) {
    enum { OPEN = 40 };
    ergi_guide *guide;
    assert_ok(ergi_guide_create(&race, 0, &guide));
    for (size_t i = OPEN; i < COUNT; i++)
        ergi_guide_exclude(guide, i);
    /* More results than the model has room for, as a resumed search may bring. */
    for (size_t i = COUNT - 300; i < COUNT; i++)
        run(i / 2);
    bool was_chosen[OPEN] = {0};
    for (int i = 0; i < OPEN; i++) {
        int64_t next = ergi_guide_next(guide);
        assert_true(next >= 0 && next < OPEN && !was_chosen[next]);
        was_chosen[next] = true;
    }
    assert_int_equal(ergi_guide_next(guide), -1);
    ergi_guide_destroy(guide);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_best_is_found_in_a_small_part_of_the_space, start_afresh),
        cmocka_unit_test_setup(each_that_is_open_is_chosen_once, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
