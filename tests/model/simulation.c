#include "model/simulation.h"

#include "support/test.h"

static void add_to_ledger(simulation *sim, const erg_reading *reading) {
    assert_ok(ergi_ledger_add_reading(&sim->ledger, reading));
}

static double next_read_of_sampler(simulation *sim) {
    return ergi_tick_clock_next_read(&sim->ledger.timeline.clock, sim->spacing);
}

simulation *simulation_start(erg_sensor_model model, uint64_t seed) {
    simulation *sim = malloc(sizeof *sim);
    assert_that(sim, "out of memory");
    simulation_reader sampler = {.deliver = add_to_ledger, .next_read = next_read_of_sampler};
    simulation_init(sim, &model, sampler, seed);
    assert_ok(ergi_ledger_init(&sim->ledger, &model));
    sim->model = &sim->ledger.timeline.model;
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
    return (known_span){span, -sim->board.joules};
}

void simulation_end(simulation *sim, known_span *open) {
    ergi_ledger_end_span(&sim->ledger, (ergi_span *)open->span, sim->now);
    open->joules += sim->board.joules;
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
