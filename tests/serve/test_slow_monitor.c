/* The sampler's plan for a monitor that looks only every 2 s, as the exporter's does. */
#include "measure/sampler.h"
#include "measure/sampler_round.h"
#include "support/test.h"

/* A locked counter that was last read, and whose samples were last fetched, so long ago. */
static void start(ergi_sampler *sampler, ergi_listener *listener, double age) {
    static ergi_sensor sensor;
    const erg_sensor_model model = {.size = sizeof model,
                                    .has_counter = true,
                                    .has_history = true,
                                    .counter_period_seconds = 0.1};
    double then = erg_now() - age;
    *sampler = (ergi_sampler){.sensor = &sensor, .listeners = listener};
    sampler->schedule.history_read_at = then;
    assert_ok(ergi_ledger_init(&sampler->ledger, &model));
    ergi_timeline *timeline = &sampler->ledger.timeline;
    timeline->oldest = timeline->newest = then;
    timeline->clock.state = ERGI_CLOCK_LOCKED;
    timeline->clock.phase = then - 0.05;
    timeline->clock.period_error = 1e-7;
    timeline->clock.read_start = timeline->clock.read_end = then;
    timeline->clock.sightings[0].time = then - 30;
    timeline->clock.sightings[1].time = then - 0.05;
    timeline->clock.sighting_count = 2;
}

static void the_counter_is_read_as_seldom_as_the_samples_allow(void **state) {
    const double intervals[][2] = {{1, 1}, {2, 2}, {60, 2}};
    for (size_t i = 0; i < ERGI_COUNT_OF(intervals); i++) {
        ergi_sampler sampler;
        start(&sampler, &(ergi_listener){.interval = intervals[i][0]}, -1000);
        double due = ergi_round_plan(&sampler, &(ergi_round){0});
        assert_near(due - sampler.ledger.timeline.newest, intervals[i][1], 1e-6);
        ergi_ledger_free(&sampler.ledger);
    }
}

static void samples_that_would_not_outlast_the_next_pause_are_fetched(void **state) {
    ergi_sampler sampler;
    ergi_round round = {0};
    start(&sampler, &(ergi_listener){.interval = 2}, 2.5);
    sampler.schedule.history_read_at = erg_now() - 0.4;
    ergi_round_plan(&sampler, &round);
    assert_true(round.reads_counter && round.reads_history);
    ergi_ledger_free(&sampler.ledger);
}

static void only_a_pause_beyond_the_interval_is_silence(void **state) {
    const double ages[] = {1.6, 2.6};
    for (size_t i = 0; i < ERGI_COUNT_OF(ages); i++) {
        ergi_sampler sampler;
        ergi_listener listener = {.interval = 2};
        start(&sampler, &listener, ages[i]);
        double newest = sampler.ledger.timeline.newest;
        ergi_sampler_note_silence(&sampler);
        assert_int_equal(sampler.ledger.timeline.newest > newest, ages[i] > 2.5);
        ergi_ledger_free(&sampler.ledger);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counter_is_read_as_seldom_as_the_samples_allow),
        cmocka_unit_test(samples_that_would_not_outlast_the_next_pause_are_fetched),
        cmocka_unit_test(only_a_pause_beyond_the_interval_is_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
