#include "model/claim.h"

#include "model/matrix.h"
#include "model/statistics.h"

/* A sample weighs the milliseconds before it unevenly, so it matters how the power varies within a
 * span. This is the variance per second that results, for each squared watt of dynamic power, if
 * the power varies by a fifth every 3 ms. */
static const double unevenness = 0.25 * 0.25 * 0.2 * 0.2 * 0.003;

ergi_claim ergi_claim_start(ergi_window *window, bool is_work) {
    return (ergi_claim){
        .window = window, .is_work = is_work, .first_cell = window->cells.count + 1};
}

static bool follows_samples(const ergi_claim *claim, size_t cell) {
    const ergi_cell_fit *found = &claim->window->cell_fits.items[cell];
    return claim->is_work && found->has_background && found->summed_samples;
}

static void add_part(ergi_claim *claim, const ergi_segment *segment, const ergi_walk *walk,
                     double duty) {
    ergi_window *window = claim->window;
    ergi_claimed_cell *claimed = &window->claimed.items[walk->cell];
    double watts = ergi_window_watts(window, segment);
    double seconds = duty * walk->seconds;
    double spread = ergi_square(ergi_window_deviation(window, segment)) * seconds;
    double wander = ergi_cell_wander(&window->cells.items[walk->cell]) * seconds;
    bool by_samples = follows_samples(claim, walk->cell);
    claimed->seconds += seconds;
    claimed->variance += spread * walk->seconds + wander;
    claimed->covariance +=
        spread * (by_samples ? ergi_walk_row_seconds(walk, 0) : walk->seconds) + wander;
    claim->tally.joules += watts * seconds;
    claim->tally.concurrent_seconds += segment->is_concurrent ? seconds : 0;
    if (by_samples)
        claim->tally.variance +=
            unevenness * ergi_square(watts - window->fit.lowest_watts) * seconds;
    /* The claimant's time is finely mixed with others', so it may draw any power. */
    claim->tally.power_error += seconds * (1 - duty) * window->fit.highest_watts / 3;
    claim->tally.shared_seconds += seconds * (1 - duty);
    if (segment->class_index != ERGI_NO_CLASS) {
        claimed->class_seconds += seconds;
        claim->class_seconds[segment->class_index] += seconds;
    }
    claim->first_cell = walk->cell < claim->first_cell ? walk->cell : claim->first_cell;
    claim->end_cell = walk->cell >= claim->end_cell ? walk->cell + 1 : claim->end_cell;
}

static void add_segment(ergi_claim *claim, const ergi_segment *segment, double start, double end,
                        double duty) {
    const ergi_window *window = claim->window;
    for (ergi_walk walk = ergi_walk_from(window, start, end); ergi_walk_on(&walk);) {
        if (walk.cell < window->first_open_cell || walk.cell >= window->end_open_cell)
            continue;
        const ergi_cell *cell = &window->cells.items[walk.cell];
        claim->tally.warnings |= cell->start < end ? cell->warnings : 0;
        if (cell->source != ERGI_CELL_UNKNOWN)
            add_part(claim, segment, &walk, duty);
    }
}

/* Counts the readings from `start` to `end`, and notes the highest power among them. */
static void add_readings(ergi_tally *tally, const ergi_window *window, double start, double end) {
    if (window->first_open_cell >= window->end_open_cell)
        return;
    start = fmax(start, window->cells.items[window->first_open_cell].start);
    end = fmin(end, window->cells.items[window->end_open_cell - 1].end);
    ergi_tally_add_samples(tally, window->timeline, start, end);
    for (size_t k = ERGI_FIRST_FROM(&window->cells, start);
         k < window->cells.count && window->cells.items[k].end <= end; k++) {
        const ergi_cell *cell = &window->cells.items[k];
        /* A cell can be a little long, so samples give the better peak. */
        if (cell->start < start || cell->source != ERGI_CELL_COUNTED ||
            !isnan(cell->sampled_joules))
            continue;
        tally->sample_count++;
        tally->peak_watts = fmax(tally->peak_watts, ergi_cell_watts(cell));
    }
}

static void add_edge(ergi_claim *claim, const ergi_segment *after, double seconds) {
    const ergi_window *window = claim->window;
    size_t cell = ERGI_FIRST_FROM(&window->cells, after->start);
    if (cell >= window->first_open_cell && cell < window->end_open_cell)
        claim->tally.variance += ergi_timeline_edge_variance(
            window->timeline,
            ergi_window_watts(window, after) - ergi_window_watts(window, after - 1), seconds);
}

