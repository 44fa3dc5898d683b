/* The sensor on the board. It calls nothing of the library's, so that a benchmark can use it. */
#include "model/simulation.h"

static const double step_seconds = 2e-4;

erg_sensor_model h100_model(void) {
    return (erg_sensor_model){
        .size = sizeof(erg_sensor_model),
        .has_counter = true,
        .has_history = true,
        .counter_period_seconds = 0.1,
        .counter_lag_seconds = 0.0125,
        .power_period_seconds = 0.02,
        .power_lag_seconds = 0.0125,
        .power_limit_watts = 700,
    };
}

double simulation_uniform(simulation *sim, double low, double high) {
    sim->random = sim->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return low + (high - low) * (double)(sim->random >> 11) / 0x1p53;
}

void simulation_init(simulation *sim, const erg_sensor_model *model, simulation_reader reader,
                     uint64_t seed) {
    *sim = (simulation){
        .idle_watts = 120,
        .period = model->counter_period_seconds * 1.00003,
        .lag = model->has_counter ? model->counter_lag_seconds : model->power_lag_seconds,
        .noise = 0.005,
        .read_seconds = model->counter_period_seconds > 0 ? 0.0028 : 0,
        .counter_scale = 1,
        .wrap_joules = model->counter_wrap_joules,
        .counter = 5000,
        .random = seed * UINT64_C(0x9e3779b97f4a7c15),
        .now = 1000,
        .board.counter_watts = 120,
        .shown_counter = 5000,
        .read_value = NAN,
        .model = model,
        .reader = reader,
    };
    for (size_t i = 0; i < ERGI_COUNT_OF(sim->averaged_watts); i++)
        sim->averaged_watts[i] = sim->idle_watts;
    sim->next_tick = sim->now + simulation_uniform(sim, 0, 0.02);
    sim->next_sample = sim->now;
    /* The counter ticked before anybody read it. */
    sim->next_read = sim->now + 0.3 + simulation_uniform(sim, 0, 0.1);
}

static void deliver(simulation *sim, erg_reading_kind kind, double start, double value) {
    erg_reading reading = {sim->is_failing ? ERG_READING_FAILED : kind, start, sim->now, value};
    sim->reader.deliver(sim, &reading);
}

static void draw_power(simulation *sim, double seconds, double watts) {
    double noise = sim->noise * sqrt(0.1 / seconds) * simulation_uniform(sim, -1, 1) * sqrt(3);
    sim->board.watts = watts;
    double shown = fake_board_draw(&sim->board, (fake_board_lags){.counter = sim->lag}, seconds);
    if (sim->sum_spacing == 0) {
        sim->counter += sim->counter_scale * shown * (sim->has_exact_counter ? 1 : 1 + noise);
    } else if (sim->now + seconds >= sim->next_summand) {
        sim->counter += sim->board.counter_watts * sim->sum_spacing;
        sim->next_summand += sim->sum_spacing;
    }
    double window = sim->model->power_window_seconds;
    size_t parts = ERGI_COUNT_OF(sim->averaged_watts);
    if (window > 0)
        sim->averaged_watts[(size_t)(sim->now / window * (double)parts) % parts] = watts;
    sim->now += seconds;
}

static double sampled_watts(simulation *sim) {
    double watts = sim->board.counter_watts;
    if (sim->model->power_window_seconds > 0) {
        size_t parts = ERGI_COUNT_OF(sim->averaged_watts);
        watts = 0;
        for (size_t i = 0; i < parts; i++)
            watts += sim->averaged_watts[i] / (double)parts;
    }
    return watts * (1 + 2 * sim->noise * simulation_uniform(sim, -1, 1));
}

static void read_sensor(simulation *sim) {
    const erg_sensor_model *model = sim->model;
    if (sim->now >= sim->next_tick + sim->tick_delay) {
        double counter = sim->wrap_joules > 0 ? fmod(sim->counter, sim->wrap_joules) : sim->counter;
        sim->shown_counter = sim->is_frozen ? sim->shown_counter : counter;
        sim->next_tick += sim->period;
        sim->tick_delay = 0;
    }
    if ((model->has_history || model->has_power) && sim->now >= sim->next_sample) {
        deliver(sim, ERG_READING_POWER, sim->now + model->power_delay_seconds, sampled_watts(sim));
        sim->next_sample += model->power_period_seconds;
    }
    if (!model->has_counter || sim->now < sim->next_read)
        return;
    if (isnan(sim->read_value)) {
        sim->read_value = sim->shown_counter;
        sim->next_read = sim->now;
    }
    if (sim->now >= sim->next_read + sim->read_seconds) {
        deliver(sim, ERG_READING_COUNTER, sim->next_read, sim->read_value);
        sim->counter_reads++;
        sim->read_value = NAN;
        sim->next_read = sim->is_failing ? sim->now + 0.1 : sim->reader.next_read(sim);
    }
}

/* Until the sensor is next sampled or read. */
static double until_event(const simulation *sim) {
    double read = sim->next_read + (isnan(sim->read_value) ? 0 : sim->read_seconds);
    return fmax(fmin(sim->next_sample, read) - sim->now, 0) + 1e-9;
}

void simulation_run(simulation *sim, double seconds, double watts) {
    for (double end = sim->now + seconds; sim->now < end - 1e-9;) {
        double until_tick = sim->next_tick + sim->tick_delay - sim->now + 1e-9;
        double longest = sim->reader.skips_ahead ? until_event(sim) : step_seconds;
        double step = fmin(fmin(longest, end - sim->now),
                           until_tick > 1e-9 && sim->period > 0 ? until_tick : 1);
        draw_power(sim, step, sim->idle_watts + watts);
        read_sensor(sim);
    }
}
