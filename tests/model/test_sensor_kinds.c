/* Every combination of the ways in which sensors behave, through the public API. The sensors here
 * share no arithmetic with the estimator. */
#include "base/array.h"
#include "fakes/board/power.h"
#include "model/statistics.h"
#include "support/test.h"

typedef enum { NO_COUNTER, SOUND, DRAINED, RUNAWAY, COUNTERS } counter_kind;
typedef enum { SAMPLES, WHOLE_PERIOD, QUARTER, SECOND, POWERS } power_kind;

enum { MILLISECONDS = 26000, REGIONS = 8, VARIANTS = 24 };
static const double periods[] = {0.1, 0.10115, 0.0985};
static const double windows[POWERS] = {0, 0.1, 0.025, 1};

static struct {
    counter_kind counter;
    power_kind power;
    double period;
    double phase;
    bool spikes;       /* every tenth tick's power is impossible */
    bool coarse_polls; /* as for a monitor, not for spans */
    uint64_t random;
    double joules[MILLISECONDS + 1]; /* drawn by then */
    double lagged[MILLISECONDS + 1]; /* watts, after 12.5 ms of lag */
    struct {
        double start, end;
    } regions[REGIONS];
} board;

static double uniform(double low, double high) {
    board.random = board.random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return low + (high - low) * (double)(board.random >> 11) / 0x1p53;
}

static double at(const double *table, double time) {
    size_t i = (size_t)(time * 1e3);
    return table[i] + (table[i + 1] - table[i]) * (time * 1e3 - (double)i);
}

static void draw(int millisecond, double watts) {
    board.lagged[0] = 50;
    fake_board_state now = {board.joules[millisecond], watts,
                            .counter_watts = board.lagged[millisecond]};
    fake_board_draw(&now, (fake_board_lags){.counter = 0.0125}, 1e-3);
    board.joules[millisecond + 1] = now.joules;
    board.lagged[millisecond + 1] = now.counter_watts;
}

/* Regions of 0.1 to 2 s with rest between. Every other one beats with the tick. */
static void draw_load(void) {
    double time = 3;
    double watts[REGIONS];
    for (int r = 0; r < REGIONS; r++) {
        board.regions[r].start = round(1e3 * time) / 1e3;
        board.regions[r].end = time = round(1e3 * (time + 0.1 * pow(20, uniform(0, 1)))) / 1e3;
        time += uniform(0.3, 0.6);
        watts[r] = uniform(120, 240);
    }
    for (int i = 0, r = 0; i < MILLISECONDS; i++) {
        double now = (i + 0.5) / 1e3;
        r += r + 1 < REGIONS && now > board.regions[r].end;
        bool is_on = now > board.regions[r].start && now < board.regions[r].end &&
                     (r % 2 || fmod(now - board.regions[r].start, 0.1043) < 0.052);
        draw(i, (is_on ? watts[r] : 50) * uniform(0.95, 1.05));
    }
}

static double tick_number(double time) {
    return floor((time - board.phase) / board.period);
}

static double tick_before(double time) {
    return board.phase + tick_number(time) * board.period;
}

static double power_at(double time) {
    double tick = tick_before(time);
    double window = board.power == WHOLE_PERIOD ? board.period : windows[board.power];
    if (board.spikes && fmod(tick_number(time), 10) == 3)
        return 593;
    return window ? (at(board.joules, tick) - at(board.joules, tick - window)) / window
                  : at(board.lagged, time);
}

/* The counter is polled at first, and for a moment now and then; otherwise it is read once a tick.
 */
static void read_sensor(erg_analysis *analysis, double until) {
    double poll_spacing = board.power == SAMPLES ? 0.02 : board.coarse_polls ? 0.038 : 0.013;
    double next_power = 1.2;
    double next_count = board.counter == NO_COUNTER ? INFINITY : 1.2;
    double read_at = 1.2;
    double taken = 0;
    double shown_taken = 0;
    for (double now; (now = fmin(next_power, next_count)) < until;) {
        erg_reading reading = {ERG_READING_POWER, now, now, power_at(now)};
        if (now == next_power) {
            next_power += poll_spacing;
        } else {
            double tick = tick_before(now);
            shown_taken = tick > read_at ? taken : shown_taken;
            if (board.counter == DRAINED)
                taken += at(board.lagged, now) * fmin(0.0106, 0.81 * (now - read_at));
            read_at = now;
            double joules = at(board.joules, tick) - 0.0125 * at(board.lagged, tick) - shown_taken;
            reading = (erg_reading){ERG_READING_COUNTER, now - 0.001, now + 0.001,
                                    joules + (board.counter == RUNAWAY ? 3868 * tick : 0)};
            bool is_polled = now < 1.9 || fmod(tick_number(now), 20) == 0;
            next_count = is_polled ? now + uniform(0.003, 0.006) : tick + board.period + 0.02;
        }
        assert_ok(erg_analysis_add_readings(analysis, &reading, 1));
    }
}