void ergi_claim_add(ergi_claim *claim, double start, double end, double duty) {
    const ergi_segments *segments = &claim->window->segments;
    for (size_t i = ERGI_FIRST_FROM(segments, start);
         i < segments->count && segments->items[i].start < end; i++) {
        const ergi_segment *segment = &segments->items[i];
        if (segment->end > start)
            add_segment(claim, segment, fmax(start, segment->start), fmin(end, segment->end), duty);
        if (claim->is_work && segment->start >= start && i > 0)
            add_edge(claim, segment, end - start);
        if (claim->is_work && segment->end == end && i + 1 < segments->count)
            add_edge(claim, segment + 1, end - start);
    }
    add_readings(&claim->tally, claim->window, start, end);
}

/* Takes the claim's share of the cell's residual, and returns that of the counter's total in it. */
static double take_residual(ergi_claim *claim, size_t k) {
    const ergi_window *window = claim->window;
    const ergi_row *row = &window->rows.items[k];
    const ergi_cell_fit *found = &window->cell_fits.items[k];
    const ergi_claimed_cell *claimed = &window->claimed.items[k];
    bool by_samples = follows_samples(claim, k);
    double share = claimed->covariance / (by_samples ? row->variance : found->variance);
    double error = by_samples ? found->timing_error : window->cells.items[k].own_error;
    ergi_tally *tally = &claim->tally;
    tally->joules += share * (by_samples ? row->residual : found->residual);
    tally->variance +=
        fmax(0, claimed->variance - share * claimed->covariance) + ergi_square(share * error);
    double others = -claimed->class_seconds;
    for (int c = 0; c < window->fit.class_count; c++) {
        others += found->class_seconds[c];
        /* An error in the class's power comes back, this much, through the residual. */
        claim->class_seconds[c] -= share * (by_samples ? row->seconds[c] : found->class_seconds[c]);
    }
    tally->shared_seconds += fmin(claimed->seconds, fmax(0, others));
    return by_samples ? 0 : share;
}

static void take_cell(ergi_tally *tally, const ergi_cell *cell, double seconds) {
    tally->seen_seconds += seconds;
    tally->throttled_seconds += cell->warnings & ERG_WARNING_THROTTLED ? seconds : 0;
    tally->sampled_seconds += cell->source == ERGI_CELL_SAMPLED ? seconds : 0;
    if (!isnan(cell->idle_watts)) {
        tally->idle_joules += cell->idle_watts * seconds;
        tally->idle_seconds += seconds;
    }
    if (cell->source == ERGI_CELL_COUNTED && !isnan(cell->sampled_joules)) {
        double part = seconds / ergi_cell_seconds(cell);
        tally->compared_counted_joules += part * cell->joules;
        tally->compared_sampled_joules += part * cell->sampled_joules;
    }
}

/* The edge before cell `k` counts as far as the shares on its sides differ. Where the counter's
 * cells begin or end, no neighbour makes up for it. */
static double edge_error(const ergi_cells *cells, size_t k, double share_before, double share) {
    bool is_counted = k < cells->count && cells->items[k].source == ERGI_CELL_COUNTED;
    if (k > 0 && cells->items[k - 1].source == ERGI_CELL_COUNTED)
        return ((is_counted ? share : 0) - share_before) * cells->items[k - 1].edge_error;
    return is_counted ? share * cells->items[k].start_error : 0;
}

ergi_tally ergi_claim_settle(ergi_claim *claim) {
    ergi_window *window = claim->window;
    ergi_tally *tally = &claim->tally;
    double previous_share = 0;
    for (size_t k = claim->first_cell; k <= claim->end_cell; k++) {
        double share = 0;
        if (window->claimed.items[k].seconds > 0) {
            share = take_residual(claim, k);
            take_cell(tally, &window->cells.items[k], window->claimed.items[k].seconds);
        }
        /* Where the open cells end, the claim goes on in other cells. */
        bool goes_on = (k == window->first_open_cell && k > 0) ||
                       (k == window->end_open_cell && k < window->cells.count);
        if (!goes_on)
            tally->variance += ergi_square(edge_error(&window->cells, k, previous_share, share));
        previous_share = share;
        window->claimed.items[k] = (ergi_claimed_cell){0};
    }
    double power_variance = ergi_matrix_quadratic(window->fit.covariance, claim->class_seconds,
                                                  (size_t)window->fit.class_count);
    tally->power_error = hypot(tally->power_error, sqrt(fmax(0, power_variance)));
    return *tally;
}
