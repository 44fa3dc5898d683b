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
    return claim->is_work && claim->window->cell_fits.items[cell].follows_samples;
}

/* A share of a segment, which draws one power. */
typedef struct {
    const ergi_term *term; /* NULL if that power is known */
    double share;
    double duty; /* the part of that share that is the claimant's */
    double watts;
    double deviation;
} portion;

static portion portion_of(const ergi_window *window, uint32_t index, double share, double duty) {
    const ergi_term *term = &window->terms.all.items[index];
    return (portion){term, share, duty, window->fit.solver.values[term->column] + term->offset,
                     window->fit.deviation[term->column]};
}

static void add_term(ergi_claim *claim, ergi_claimed_cell *claimed, const ergi_term *term,
                     double seconds) {
    const ergi_window *window = claim->window;
    claimed->column_seconds += seconds;
    claim->seconds[term->column] += seconds;
    claim->tally.unbent_joules += (window->fit.unbent_watts[term->column] + term->offset) * seconds;
    if (!window->terms.columns[term->column].is_pool)
        return;
    /* Its power may be far from its pool's. In one segment alone, that is just a deviation. */
    claimed->pooled_seconds += seconds;
    if (term->segment_count > 1)
        claimed->pooled_error +=
            seconds * fmax(fmax(window->fit.solver.priors[term->column].deviation,
                                window->fit.solver.tails[term->column]),
                           term->expected.deviation);
}

static void add_to_cell(ergi_claim *claim, const ergi_segment *segment, const portion *part,
                        size_t k) {
    ergi_window *window = claim->window;
    ergi_claimed_cell *claimed = &window->claimed.items[k];
    const ergi_exposure *shown =
        &window->exposures.items[segment->first_exposure + k - segment->first_cell];
    double seconds = part->duty * part->share * shown->seconds;
    double spread = ergi_square(part->deviation) * part->share * seconds;
    bool by_samples = follows_samples(claim, k);
    claimed->seconds += seconds;
    claimed->joules += part->watts * seconds;
    claimed->edge_variance += segment->edge_variance * seconds / (segment->end - segment->start);
    claimed->variance += spread * shown->seconds;
    claimed->covariance += spread * (by_samples ? shown->row_seconds : shown->seconds);
    if (!part->term || part->term->expected.kind != ERGI_TERM_EXTRA)
        claimed->own_seconds += seconds;
    if (part->term)
        add_term(claim, claimed, part->term, seconds);
    ergi_tally *tally = &claim->tally;
    tally->concurrent_seconds += segment->is_concurrent ? seconds : 0;
    if (by_samples)
        tally->variance +=
            unevenness * ergi_square(part->watts - window->fit.lowest_watts) * seconds;
    /* The claimant's time is finely mixed with others', so it may draw any power. */
    tally->pooled_error += seconds * (1 - part->duty) * window->fit.highest_watts / 3;
    tally->shared_seconds += seconds * (1 - part->duty);
}

static void add_portion(ergi_claim *claim, const ergi_segment *segment, portion part) {
    const ergi_window *window = claim->window;
    size_t k = segment->first_cell;
    for (k = k < window->first_open_cell ? window->first_open_cell : k;
         k < segment->end_cell && k < window->end_open_cell; k++) {
        const ergi_cell *cell = &window->cells.items[k];
        claim->tally.warnings |= cell->start < segment->end ? cell->warnings : 0;
        if (cell->source == ERGI_CELL_UNKNOWN)
            continue;
        add_to_cell(claim, segment, &part, k);
        claim->first_cell = k < claim->first_cell ? k : claim->first_cell;
        claim->end_cell = k >= claim->end_cell ? k + 1 : claim->end_cell;
    }
}

void ergi_claim_add_rest(ergi_claim *claim, const ergi_segment *segment, double duty) {
    portion known = {NULL, segment->rest, duty, segment->watts, segment->deviation};
    if (segment->rest > 0)
        add_portion(claim, segment,
                    segment->is_known
                        ? known
                        : portion_of(claim->window, segment->term, segment->rest, duty));
}

void ergi_claim_add_part(ergi_claim *claim, const ergi_segment *segment, const ergi_part *part) {
    add_portion(
        claim, segment,
        portion_of(claim->window, part->term, part->seconds * segment->share_per_second, 1));
}