typedef struct {
    double errors[VARIANTS * REGIONS]; /* of regions of 0.5 s or more */
    double widths[VARIANTS * REGIONS];
    size_t long_count;
    size_t held;
} score;

static erg_analysis *start_analysis(void) {
    const erg_sensor_model model = {
        .size = sizeof model,
        .has_counter = board.counter != NO_COUNTER,
        .has_power = true,
        .has_history = board.power == SAMPLES,
        .counter_period_seconds = 0.1,
        .counter_lag_seconds = 0.0125,
        .power_period_seconds = board.power == SAMPLES ? 0.02 : 0.1,
        .power_lag_seconds = board.power == SAMPLES ? 0.0125 : 0,
        .power_window_seconds = windows[board.power],
        .power_limit_watts = 250,
        .power_ceiling_watts = 300,
    };
    erg_analysis *analysis;
    assert_ok(erg_analysis_create(&model, &analysis));
    return analysis;
}

static void try_board(score *s) {
    erg_analysis *analysis = start_analysis();
    for (size_t r = 0, id; r < REGIONS; r++)
        assert_ok(erg_analysis_add_span(analysis, (char[]){(char)('a' + r), 0},
                                        board.regions[r].start, board.regions[r].end, &id));
    read_sensor(analysis, board.regions[REGIONS - 1].end + 1.7);
    for (size_t r = 0; r < REGIONS; r++) {
        erg_energy energy = ERG_INIT(erg_energy);
        assert_ok(erg_analysis_span_energy(analysis, r, &energy));
        double truth =
            at(board.joules, board.regions[r].end) - at(board.joules, board.regions[r].start);
        s->held += fabs(energy.joules - truth) <= energy.joules_error;
        assert_near(energy.coverage, 1, 0);
        assert_true(board.power == SECOND || energy.peak_watts < 400);
        assert_int_not_equal(energy.method,
                             board.counter == SOUND ? ERG_METHOD_SAMPLES : ERG_METHOD_COUNTER);
        if (energy.seconds >= 0.5) {
            s->errors[s->long_count] = fabs(energy.joules / truth - 1);
            s->widths[s->long_count++] = energy.joules_error / truth;
        }
    }
    erg_analysis_destroy(analysis);
}

static bool passes(counter_kind counter, power_kind power) {
    score s = {0};
    for (uint64_t variant = 0; variant < VARIANTS; variant++) {
        board.counter = counter;
        board.power = power;
        board.period = periods[variant % 3];
        board.spikes = variant / 3 % 2;
        board.coarse_polls = variant / 6 % 2;
        board.random = (variant + 1) * UINT64_C(0x9e3779b97f4a7c15);
        board.phase = uniform(0, 0.1);
        draw_load();
        try_board(&s);
    }
    double error = ergi_median(s.errors, s.long_count);
    double width = ergi_median(s.widths, s.long_count);
    print_message("counter %d, power %d: %zu of %d hold; from 0.5 s, error %.4f and width %.4f\n",
                  counter, power, s.held, VARIANTS * REGIONS, error, width);
    bool is_sharp = counter == SOUND || power == SAMPLES || power == WHOLE_PERIOD;
    return (double)s.held >= 0.9 * VARIANTS * REGIONS &&
           (!is_sharp || (error <= 0.02 && width <= 0.08));
}

static void intervals_hold_on_every_kind_of_sensor(void **state) {
    bool all_pass = true;
    for (counter_kind counter = 0; counter < COUNTERS; counter++)
        for (power_kind power = 0; power < POWERS; power++)
            all_pass &= passes(counter, power);
    assert_true(all_pass);
}

/* A board with only the mean of each period, that draws 240 W for `on` of every `pace` seconds from
 * the third second to the sixth, and otherwise 50 W. */
static erg_analysis *start_polled_board(uint64_t seed, double on, double pace) {
    board.counter = NO_COUNTER;
    board.power = WHOLE_PERIOD;
    board.period = 0.1;
    board.spikes = board.coarse_polls = false;
    board.random = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
    board.phase = uniform(0, 0.1);
    for (int i = 0; i < MILLISECONDS; i++) {
        bool is_on = i >= 3000 && i < 6000 && fmod(i + 0.5, 1e3 * pace) < 1e3 * on;
        draw(i, (is_on ? 240 : 50) * uniform(0.95, 1.05));
    }
    return start_analysis();
}

