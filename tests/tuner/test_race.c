#include "model/tuning/finals.h"
#include "support/test.h"

#include <gpuerg_private.h>

/* With errors of 1%. */
static erg_tune_entry measured(erg_tune_stage stage, double seconds, double watts) {
    erg_tune_entry entry = ergi_race_blank_entry();
    entry.outcome = ERG_TUNE_OUTCOME_VALID;
    entry.stage = stage;
    entry.figures[stage] =
        (erg_tune_figures){seconds, seconds / 100, seconds * watts, seconds * watts / 100};
    return entry;
}

static void time_prunes_only_what_idle_power_could_not_save(void **state) {
    erg_tune_entry entries[] = {
        measured(ERG_TUNE_STAGE_GLANCE, 1, 500), measured(ERG_TUNE_STAGE_TIMED, 5.5, NAN),
        measured(ERG_TUNE_STAGE_TIMED, 4.5, NAN), measured(ERG_TUNE_STAGE_TIMED, 2, NAN)};
    ergi_race race = {ERG_TUNE_OBJECTIVE_ENERGY, 0, 100, entries, 4, NULL, 0};
    size_t left;
    assert_int_equal(ergi_race_next_to_read(&race, &left), 3);
    assert_int_equal(left, 2);
    race.objective = ERG_TUNE_OBJECTIVE_ENERGY_DELAY;
    ergi_race_next_to_read(&race, &left);
    assert_int_equal(left, 1);
    race.objective = ERG_TUNE_OBJECTIVE_TIME;
    assert_int_equal(ergi_race_next_to_read(&race, &left), -1);

    /* A leader that fails lets the others back in. */
    race.objective = ERG_TUNE_OBJECTIVE_ENERGY;
    entries[0].outcome = ERG_TUNE_OUTCOME_WRONG_OUTPUT;
    ergi_race_next_to_read(&race, &left);
    assert_int_equal(left, 3);
}

static void halving_keeps_the_best_of_those_that_could_win(void **state) {
    erg_tune_entry entries[] = {
        measured(ERG_TUNE_STAGE_GLANCE, 1, 303), measured(ERG_TUNE_STAGE_GLANCE, 1, 400),
        measured(ERG_TUNE_STAGE_GLANCE, 2, 150), measured(ERG_TUNE_STAGE_GLANCE, 1, 301)};
    ergi_race race = {ERG_TUNE_OBJECTIVE_ENERGY, 0, 100, entries, 4, NULL, 0};
    size_t chosen[5];
    entries[0].figures[ERG_TUNE_STAGE_GLANCE].joules_error = 30; /* a wide error earns no place */
    assert_int_equal(ergi_race_select(&race, ERG_TUNE_STAGE_SHORT, 4, chosen), 3);
    assert_int_equal(ergi_race_select(&race, ERG_TUNE_STAGE_SHORT, 2, chosen), 2);
    assert_true(chosen[0] == 2 && chosen[1] == 3);
    assert_int_equal(ergi_race_select(&race, ERG_TUNE_STAGE_LONG, 2, chosen), 0);
}

static void a_slowdown_keeps_the_fastest_and_drops_the_slow(void **state) {
    erg_tune_entry entries[] = {measured(ERG_TUNE_STAGE_LONG, 2, 110),
                                measured(ERG_TUNE_STAGE_LONG, 1.1, 300),
                                measured(ERG_TUNE_STAGE_LONG, 1, 600)};
    ergi_race race = {ERG_TUNE_OBJECTIVE_ENERGY_WITHIN, 0.2, 100, entries, 3, NULL, 0};
    size_t chosen[2];
    assert_int_equal(ergi_race_select(&race, ERG_TUNE_STAGE_FINAL, 1, chosen), 2);
    assert_true(chosen[0] == 1 && chosen[1] == 2);
}

static void each_objective_has_its_winner(void **state) {
    erg_tune_entry entries[] = {
        measured(ERG_TUNE_STAGE_FINAL, 1, 600), measured(ERG_TUNE_STAGE_FINAL, 1.2, 350),
        measured(ERG_TUNE_STAGE_FINAL, 2, 150), measured(ERG_TUNE_STAGE_FINAL, 1.5, 250),
        measured(ERG_TUNE_STAGE_FINAL, 3, 400), measured(ERG_TUNE_STAGE_FINAL, 0.1, 130)};
    entries[5].outcome = ERG_TUNE_OUTCOME_WRONG_OUTPUT;
    const int64_t winners[] = {[ERG_TUNE_OBJECTIVE_ENERGY] = 2,
                               [ERG_TUNE_OBJECTIVE_TIME] = 0,
                               [ERG_TUNE_OBJECTIVE_ENERGY_DELAY] = 1,
                               [ERG_TUNE_OBJECTIVE_ENERGY_WITHIN] = 3};
    for (int objective = 0; objective < 4; objective++) {
        int64_t winner;
        assert_ok(erg_tune_rank((erg_tune_objective)objective, 0.6, entries, 6, &winner));
        assert_int_equal(winner, winners[objective]);
        for (size_t i = 0; i < 6; i++)
            assert_true(!entries[i].is_tied && entries[i].is_on_front == (i < 4));
    }
}