static void add_readings(ergi_tally *tally, const ergi_window *window, double start, double end) {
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

void ergi_claim_readings(ergi_tally *tally, const ergi_window *window, double start, double end) {
    if (window->first_open_cell >= window->end_open_cell)
        return;
    start = fmax(start, window->cells.items[window->first_open_cell].start);
    end = fmin(end, window->cells.items[window->end_open_cell - 1].end);
    const ergi_periods *replays = window->replays;
    double tail =
        fmax(ergi_timeline_settling(window->timeline),
             ergi_response_settling(ergi_timeline_sample_response(window->timeline), 0.01));
    for (size_t i = ERGI_FIRST_FROM(replays, start - tail);
         i < replays->count && replays->items[i].start < end; i++) {
        add_readings(tally, window, start, replays->items[i].start);
        start = replays->items[i].end + tail;
    }
    add_readings(tally, window, start, end);
}

void ergi_claim_add_span(ergi_claim *claim, double start, double end, double duty) {
    const ergi_segments *segments = &claim->window->segments;
    for (size_t i = ERGI_FIRST_FROM(segments, start);
         i < segments->count && segments->items[i].start < end; i++) {
        const ergi_segment *segment = &segments->items[i];
        if (segment->end > start && !(claim->is_work && segment->is_replay))
            ergi_claim_add_rest(claim, segment, duty);
    }
    ergi_claim_readings(&claim->tally, claim->window, start, end);
}

/* Work that is steady elsewhere may begin late in its first cell, which only samples would show.
 * The fit then blames the rest of the cell, but that cannot have drawn less than nothing. */
static double excess_joules(const ergi_cell *cell, double claimed_joules) {
    double error = hypot(cell->own_error, hypot(cell->start_error, cell->edge_error));
    double excess = claimed_joules - cell->joules;
    return excess > 3 * error + 0.05 * cell->joules ? excess : 0;
}

/* Takes the claim's share of the cell's residual, and returns that of the counter's total in it. */
static double take_residual(ergi_claim *claim, size_t k) {
    const ergi_window *window = claim->window;
    const ergi_cell *cell = &window->cells.items[k];
    const ergi_row *row = &window->rows.items[k];
    const ergi_cell_fit *found = &window->cell_fits.items[k];
    const ergi_claimed_cell *claimed = &window->claimed.items[k];
    bool by_samples = follows_samples(claim, k);
    double wander = ergi_cell_wander(cell) * claimed->own_seconds;
    double covariance = claimed->covariance + wander;
    double share = covariance / (by_samples ? row->variance : found->variance);
    double error = by_samples ? 0 : cell->own_error;
    double joules = claimed->joules + share * (by_samples ? row->residual : found->residual);
    ergi_tally *tally = &claim->tally;
    if (!ergi_timeline_has_quick_samples(window->timeline)) {
        double excess = excess_joules(cell, joules);
        joules -= excess;
        tally->variance += ergi_square(excess / 4);
    }
    tally->joules += joules;
    tally->read_watts += cell->read_rate * fmax(joules, 0);
    if (joules > 0 && cell->joules > 0)
        ergi_aliasing_sum_add(&claim->aliasing, &found->aliasing, fmin(joules / cell->joules, 1));
    tally->heating_joules += joules - found->warmth * claimed->own_seconds;
    tally->variance +=
        fmax(0, claimed->variance + wander - share * covariance) + ergi_square(share * error);
    tally->variance += claim->is_work ? fmin(share * share, 1) * claimed->edge_variance : 0;
    if (by_samples && !found->has_background && window->surplus.fitted_joules > 0)
        claim->surplus_share += claimed->joules / window->surplus.fitted_joules;
    double others = -claimed->column_seconds;
    double pooled = 0;
    for (size_t c = 0; c < window->terms.column_count; c++) {
        others += found->seconds[c];
        pooled += window->terms.columns[c].is_pool ? found->seconds[c] : 0;
        /* An error in the column's power comes back, this much, through the residual. */
        claim->seconds[c] -= share * (by_samples ? row->seconds[c] : found->seconds[c]);
    }
    /* What a pool's terms differ by cancels among them. */
    if (claimed->pooled_seconds > 0)
        tally->pooled_error += claimed->pooled_error * fmax(0, 1 - share) *
                               fmax(0, 1 - claimed->pooled_seconds / pooled);
    tally->shared_seconds += fmin(claimed->seconds, fmax(0, others));
    return by_samples ? 0 : share;
}

static void take_others(ergi_tally *tally, const ergi_cell *cell, double seconds) {
    const ergi_others *others = &cell->others;
    /* They may have had their turns in the rest of the cell. */
    double elsewhere = fmax(0, 1 - seconds / ergi_cell_seconds(cell));
    tally->others_idle_joules += others->idle_watts * seconds;
    tally->others_work_joules += others->work_watts * seconds;
    tally->others_bias +=
        (others->bias_watts + elsewhere * others->work_watts / ERGI_Z95) * seconds;
    tally->others_variance += others->variance_per_second * seconds;
}

static void take_cell(ergi_tally *tally, const ergi_cell *cell, double seconds) {
    take_others(tally, cell, seconds);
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
            take_cell(tally, &window->cells.items[k], window->claimed.items[k].own_seconds);
        }
        /* Where the open cells end, the claim goes on in other cells. */
        bool goes_on = (k == window->first_open_cell && k > 0) ||
                       (k == window->end_open_cell && k < window->cells.count);
        if (!goes_on)
            tally->variance += ergi_square(edge_error(&window->cells, k, previous_share, share));
        previous_share = share;
        window->claimed.items[k] = (ergi_claimed_cell){0};
    }
    ergi_aliasing_error aliasing = ergi_aliasing_sum_error(&claim->aliasing);
    tally->variance += aliasing.variance;
    tally->aliasing_error = aliasing.bias;
    const ergi_surplus *surplus = &window->surplus;
    tally->joules += claim->surplus_share * surplus->joules;
    tally->variance +=
        ergi_square(claim->surplus_share) * fmax(surplus->variance, ergi_square(surplus->joules));
    size_t order = window->terms.column_count;
    for (size_t c = 0; c < order; c++)
        claim->seconds[c] -= claim->surplus_share * surplus->seconds[c];
    for (size_t c = 0; c < order; c++)
        tally->power_errors[window->error_sources[c]] =
            (float)ergi_dot(&window->error_factor[c * order], claim->seconds, order);
    tally->noise_variance =
        fmax(0, ergi_matrix_quadratic(window->fit.noise_covariance, claim->seconds, order));
    tally->noise_error = sqrt(tally->noise_variance);
    return *tally;
}