static erg_energy span_energy(erg_analysis *analysis, size_t id) {
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_analysis_span_energy(analysis, id, &energy));
    return energy;
}

static void a_step_near_an_edge_is_in_the_interval(void **state) {
    enum { TRIALS = 100 };
    int held = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        erg_analysis *analysis = start_polled_board(seed, 1, 1);
        double edge = (seed % 2 ? 3 : 6) + uniform(-0.1, 0.1);
        double start = seed / 2 % 2 ? edge : edge - 0.4;
        assert_ok(erg_analysis_add_span(analysis, "a", start, start + 0.4, &(size_t){0}));
        read_sensor(analysis, 7.5);
        erg_energy energy = span_energy(analysis, 0);
        double truth = at(board.joules, start + 0.4) - at(board.joules, start);
        held += fabs(energy.joules - truth) <= energy.joules_error;
        erg_analysis_destroy(analysis);
    }
    assert_in_range(held, 0.9 * TRIALS, TRIALS);
}

static void short_gaps_after_a_step_leave_steady_readings_alone(void **state) {
    erg_analysis *analysis = start_polled_board(1, 1, 1);
    for (int r = 0; r < 20; r++)
        assert_ok(erg_analysis_add_span(analysis, (char[]){(char)('a' + r), 0}, 4 + 0.3 * r,
                                        4.25 + 0.3 * r, &(size_t){0}));
    read_sensor(analysis, 11);
    for (size_t r = 8; r < 20; r++)
        assert_near(span_energy(analysis, r).mean_watts, 50, 1.5);
    erg_analysis_destroy(analysis);
}

/* Of 30 kernels that repeat with the tick, those from `first` to `end` are marked. The very first
 * saves `saved` watts. */
static void assert_series_holds(int first, int end, double saved) {
    enum { TRIALS = 20 };
    int held = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        erg_analysis *analysis = start_polled_board(seed, 0.05, 0.1);
        for (int i = 3000; i <= MILLISECONDS; i++)
            board.joules[i] -= saved * fmin(i - 3000, 50) / 1e3;
        for (int k = first; k < end; k++)
            assert_ok(erg_analysis_add_span(analysis, "k", 3 + 0.1 * k, 3.05 + 0.1 * k, NULL));
        read_sensor(analysis, 7.5);
        erg_energy total = ERG_INIT(erg_energy);
        assert_ok(erg_analysis_label_energy(analysis, "k", &total, NULL));
        held += fabs(total.joules - 0.05 * (240 * (end - first) - saved)) <= total.joules_error;
        erg_analysis_destroy(analysis);
    }
    assert_in_range(held, 0.9 * TRIALS, TRIALS);
}

static void kernels_that_repeat_with_the_tick_are_not_taken_for_level_power(void **state) {
    assert_series_holds(0, 30, 0);
}

static void nor_for_the_first_of_them_on_a_slow_clock(void **state) {
    assert_series_holds(0, 20, 95);
}

static void nor_for_the_unmarked_ones_around_them(void **state) {
    assert_series_holds(8, 22, 0);
}

/* The only whole cell near the run's start may be one of work. */
static void a_short_run_with_idle_edges_has_its_energy_at_every_phase(void **state) {
    int held = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        erg_analysis_destroy(start_polled_board(seed, 0.2, 3));
        board.counter = SOUND;
        erg_analysis *analysis = start_analysis();
        size_t id;
        assert_ok(erg_analysis_add_span(analysis, NULL, 2.85, 3.35, &id));
        read_sensor(analysis, 5);
        erg_energy energy = ERG_INIT(erg_energy);
        assert_ok(erg_analysis_span_energy(analysis, id, &energy));
        double truth = at(board.joules, 3.35) - at(board.joules, 2.85);
        assert_near(energy.joules, truth, 0.03 * truth);
        held += fabs(energy.joules - truth) <= energy.joules_error;
        erg_analysis_destroy(analysis);
    }
    assert_in_range(held, 90, 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_hold_on_every_kind_of_sensor),
        cmocka_unit_test(a_step_near_an_edge_is_in_the_interval),
        cmocka_unit_test(short_gaps_after_a_step_leave_steady_readings_alone),
        cmocka_unit_test(kernels_that_repeat_with_the_tick_are_not_taken_for_level_power),
        cmocka_unit_test(nor_for_the_first_of_them_on_a_slow_clock),
        cmocka_unit_test(nor_for_the_unmarked_ones_around_them),
        cmocka_unit_test(a_short_run_with_idle_edges_has_its_energy_at_every_phase),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
