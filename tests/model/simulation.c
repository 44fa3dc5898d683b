#include "model/simulation.h"

#include "support/test.h"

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

simulation *simulation_start(erg_sensor_model model, uint64_t seed) {
    simulation *sim = malloc(sizeof *sim);
    assert_that(sim, "out of memory");
    *sim = (simulation){
        .idle_watts = 120,
        .period = model.counter_period_seconds * 1.00003,
        .lag = model.has_counter ? model.counter_lag_seconds : model.power_lag_seconds,
        .noise = 0.005,
        .read_seconds = model.counter_period_seconds > 0 ? 0.0028 : 0,
        .counter_scale = 1,
        .wrap_joules = model.counter_wrap_joules,
        .counter = 5000,
        .random = seed * UINT64_C(0x9e3779b97f4a7c15),
        .now = 1000,
        .lagged_watts = 120,
        .shown_counter = 5000,
        .read_value = NAN,
    };
    for (size_t i = 0; i < ERGI_COUNT_OF(sim->averaged_watts); i++)
        sim->averaged_watts[i] = sim->idle_watts;
    sim->next_tick = sim->now + simulation_uniform(sim, 0, 0.02);
    sim->next_sample = sim->now;
    assert_ok(ergi_ledger_init(&sim->ledger, &model));
    /* The counter ticked before anybody read it. */
    sim->next_read = sim->now + 0.3 + simulation_uniform(sim, 0, 0.1);
    return sim;
}

simulation *simulation_of_summing_counter(uint64_t seed) {
    erg_sensor_model model = h100_model();
    model.power_delay_seconds = 0.0032;
    simulation *sim = simulation_start(model, seed);
    sim->sum_spacing = sim->period / 5;
    sim->next_summand = sim->next_tick - sim->sum_spacing;
    return sim;
}

void simulation_free(simulation *sim) {
    for (size_t i = 0; i < sim->held.count; i++)
        ergi_ledger_release_span(sim->held.items[i]);
    free(sim->held.items);
    ergi_ledger_free(&sim->ledger);
    ergi_labels_free(&sim->labels);
    free(sim);
}

static void deliver(simulation *sim, erg_reading_kind kind, double start, double value) {
    erg_reading reading = {sim->is_failing ? ERG_READING_FAILED : kind, start, sim->now, value};
    assert_ok(ergi_ledger_add_reading(&sim->ledger, &reading));
}

static void draw_power(simulation *sim, double seconds, double watts) {
    double noise = sim->noise * sqrt(0.1 / seconds) * simulation_uniform(sim, -1, 1) * sqrt(3);
    double before = sim->lagged_watts;
    sim->lagged_watts += (watts - before) * (sim->lag > 0 ? -expm1(-seconds / sim->lag) : 1);
    double shown = watts * seconds - sim->lag * (sim->lagged_watts - before);
    if (sim->sum_spacing == 0) {
        sim->counter += sim->counter_scale * shown * (1 + noise);
    } else if (sim->now + seconds >= sim->next_summand) {
        sim->counter += sim->lagged_watts * sim->sum_spacing;
        sim->next_summand += sim->sum_spacing;
    }
    sim->joules += watts * seconds;
    double window = sim->ledger.timeline.model.power_window_seconds;
    size_t parts = ERGI_COUNT_OF(sim->averaged_watts);
    if (window > 0)
        sim->averaged_watts[(size_t)(sim->now / window * (double)parts) % parts] = watts;
    sim->now += seconds;
}

static double sampled_watts(simulation *sim) {
    double watts = sim->lagged_watts;
    if (sim->ledger.timeline.model.power_window_seconds > 0) {
        size_t parts = ERGI_COUNT_OF(sim->averaged_watts);
        watts = 0;
        for (size_t i = 0; i < parts; i++)
            watts += sim->averaged_watts[i] / (double)parts;
    }
    return watts * (1 + 2 * sim->noise * simulation_uniform(sim, -1, 1));
}

static void read_sensor(simulation *sim) {
    const erg_sensor_model *model = &sim->ledger.timeline.model;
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
        sim->next_read = sim->is_failing
                             ? sim->now + 0.1
                             : ergi_tick_clock_next_read(&sim->ledger.timeline.clock, sim->spacing);
    }
}

void simulation_run(simulation *sim, double seconds, double watts) {
    for (double end = sim->now + seconds; sim->now < end - 1e-9;) {
        double until_tick = sim->next_tick + sim->tick_delay - sim->now + 1e-9;
        double step = fmin(fmin(step_seconds, end - sim->now),
                           until_tick > 1e-9 && sim->period > 0 ? until_tick : 1);
        draw_power(sim, step, sim->idle_watts + watts);
        read_sensor(sim);
    }
}

/* As the sampler does at a span's edge, if it was reading seldom. */
static void wake_sampler(simulation *sim) {
    if (sim->spacing > 0 && isnan(sim->read_value))
        sim->next_read = sim->now;
}

known_span simulation_begin(simulation *sim, const char *label) {
    ergi_label *interned = NULL;
    ergi_span *span;
    if (label)
        assert_ok(ergi_labels_intern(&sim->labels, label, &interned));
    assert_ok(ergi_ledger_add_span(&sim->ledger, interned, sim->now, INFINITY, &span));
    assert_true(ERGI_PUSH(&sim->held, span));
    wake_sampler(sim);
    return (known_span){span, -sim->joules};
}

void simulation_end(simulation *sim, known_span *open) {
    ergi_ledger_end_span(&sim->ledger, (ergi_span *)open->span, sim->now);
    open->joules += sim->joules;
    wake_sampler(sim);
}

known_span simulation_work(simulation *sim, const char *label, double seconds, double watts) {
    known_span span = simulation_begin(sim, label);
    simulation_run(sim, seconds, watts);
    simulation_end(sim, &span);
    return span;
}

static void settle(simulation *sim, double end) {
    double spacing = sim->spacing;
    sim->spacing = 0;
    while (!ergi_timeline_has_settled(&sim->ledger.timeline, end) && sim->now < end + 1.8)
        simulation_run(sim, 0.001, 0);
    sim->spacing = spacing;
}

erg_energy simulation_energy(simulation *sim, known_span span) {
    erg_energy energy;
    settle(sim, span.span->end);
    assert_ok(ergi_ledger_span_energy(&sim->ledger, span.span, &energy));
    return energy;
}

erg_energy simulation_label_energy(simulation *sim, const char *label) {
    ergi_label *found;
    erg_energy energy;
    settle(sim, sim->now);
    assert_ok(ergi_labels_find(&sim->labels, label, &found));
    assert_ok(ergi_ledger_label_energy(&sim->ledger, found, &energy));
    return energy;
}
