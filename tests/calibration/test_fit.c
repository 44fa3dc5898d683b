/* The fits, on a sensor that is simulated in small time steps. */
#include "fakes/board/power.h"
#include "model/calibration_file.h"
#include "model/sensor_fit.h"
#include "support/test.h"

#include <stdio.h>

static const erg_sensor_model built_in = {
    .size = sizeof built_in,
    .has_counter = true,
    .has_history = true,
    .counter_period_seconds = 0.1,
    .counter_lag_seconds = 0.0125,
    .power_period_seconds = 0.02,
    .power_lag_seconds = 0.015,
};

typedef struct {
    double period;
    double lag;
    double sample_lag;
    double load_watts;
    double noise_watts;
} sensor;

static const double step = 5e-5;
static const double duration = 4;

static void plan_bursts(ergi_step_response *response, unsigned short random[3]) {
    double start = response->since + 0.2;
    while (start < duration - 0.4) {
        double end = start + 0.03 + 0.14 * erand48(random);
        assert_that(ERGI_PUSH(&response->bursts, (ergi_burst){start, end}), "out of memory");
        start = end + 0.03 + 0.14 * erand48(random);
    }
}

static double watts_at(const ergi_step_response *response, const sensor *truth, double time) {
    for (size_t i = 0; i < response->bursts.count; i++)
        if (time >= response->bursts.items[i].start && time < response->bursts.items[i].end)
            return 100 + truth->load_watts;
    return 100;
}

static erg_calibration fit_and_free(ergi_step_response *response, ergi_timeline *timeline) {
    erg_calibration found = ergi_unknown_calibration();
    ergi_fit_lags(response, timeline, &found);
    ergi_fit_period(&timeline->clock, &found);
    ergi_step_response_free(response);
    ergi_timeline_free(timeline);
    return found;
}

static erg_calibration fit(sensor truth) {
    unsigned short random[3] = {7, 8, 9};
    ergi_step_response response = {.since = 0.8};
    plan_bursts(&response, random);
    ergi_timeline timeline;
    assert_ok(ergi_timeline_init(&timeline, &built_in));
    fake_board_state board = {.counter_watts = 100, .sample_watts = 100};
    double shown = 0;
    double next_tick = 0.013, next_sample = 0;
    for (int i = 0; i * step < duration; i++) {
        double time = i * step;
        board.watts = watts_at(&response, &truth, time);
        fake_board_draw(&board, (fake_board_lags){truth.lag, truth.sample_lag}, step);
        double noise = truth.noise_watts * (2 * erand48(random) - 1);
        if (time >= next_tick) {
            shown = board.counter_joules += noise * truth.period;
            next_tick += truth.period;
        }
        if (time >= ergi_tick_clock_next_read(&timeline.clock, 0))
            assert_ok(ergi_timeline_add(
                &timeline, &(erg_reading){ERG_READING_COUNTER, time, time + step, shown}));
        if (time >= next_sample) {
            assert_ok(ergi_timeline_add(&timeline, &(erg_reading){ERG_READING_POWER, time, time,
                                                                  board.sample_watts + noise}));
            assert_ok(ergi_step_response_update(&response, &timeline));
            next_sample += 0.02;
        }
    }
    return fit_and_free(&response, &timeline);
}

static void periods_and_lags_are_found(void **state) {
    const sensor sensors[] = {{0.1, 0.0125, 0.015, 400, 3},
                              {0.05, 0.04, 0.03, 200, 1},
                              {0.02, 0.002, 0.06, 200, 1},
                              {0.13, 0.07, 0.005, 100, 0}};
    for (const sensor *truth = sensors; truth < sensors + ERGI_COUNT_OF(sensors); truth++) {
        erg_calibration found = fit(*truth);
        assert_near(found.counter_period_seconds, truth->period,
                    found.counter_period_seconds_error);
        assert_near(found.counter_lag_seconds, truth->lag, found.counter_lag_seconds_error);
        assert_near(found.power_lag_seconds, truth->sample_lag, 0.002);
        assert_true(found.counter_period_seconds_error < 0.005 * truth->period);
        assert_true(found.counter_lag_seconds_error < 0.004);
        assert_true(found.power_lag_seconds_error < 0.011);
    }
}

static void what_the_readings_do_not_show_is_unknown(void **state) {
    const sensor unloaded = {0.1, 0.0125, 0.015, 0, 0}, noisy = {0.1, 0.0125, 0.015, 20, 40};
    const sensor sluggish = {0.1, 1, 1, 400, 0}, inverted = {0.1, 0.0125, 0.015, -50, 0};
    const sensor sensors[] = {unloaded, noisy, sluggish, inverted};
    for (size_t i = 0; i < ERGI_COUNT_OF(sensors); i++) {
        erg_calibration found = fit(sensors[i]);
        assert_that(isnan(found.counter_lag_seconds) && isnan(found.power_lag_seconds),
                    "sensor %zu has lags of %g and %g s", i, found.counter_lag_seconds,
                    found.power_lag_seconds);
    }
}

