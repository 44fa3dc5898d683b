#include "profile/program.h"

#include "model/recorded.h"
#include "support/test.h"

static const double contextless_watts = 74, tick_seconds = 0.1, read_spacing = 0.0025;

double program_uniform(program *self, double low, double high) {
    self->random = self->random * UINT64_C(2862933555777941757) + UINT64_C(3037000493);
    return low + (high - low) * ldexp((double)(self->random >> 11), -53);
}

static double since_tick(const simulation *board) {
    return board->now - (board->next_tick - tick_seconds);
}

/* The counter is noisy at each tick, and the first sample after one is stamped late. */
static void deliver(simulation *board, const erg_reading *exact) {
    program *self = board->reader.user;
    erg_reading reading = *exact;
    if (exact->kind == ERG_READING_POWER) {
        reading.start += since_tick(board) < 0.02 ? 0.01 : 0;
        reading.value += program_uniform(self, -2, 2);
    } else {
        if (exact->value != self->counter)
            self->counter_noise = program_uniform(self, -0.06, 0.06);
        self->counter = exact->value;
        reading.value += self->counter_noise;
    }
    reading.kind = self->is_failing ? ERG_READING_FAILED : exact->kind;
    reading.start += self->delay;
    reading.end = reading.start + 0.001;
    assert_true(ERGI_PUSH(&self->readings, reading));
}

/* Often around each tick, and once between two. */
static double next_read(simulation *board) {
    double since = since_tick(board);
    bool is_near_tick = since < 3 * read_spacing || since > 0.09;
    return board->now + (is_near_tick ? read_spacing : (since < 0.05 ? 0.0507 : 0.0932) - since);
}

static void start_board(program *self) {
    simulation *board = &self->board;
    simulation_init(board, &h100, (simulation_reader){deliver, next_read, self, false}, 0);
    board->idle_watts = board->noise = board->read_seconds = 0;
    board->board.counter_watts = contextless_watts;
    board->period = tick_seconds;
    board->lag = 0.014;
    board->sum_spacing = tick_seconds / 5;
    board->next_tick = board->now + tick_seconds;
    board->next_summand = board->now + 0.013;
    board->next_sample = board->now + 0.004;
    board->next_read = board->now;
    self->now = self->origin = board->now;
}

void program_run(program *self, int key, double seconds, double watts) {
    double end = self->now + seconds;
    if (key != NO_KEY) {
        assert_true(ERGI_PUSH(&self->launches, (launch){(size_t)key, self->now, end}));
        self->key_joules[key] += watts * seconds;
    }
    self->joules += watts * seconds;
    simulation_run(&self->board, end - self->board.now, watts);
    self->now = end;
}

void program_idle(program *self, double seconds) {
    program_run(self, NO_KEY, seconds, self->idle_watts);
}

void program_replay(program *self, int key, double launch_seconds, double watts) {
    erg_replay replay = {.size = sizeof replay,
                         .start = self->now,
                         .key = (size_t)key,
                         .launch_seconds = launch_seconds};
    program_run(self, NO_KEY, 0.02, 300);
    int64_t batch = (int64_t)ceil(0.003 / launch_seconds);
    while (self->now < replay.start + 0.3) {
        if (self->now > replay.start + 0.08) {
            replay.loop_start = replay.launches ? replay.loop_start : self->now;
            replay.launches += batch;
        }
        program_run(self, NO_KEY, (double)batch * launch_seconds, watts);
        program_idle(self, 0.0007);
    }
    replay.loop_end = self->now;
    program_run(self, NO_KEY, 0.02, 300);
    replay.end = self->now;
    assert_true(ERGI_PUSH(&self->replays, replay));
}

program *program_start(uint64_t seed) {
    program *self = calloc(1, sizeof *self);
    assert_that(self, "out of memory");
    self->model = h100;
    self->random = seed * UINT64_C(0x9e3779b97f4a7c15);
    start_board(self);
    self->delay = program_uniform(self, -0.0015, 0.0015);
    self->idle_watts = contextless_watts;
    program_idle(self, 1 + program_uniform(self, 0, 0.1));
    self->idle_watts = 122;
    program_idle(self, 0.05);
    return self;
}

void program_free(program *self) {
    erg_attribution_destroy(self->attribution);
    free(self->launches.items);
    free(self->readings.items);
    free(self->replays.items);
    free(self);
}

/* From the readings, as a recording's is. */
static void measure_total(program *self, double start, double end) {
    erg_analysis *analysis;
    size_t span;
    assert_ok(erg_analysis_create(&self->model, &analysis));
    assert_ok(erg_analysis_add_span(analysis, NULL, start, end, &span));
    assert_ok(erg_analysis_add_readings(analysis, self->readings.items, self->readings.count));
    assert_ok(erg_analysis_span_energy(analysis, span, &self->total));
    erg_analysis_destroy(analysis);
}

void program_solve(program *self) {
    const double start = self->origin + 0.5;
    program_idle(self, 0.2);
    double end = self->now;
    self->total = self->work = self->idle = self->replay = ERG_INIT(erg_energy);
    self->true_joules = self->joules - contextless_watts * (start - self->origin);
    program_idle(self, 0.3);
    measure_total(self, start, end);

    assert_ok(erg_attribution_create(&self->model, start, end, &self->attribution));
    assert_ok(erg_attribution_add_readings(self->attribution, self->readings.items,
                                           self->readings.count));
    for (size_t i = 0; i < self->replays.count; i++)
        assert_ok(erg_attribution_add_replay(self->attribution, &self->replays.items[i]));
    for (size_t key = 0, account; key < PROGRAM_KEYS; key++)
        assert_ok(erg_attribution_add_account(self->attribution, key, &account));
    for (size_t i = 0; i < self->launches.count; i++) {
        const launch *work = &self->launches.items[i];
        assert_ok(erg_attribution_add_work(self->attribution, work->key, work->start, work->end));
    }
    self->result = (erg_attribution_result){.size = sizeof self->result,
                                            .work = &self->work,
                                            .idle = &self->idle,
                                            .replay = &self->replay};
    assert_ok(erg_attribution_solve(self->attribution, &self->total, &self->result));

    double sum = self->idle.joules + self->replay.joules;
    for (size_t key = 0; key < PROGRAM_KEYS; key++) {
        double joules = program_share(self, key).joules;
        assert_true(joules >= 0);
        sum += joules;
    }
    assert_near(sum, self->total.joules, 1e-9 * sum);
    double error = hypot(self->total.joules_error, self->result.aliasing_joules);
    assert_near(sum, self->true_joules, fmax(error, self->keeps_step ? 0.005 * sum : 0));
}

erg_energy program_share(program *self, size_t key) {
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_attribution_energy(self->attribution, &key, 1, &energy));
    return energy;
}