static void a_short_reading_can_tie_but_not_win(void **state) {
    erg_tune_entry entries[] = {
        measured(ERG_TUNE_STAGE_FINAL, 1, 300), measured(ERG_TUNE_STAGE_FINAL, 1, 303),
        measured(ERG_TUNE_STAGE_FINAL, 1, 310), measured(ERG_TUNE_STAGE_SHORT, 1, 290)};
    int64_t winner;
    assert_ok(erg_tune_rank(ERG_TUNE_OBJECTIVE_ENERGY, 0, entries, 4, &winner));
    assert_int_equal(winner, 0);
    assert_true(!entries[0].is_tied && entries[1].is_tied && !entries[2].is_tied &&
                entries[3].is_tied);
    entries[1].stage = (erg_tune_stage)9;
    assert_fails(erg_tune_rank(ERG_TUNE_OBJECTIVE_ENERGY, 0, entries, 4, &winner),
                 ERG_ERROR_INVALID_ARGUMENT, "stage");
}

static void visits_that_disagree_widen_the_error(void **state) {
    erg_tune_figures agreeing[] = {{1, 0, 100, 1}, {1, 0, 100, 1}};
    erg_tune_figures differing[] = {{1, 0, 95, 1}, {1, 0, 105, 1}, {1, 0, NAN, NAN}};
    assert_near(erg_tune_pool(agreeing, 2).joules_error, sqrt(0.5), 1e-9);
    assert_near(erg_tune_pool(differing, 3).joules, 100, 1e-9);
    assert_near(erg_tune_pool(differing, 3).joules_error, 9.83, 0.01);
}

static void time_prunes_more_once_each_value_has_had_its_power_read(void **state) {
    enum { READ = 16 };
    erg_tune_entry entries[READ + 3];
    uint16_t levels[READ + 3] = {[READ + 2] = 1};
    for (int i = 0; i < READ; i++)
        entries[i] = measured(ERG_TUNE_STAGE_GLANCE, 1, 400 + i);
    entries[READ] = measured(ERG_TUNE_STAGE_TIMED, 1.1, NAN);
    entries[READ + 1] = measured(ERG_TUNE_STAGE_TIMED, 2, NAN);
    entries[READ + 2] = measured(ERG_TUNE_STAGE_TIMED, 3, NAN);
    ergi_race race = {ERG_TUNE_OBJECTIVE_ENERGY, 0, 100, entries, READ + 3, levels, 1};
    size_t left;
    assert_int_equal(ergi_race_next_to_read(&race, &left), READ);
    assert_int_equal(left, 2);
    /* One that draws little lets all the slow ones back in. */
    entries[0] = measured(ERG_TUNE_STAGE_GLANCE, 3, 150);
    ergi_race_next_to_read(&race, &left);
    assert_int_equal(left, 3);
}

/* A 4096^3 product on an H100: 175 mJ at 780 W at first, and then 164.5 mJ at the limit. */
static void a_reading_above_the_limit_gives_the_sustained_figure(void **state) {
    const erg_tune_figures early = {0.175 / 780, 0, 0.175, 0};
    assert_near(ergi_race_sustain(early, 700, NAN).joules, 0.1645, 0.001);
    assert_near(ergi_race_sustain(early, 800, NAN).joules, 0.175, 0);
    assert_near(ergi_race_sustain(early, NAN, NAN).joules, 0.175, 0);
    const erg_tune_figures dip = {1, 0, 600, 0};
    assert_near(ergi_race_sustain(dip, 700, 680).joules, 600, 0);
    assert_near(ergi_race_sustain(dip, 700, 700).joules, 656, 1);
}

/* Writes the order in which the entries are visited. */
static void hold_finals(double visit_error, char *order) {
    const double watts[] = {300, 300.5, 309, 900};
    erg_tune_entry entries[4];
    for (int i = 0; i < 4; i++) {
        entries[i] = measured(ERG_TUNE_STAGE_LONG, 1, watts[i]);
        entries[i].figures[ERG_TUNE_STAGE_LONG].joules_error = 9;
    }
    ergi_race race = {ERG_TUNE_OBJECTIVE_ENERGY, 0, 100, entries, 4, NULL, 0};
    ergi_finals finals;
    ergi_finals_start(&finals, &race, 3, 3, 0.01);
    for (int64_t next; (next = ergi_finals_next(&finals)) >= 0; *order = '\0') {
        *order++ = (char)('A' + next);
        entries[next].stage = ERG_TUNE_STAGE_FINAL;
        entries[next].figures[ERG_TUNE_STAGE_FINAL] =
            ergi_finals_add(&finals, (erg_tune_figures){1, 0, watts[next], visit_error});
    }
}

static void only_an_unsettled_tie_is_measured_again(void **state) {
    char order[32];
    hold_finals(1, order);
    assert_string_equal(order, "ABCDCBA");
    hold_finals(5, order);
    assert_string_equal(order, "ABCDCBABAAB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_prunes_only_what_idle_power_could_not_save),
        cmocka_unit_test(halving_keeps_the_best_of_those_that_could_win),
        cmocka_unit_test(a_slowdown_keeps_the_fastest_and_drops_the_slow),
        cmocka_unit_test(each_objective_has_its_winner),
        cmocka_unit_test(a_short_reading_can_tie_but_not_win),
        cmocka_unit_test(time_prunes_more_once_each_value_has_had_its_power_read),
        cmocka_unit_test(a_reading_above_the_limit_gives_the_sustained_figure),
        cmocka_unit_test(only_an_unsettled_tie_is_measured_again),
        cmocka_unit_test(visits_that_disagree_widen_the_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
