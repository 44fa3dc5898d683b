#include "model/window.h"

#include "base/error.h"
#include "model/background.h"
#include "model/idle.h"
#include "model/matrix.h"
#include "model/statistics.h"

#include <stdlib.h>
#include <string.h>

/* Power wanders by this part of itself from cell to cell, whatever runs. */
static const double wander = 0.002;
/* Work shows in the cells until this little of it is left. */
static const double negligible = 1e-9;

/* A walk over the cells that a stretch of time shows in. */
typedef struct {
    const ergi_window *window;
    double start;
    double end;
    size_t next;
    double seen;
    /* The current cell, and how much of the stretch the sensor saw in it: */
    size_t cell;
    double seconds;
} cell_walk;

static cell_walk walk_from(const ergi_window *window, double start, double end) {
    cell_walk walk = {window, start, end, ERGI_FIRST_FROM(&window->cells, start), 0, 0, 0};
    if (walk.next < window->cells.count)
        walk.seen =
            ergi_response_seen(window->response, start, end, window->cells.items[walk.next].start);
    return walk;
}

static bool walk_on(cell_walk *walk) {
    const ergi_window *window = walk->window;
    if (walk->next == window->cells.count ||
        (window->cells.items[walk->next].start >= walk->end &&
         ergi_response_remainder(window->response, window->cells.items[walk->next].start -
                                                       walk->end + negligible) < negligible))
        return false;
    walk->cell = walk->next++;
    double seen = ergi_response_seen(window->response, walk->start, walk->end,
                                     window->cells.items[walk->cell].end);
    walk->seconds = fmax(0, seen - walk->seen);
    walk->seen = seen;
    return true;
}

/* The variance of the cell's wandering, per second of it. The floor keeps 0 W solvable. */
static double wander_variance(const ergi_cell *cell) {
    return ergi_square(wander * fmax(ergi_cell_watts(cell), 1)) * ergi_cell_seconds(cell);
}

/* The seconds that the current cell counts too many, were its tick `shift` later than thought. */
static double overcounted_seconds(const cell_walk *walk, double shift) {
    const erg_sensor_model *model = &walk->window->timeline->model;
    const ergi_cell *cell = &walk->window->cells.items[walk->cell];
    double from = cell->start + model->counter_blind_from_seconds + shift;
    double until = from + model->counter_blind_seconds;
    if (!cell->is_tick || until == from || until >= cell->end)
        return 0;
    return ergi_response_overcount(walk->window->response, walk->start, walk->end, from, until);
}

static double watts_of(const ergi_window *window, const ergi_segment *segment) {
    return segment->class_index == ERGI_NO_CLASS ? segment->watts
                                                 : window->fit.watts[segment->class_index];
}

static void fill_rows(ergi_window *window) {
    for (size_t k = 0; k < window->cells.count; k++) {
        const ergi_cell *cell = &window->cells.items[k];
        window->cell_fits.items[k] = (ergi_cell_fit){0};
        window->rows.items[k] = (ergi_row){
            .is_known = cell->source != ERGI_CELL_UNKNOWN,
            .joules = cell->joules,
            .fixed_variance = wander_variance(cell) * ergi_cell_seconds(cell),
        };
    }
    for (size_t i = 0; i < window->segments.count; i++) {
        const ergi_segment *segment = &window->segments.items[i];
        for (cell_walk walk = walk_from(window, segment->start, segment->end); walk_on(&walk);) {
            ergi_row *row = &window->rows.items[walk.cell];
            ergi_cell_fit *found = &window->cell_fits.items[walk.cell];
            double counted = walk.seconds + overcounted_seconds(&walk, 0);
            if (segment->class_index == ERGI_NO_CLASS) {
                found->has_background |= walk.seconds > 0.001;
                row->joules -= segment->watts * counted;
                row->fixed_variance += ergi_square(segment->deviation * walk.seconds);
            } else {
                found->class_seconds += walk.seconds;
                found->overcounted_seconds[segment->class_index] += counted - walk.seconds;
                row->seconds[segment->class_index] += counted;
                row->squares[segment->class_index] += ergi_square(walk.seconds);
            }
        }
    }
}

