#include "model/steady.h"

#include "model/energy.h"

#include <stdlib.h>

ergi_steady_power ergi_steady_start(const ergi_timeline *timeline, double start) {
    return (ergi_steady_power){.next = start + ergi_timeline_settling(timeline)};
}

static void add_cell(ergi_tally *block, const ergi_cell *cell, const ergi_timeline *timeline) {
    double seconds = ergi_cell_seconds(cell);
    block->seen_seconds += seconds;
    block->sampled_seconds += cell->source == ERGI_CELL_SAMPLED ? seconds : 0;
    block->throttled_seconds += cell->warnings & ERG_WARNING_THROTTLED ? seconds : 0;
    block->joules += cell->joules;
    block->read_watts += cell->read_rate * cell->joules;
    block->warnings |= cell->warnings;
    if (cell->source == ERGI_CELL_COUNTED && !isnan(cell->sampled_joules)) {
        block->compared_counted_joules += cell->joules;
        block->compared_sampled_joules += cell->sampled_joules;
    }
    ergi_tally_add_samples(block, timeline, cell->start, cell->end);
}

erg_status ergi_steady_update(ergi_steady_power *steady, const ergi_timeline *timeline) {
    double shortest_block =
        fmax(0.095, timeline->model.power_window_seconds * !ergi_timeline_uses_counter(timeline));
    double horizon = ergi_timeline_horizon(timeline);
    if (horizon < steady->next + shortest_block)
        return ERG_OK;
    ergi_cells cells = {0};
    erg_status status = ergi_cells_build(&cells, timeline, steady->next, -INFINITY, horizon);
    ergi_tally block = {0};
    for (size_t i = 0; status == ERG_OK && i < cells.count; i++) {
        const ergi_cell *cell = &cells.items[i];
        if (cell->start < steady->next - 1e-4 || cell->source == ERGI_CELL_UNKNOWN)
            continue;
        add_cell(&block, cell, timeline);
        if (block.seen_seconds < shortest_block)
            continue;
        steady->latest_watts = block.joules / block.seen_seconds;
        steady->first_watts = steady->blocks.count ? steady->first_watts : steady->latest_watts;
        ergi_summary_add(&steady->blocks, steady->latest_watts);
        ergi_tally_add(&steady->tally, &block);
        steady->edge_error = cell->edge_error;
        steady->next = cell->end;
        block = (ergi_tally){0};
    }
    free(cells.items);
    return status;
}

erg_energy ergi_steady_energy(const ergi_steady_power *steady, const ergi_timeline *timeline,
                              double seconds) {
    if (steady->blocks.count == 0)
        return ergi_unknown_energy(seconds, 0);
    ergi_tally tally = steady->tally;
    tally.seconds = tally.seen_seconds;
    erg_energy energy = ergi_tally_energy(&tally, timeline);
    /* A few blocks can agree by chance, but the first and last tick's jitter is always there. */
    double watts_error = hypot(ergi_summary_error(&steady->blocks),
                               ERGI_Z95 * sqrt(2) * steady->edge_error / tally.seconds);
    energy.integrated_joules *= seconds / tally.seconds;
    energy.joules = energy.mean_watts * seconds;
    energy.joules_error = watts_error * seconds;
    energy.peak_watts = fmax(energy.peak_watts, steady->blocks.max);
    energy.sample_count = tally.sample_count ? tally.sample_count : (int64_t)steady->blocks.count;
    energy.seconds = seconds;
    return energy;
}

double ergi_steady_drained_share(const ergi_steady_power *steady, const ergi_timeline *timeline) {
    double drain =
        ergi_drain_check_unnoticed(&timeline->drain, &timeline->model, &timeline->samples);
    return steady->tally.joules > 0 ? drain * steady->tally.read_watts / steady->tally.joules : 0;
}