static void only_a_clear_difference_replaces_the_built_in_model(void **state) {
    erg_calibration found = fit((sensor){0.10001, 0.0105, 0.017, 400, 1});
    erg_sensor_model model = ergi_calibrated_model(&built_in, &found);
    assert_near(model.counter_period_seconds, 0.1, 0);
    assert_near(model.counter_lag_seconds, 0.0125, 0);
    assert_near(model.power_lag_seconds, 0.015, 0);

    found = fit((sensor){0.05, 0.04, 0.03, 200, 1});
    model = ergi_calibrated_model(&built_in, &found);
    assert_near(model.counter_period_seconds, 0.05, 0.0001);
    assert_near(model.counter_lag_seconds, 0.04, 0.002);
    assert_near(model.power_lag_seconds, 0.03, 0.002);

    erg_calibration early = fit((sensor){0.1, 0.005, 0.015, 400, 1});
    assert_near(ergi_calibrated_model(&built_in, &early).counter_lag_seconds, 0.0125, 0);

    found.counter_lag_seconds_error = 0.03;
    found.power_lag_seconds_error = NAN;
    model = ergi_calibrated_model(&built_in, &found);
    assert_near(model.counter_lag_seconds, 0.0125, 0);
    assert_near(model.power_lag_seconds, 0.015, 0);
}

static FILE *open_trace(const char *name) {
    char path[128];
    snprintf(path, sizeof path, "../shared/traces/h100-probe/%s.csv", name);
    FILE *file = fopen(path, "re");
    if (!file)
        skip();
    return file;
}

/* Recorded bursts, a few seconds at a time as in a calibration. */
static erg_calibration fit_trace(double from, double until) {
    ergi_timeline timeline;
    assert_ok(ergi_timeline_init(&timeline, &built_in));
    ergi_step_response response = {.since = from};
    char line[256];
    double start, end, value;
    FILE *file = open_trace("poll");
    while (fgets(line, sizeof line, file))
        if (sscanf(line, "%lf,%lf,%lf", &start, &end, &value) == 3 && end < until)
            assert_ok(ergi_timeline_add(
                &timeline, &(erg_reading){ERG_READING_COUNTER, start, end, value / 1000}));
    fclose(file);
    for (file = open_trace("samples"); fgets(line, sizeof line, file);)
        if (sscanf(line, "%lf,%lf", &start, &value) == 2 && start < until)
            assert_ok(ergi_timeline_add(
                &timeline, &(erg_reading){ERG_READING_POWER, start, start, value / 1000}));
    fclose(file);
    for (file = open_trace("work"); fgets(line, sizeof line, file);)
        if (sscanf(line, "%*[a-z],0,%lf,%lf,%lf", &value, &start, &end) == 3 && end > from - 1 &&
            start < until)
            assert_that(ERGI_PUSH(&response.bursts, (ergi_burst){start, end}), "out of memory");
    fclose(file);
    assert_ok(ergi_step_response_update(&response, &timeline));
    return fit_and_free(&response, &timeline);
}

static void a_recorded_h100_keeps_the_built_in_model(void **state) {
    for (int from = 33; from < 77; from += 3) {
        erg_calibration found = fit_trace(from, from + 3.2);
        erg_sensor_model model = ergi_calibrated_model(&built_in, &found);
        assert_near(model.counter_period_seconds, 0.1, 0);
        assert_near(model.counter_lag_seconds, 0.0125, 0);
        assert_near(model.power_lag_seconds, 0.015, 0);
        assert_near(found.counter_period_seconds, 0.100003, found.counter_period_seconds_error);
        /* From 67 s on the load keeps step with the ticks, and every tick looks the same. */
        if (from < 66)
            assert_near(found.counter_lag_seconds, 0.012, 0.002);
        else if (from > 67)
            assert_true(isnan(found.counter_lag_seconds));
    }
}

/* A sampler that is starved sees only every second tick of a counter that steps every 50 ms. */
static void a_period_that_was_never_watched_whole_is_unknown(void **state) {
    ergi_tick_clock clock = ergi_tick_clock_start(0.1, true);
    for (int i = 1; i <= 4; i++) {
        ergi_tick_clock_observe(&clock, 0.1 * i - 0.002, 0.1 * i - 0.001, true);
        ergi_tick_clock_observe(&clock, 0.1 * i - 0.001, 0.1 * i - 0.0005, false);
        ergi_tick_clock_observe(&clock, 0.1 * i + 0.001, 0.1 * i + 0.002, true);
    }
    assert_int_equal(clock.state, ERGI_CLOCK_LOCKED);
    erg_calibration found = ERG_INIT(erg_calibration);
    ergi_fit_period(&clock, &found);
    assert_true(isnan(found.counter_period_seconds));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(periods_and_lags_are_found),
        cmocka_unit_test(a_period_that_was_never_watched_whole_is_unknown),
        cmocka_unit_test(what_the_readings_do_not_show_is_unknown),
        cmocka_unit_test(a_recorded_h100_keeps_the_built_in_model),
        cmocka_unit_test(only_a_clear_difference_replaces_the_built_in_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