static void find_overcounts(ergi_window *window) {
    /* How well the reads place a tick. */
    const double phase_error = 0.0015;
    if (window->timeline->model.counter_blind_seconds == 0)
        return;
    for (size_t i = 0; i < window->segments.count; i++) {
        const ergi_segment *segment = &window->segments.items[i];
        double watts = watts_of(window, segment);
        for (cell_walk walk = walk_from(window, segment->start, segment->end); walk_on(&walk);) {
            ergi_cell_fit *found = &window->cell_fits.items[walk.cell];
            found->overcount += watts * overcounted_seconds(&walk, 0);
            found->overcount_error += watts *
                                      (overcounted_seconds(&walk, phase_error) -
                                       overcounted_seconds(&walk, -phase_error)) /
                                      2;
        }
    }
}

static void set_power_range(ergi_window *window) {
    double idle = NAN;
    double highest = 1;
    for (size_t k = 0; k < window->cells.count; k++) {
        idle = fmin(idle, window->cells.items[k].idle_watts);
        highest = fmax(highest, ergi_cell_watts(&window->cells.items[k]));
    }
    double limit = window->timeline->model.power_limit_watts;
    /* Without a limit, the work may not have shown its power yet: boards idle at a sixth of it. */
    window->fit.highest_watts = fmax(highest, isnan(limit) ? fmax(6 * idle, 1.5 * highest) : limit);
    window->fit.lowest_watts = isnan(idle) ? 0 : fmin(idle, window->fit.highest_watts / 2);
}

erg_status ergi_window_fit(ergi_window *window, const ergi_timeline *timeline,
                           const ergi_interval *intervals, size_t interval_count,
                           ergi_window_bounds bounds) {
    window->timeline = timeline;
    window->response = ergi_timeline_response(timeline);
    ERGI_TRY(
        ergi_cells_build(&window->cells, timeline, bounds.start, bounds.open_from, bounds.end));
    size_t count = window->cells.count;
    if (!ERGI_RESERVE(&window->rows, count + 1) || !ERGI_RESERVE(&window->cell_fits, count + 1) ||
        !ERGI_RESERVE(&window->claimed, count + 1))
        return ERGI_OUT_OF_MEMORY();
    /* The first cells still show what came before them, and samples reach past the last. */
    double start = (count ? window->cells.items[0].start : bounds.start) -
                   ergi_response_settling(window->response, negligible);
    double end = count ? fmax(window->cells.items[count - 1].end, timeline->newest) : bounds.end;
    ERGI_TRY(ergi_segments_build(&window->segments, intervals, interval_count, start, end));
    ergi_idle_track(&window->cells, &window->segments, timeline, bounds.last_idle_watts);
    ERGI_TRY(
        ergi_background_find(&window->segments, &window->cells, timeline, bounds.last_idle_watts));
    ERGI_TRY(ergi_segments_classify(&window->segments, &window->fit.class_count));
    fill_rows(window);
    set_power_range(window);
    ergi_regression_solve(&window->fit, window->rows.items, count);
    find_overcounts(window);

    window->first_open_cell = ERGI_FIRST_FROM(&window->cells, bounds.open_from + 2e-5);
    window->end_open_cell = count;
    memset(window->claimed.items, 0, (count + 1) * sizeof *window->claimed.items);
    window->first_claimed = count + 1;
    window->end_claimed = 0;
    return ERG_OK;
}

void ergi_window_free(ergi_window *window) {
    free(window->cells.items);
    free(window->segments.items);
    free(window->rows.items);
    free(window->cell_fits.items);
    free(window->claimed.items);
}

static void claim_segment(ergi_window *window, const ergi_segment *segment, double start,
                          double end, double duty) {
    int class_index = segment->class_index;
    bool has_class = class_index != ERGI_NO_CLASS;
    double watts = watts_of(window, segment);
    double deviation = has_class ? window->fit.deviation[class_index] : segment->deviation;
    for (cell_walk walk = walk_from(window, start, end); walk_on(&walk);) {
        if (walk.cell < window->first_open_cell || walk.cell >= window->end_open_cell)
            continue;
        const ergi_cell *cell = &window->cells.items[walk.cell];
        window->tally.warnings |= cell->start < end ? cell->warnings : 0;
        if (cell->source == ERGI_CELL_UNKNOWN)
            continue;
        double seconds = duty * walk.seconds;
        ergi_claimed_cell *claimed = &window->claimed.items[walk.cell];
        claimed->seconds += seconds;
        claimed->variance +=
            ergi_square(deviation) * walk.seconds * seconds + wander_variance(cell) * seconds;
        window->tally.joules += watts * seconds;
        window->tally.concurrent_seconds += segment->is_concurrent ? seconds : 0;
        /* The claimant's time is finely mixed with others', so it may draw any power. */
        window->tally.power_error += seconds * (1 - duty) * window->fit.highest_watts / 3;
        if (has_class) {
            claimed->class_seconds += seconds;
            window->claimed_class_seconds[class_index] += seconds;
        }
        window->first_claimed =
            walk.cell < window->first_claimed ? walk.cell : window->first_claimed;
        window->end_claimed =
            walk.cell >= window->end_claimed ? walk.cell + 1 : window->end_claimed;
    }
}

/* Counts the readings from `start` to `end`, and notes the highest power among them. */
static void claim_readings(ergi_window *window, double start, double end) {
    if (window->first_open_cell >= window->end_open_cell)
        return;
    start = fmax(start, window->cells.items[window->first_open_cell].start);
    end = fmin(end, window->cells.items[window->end_open_cell - 1].end);
    ergi_tally *tally = &window->tally;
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

void ergi_window_claim(ergi_window *window, double start, double end, double duty) {
    const ergi_segments *segments = &window->segments;
    for (size_t i = ERGI_FIRST_FROM(segments, start);
         i < segments->count && segments->items[i].start < end; i++) {
        const ergi_segment *segment = &segments->items[i];
        if (segment->end > start)
            claim_segment(window, segment, fmax(start, segment->start), fmin(end, segment->end),
                          duty);
    }
    claim_readings(window, start, end);
}

static void settle_cell(ergi_window *window, size_t k, double share, bool is_work) {
    const ergi_cell *cell = &window->cells.items[k];
    const ergi_row *row = &window->rows.items[k];
    const ergi_claimed_cell *claimed = &window->claimed.items[k];
    ergi_tally *tally = &window->tally;
    const ergi_cell_fit *found = &window->cell_fits.items[k];
    /* The counter's total is given out whole. What it overcounted goes to the background where
     * there is one, and so leaves isolated work with its true energy. */
    bool is_corrected = is_work && found->has_background;
    tally->joules += share * (row->residual + (is_corrected ? 0 : found->overcount));
    tally->variance += is_corrected ? ergi_square(share * found->overcount_error) : 0;
    tally->variance += claimed->variance * (1 - share) + ergi_square(share * cell->own_error);
    tally->seen_seconds += claimed->seconds;
    tally->sampled_seconds += cell->source == ERGI_CELL_SAMPLED ? claimed->seconds : 0;

    /* An error in a class's power comes back, this much, through the residual. */
    for (int c = 0; c < window->fit.class_count; c++)
        window->claimed_class_seconds[c] -=
            share * (row->seconds[c] - (is_corrected ? 0 : found->overcounted_seconds[c]));
    tally->shared_seconds +=
        fmin(claimed->seconds, fmax(0, found->class_seconds - claimed->class_seconds));
    if (!isnan(cell->idle_watts)) {
        tally->idle_joules += cell->idle_watts * claimed->seconds;
        tally->idle_seconds += claimed->seconds;
    }
    if (cell->source == ERGI_CELL_COUNTED && !isnan(cell->sampled_joules)) {
        double part = claimed->seconds / ergi_cell_seconds(cell);
        tally->compared_counted_joules += part * cell->joules;
        tally->compared_sampled_joules += part * cell->sampled_joules;
    }
}

ergi_tally ergi_window_settle(ergi_window *window, bool is_work) {
    double previous_share = 0;
    for (size_t k = window->first_claimed; k <= window->end_claimed; k++) {
        bool is_claimed = k < window->end_claimed;
        double share =
            is_claimed ? fmin(1, window->claimed.items[k].variance / window->rows.items[k].variance)
                       : 0;
        if (is_claimed)
            settle_cell(window, k, share, is_work);
        /* An edge counts as far as the shares on its sides differ. Where the open cells end, the
         * claim goes on in other cells. */
        bool goes_on = (k == window->first_open_cell && k > 0) ||
                       (k == window->end_open_cell && k < window->cells.count);
        if (k > 0 && !goes_on)
            window->tally.variance +=
                ergi_square((share - previous_share) * window->cells.items[k - 1].edge_error);
        previous_share = share;
        window->claimed.items[k] = (ergi_claimed_cell){0};
    }
    ergi_tally tally = window->tally;
    double power_variance = ergi_matrix_quadratic(
        window->fit.covariance, window->claimed_class_seconds, (size_t)window->fit.class_count);
    tally.power_error = hypot(tally.power_error, sqrt(fmax(0, power_variance)));

    window->tally = (ergi_tally){0};
    memset(window->claimed_class_seconds, 0, sizeof window->claimed_class_seconds);
    window->first_claimed = window->cells.count + 1;
    window->end_claimed = 0;
    return tally;
}
