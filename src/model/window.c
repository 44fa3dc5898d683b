#include "model/window.h"

#include "base/error.h"
#include "model/background.h"
#include "model/heat.h"
#include "model/idle.h"
#include "model/statistics.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

/* Work shows in the cells until this little of it is left. */
static const double negligible = 1e-9;

enum { FEWEST_ROW_SAMPLES = 2, MOST_ROW_SAMPLES = 32 };

double ergi_cell_wander(const ergi_cell *cell) {
    const double part_of_power = 0.002;
    /* The floor keeps 0 W solvable. */
    return ergi_square(part_of_power * fmax(ergi_cell_watts(cell), 1)) * ergi_cell_seconds(cell);
}

/* In the first milliseconds of work a sample climbs so fast that its jitter outweighs it. */
static bool is_on_first_rise(const ergi_segments *segments, double time) {
    size_t i = ERGI_FIRST_FROM(segments, time + 0.001);
    return i > 0 && i < segments->count && !segments->items[i].is_known &&
           segments->items[i - 1].is_known && time < segments->items[i].start + 0.005;
}

/* Reads place the ticks to about 2 ms, and so a change in power may count in the wrong cell. */
static double misplaced_joules(const ergi_cells *cells, size_t k) {
    const double phase_error = 0.002;
    double step = 0;
    for (size_t other = k ? k - 1 : 0; other <= k + 1 && other < cells->count; other++)
        if (cells->items[other].source != ERGI_CELL_UNKNOWN)
            step = fmax(step, fabs(ergi_cell_watts(&cells->items[other]) -
                                   ergi_cell_watts(&cells->items[k])));
    return hypot(phase_error * step, cells->items[k].own_error);
}

/* Gives cell `k` the rows of its samples, if it has enough that are punctual. */
static erg_status take_samples(ergi_window *window, size_t k) {
    const ergi_cell *cell = &window->cells.items[k];
    const ergi_series *samples = &window->timeline->samples;
    size_t first = ERGI_FIRST_FROM(samples, cell->start);
    size_t end = ERGI_FIRST_FROM(samples, cell->end);
    /* Samples that the counter contradicts would hide the fault. */
    if (cell->source == ERGI_CELL_UNKNOWN || end - first > MOST_ROW_SAMPLES ||
        !ergi_timeline_has_quick_samples(window->timeline) ||
        fabs(cell->sampled_joules - cell->joules) > 0.1 * cell->joules + 8 * cell->own_error)
        return ERG_OK;
    if (!ERGI_RESERVE(&window->rows, window->rows.count + end - first))
        return ERGI_OUT_OF_MEMORY();
    double seconds = ergi_cell_seconds(cell);
    ergi_row *contrasts = &window->rows.items[window->rows.count];
    ergi_summary joules = {0};
    for (const ergi_point *sample = samples->items + first; sample < samples->items + end;
         sample++) {
        if (!sample->is_punctual || is_on_first_rise(&window->segments, sample->time))
            continue;
        /* No sample is better than a watt, or than the percent by which power wanders. */
        contrasts[joules.count] =
            (ergi_row){.kind = ERGI_ROW_CONTRAST,
                       .time = sample->time,
                       .joules = sample->value * seconds,
                       .fixed_variance = ergi_square((1 + 0.01 * sample->value) * seconds)};
        ergi_summary_add(&joules, sample->value * seconds);
    }
    if (joules.count < FEWEST_ROW_SAMPLES)
        return ERG_OK;
    for (size_t i = 0; i < joules.count; i++)
        contrasts[i].joules -= joules.mean;
    window->cell_fits.items[k].first_contrast = window->rows.count;
    window->cell_fits.items[k].sample_count = joules.count;
    window->rows.count += joules.count;
    /* Knowing the instants to 0.6 ms of the 6 by which they scatter leaves a tenth of the error. */
    window->rows.items[k] = (ergi_row){
        .kind = ERGI_ROW_MEAN,
        .joules = joules.mean,
        .fixed_variance = ergi_cell_wander(cell) * seconds + ergi_square(cell->own_error / 10),
    };
    return ERG_OK;
}

static erg_status start_rows(ergi_window *window) {
    window->rows.count = window->cells.count;
    for (size_t k = 0; k < window->cells.count; k++) {
        const ergi_cell *cell = &window->cells.items[k];
        double wander = ergi_cell_wander(cell) * ergi_cell_seconds(cell);
        window->cell_fits.items[k] = (ergi_cell_fit){.residual = cell->joules, .variance = wander};
        window->rows.items[k] = (ergi_row){
            .kind = cell->source == ERGI_CELL_UNKNOWN ? ERGI_ROW_UNUSED : ERGI_ROW_CELL,
            .joules = cell->joules,
            .time_error = cell->time_error,
            .fixed_variance = wander + ergi_square(misplaced_joules(&window->cells, k)),
        };
        ERGI_TRY(take_samples(window, k));
    }
    return ERG_OK;
}

/* A segment as the regression sees it. */
typedef struct {
    uint32_t columns; /* a bit for each that has a share; the others' are not set */
    ergi_vector shares;
    ergi_vector squares;
    double known_watts;
    double known_variance;
} mixture;

static void mix_in(mixture *mix, const ergi_term *term, double share) {
    if (!(mix->columns >> term->column & 1))
        mix->shares[term->column] = mix->squares[term->column] = 0;
    mix->columns |= UINT32_C(1) << term->column;
    mix->shares[term->column] += share;
    mix->squares[term->column] += share * share;
    mix->known_watts += share * term->offset;
}

static void find_mixture(mixture *mix, const ergi_terms *terms, const ergi_segment *segment) {
    mix->columns = 0;
    mix->known_watts = mix->known_variance = 0;
    if (segment->is_known) {
        mix->known_watts = segment->rest * segment->watts;
        mix->known_variance = ergi_square(segment->rest * segment->deviation);
    } else if (segment->rest > 0) {
        mix_in(mix, &terms->all.items[segment->term], segment->rest);
    }
    for (size_t p = segment->first_part; p < segment->first_part + segment->part_count; p++)
        mix_in(mix, &terms->all.items[terms->parts[p].term],
               terms->parts[p].seconds * segment->share_per_second);
}

/* A segment's seconds in a row, and how they depend on the sensor's timing. */
enum { SECONDS = ERGI_TIMINGS, CURVATURE, ENTRY_SIZE };
typedef double row_entry[ENTRY_SIZE];

/* Were all of the cell's `seconds` like the sample at `time`. */
static void enter_sample(row_entry entry, ergi_response response, const ergi_segment *segment,
                         double time, double seconds) {
    const double step = 1e-4;
    /* A response has a kink at each edge, so its curvature shows only over a distance. */
    const double reach = 0.0013;
    double start = segment->start;
    double end = segment->end;
    memset(entry, 0, sizeof(row_entry));
    double shown = ergi_response_shown(response, start, end, time);
    entry[SECONDS] = shown * seconds;
    /* Far from the edges, timing does not matter. */
    if (time < start - reach ||
        (time > end && shown < 1e-3 * ergi_response_shown(response, start, end, end)))
        return;
    ergi_response slower = {response.lag + step, response.window};
    entry[ERGI_DELAY] =
        (ergi_response_shown(response, start, end, time - step) - shown) * seconds / step;
    entry[ERGI_LAG] = (ergi_response_shown(slower, start, end, time) - shown) * seconds / step;
    entry[CURVATURE] = (ergi_response_shown(response, start, end, time + reach) - 2 * shown +
                        ergi_response_shown(response, start, end, time - reach)) *
                       seconds / (reach * reach);
}

/* `repeats` is the number of rows in which the segment's one deviation shows. */
static void add_entry(ergi_row *row, const mixture *mix, const row_entry entry, double repeats) {
    double square = repeats * ergi_square(entry[SECONDS]);
    row->joules -= mix->known_watts * entry[SECONDS];
    row->fixed_variance += mix->known_variance * square;
    for (int t = 0; t < ERGI_TIMINGS; t++)
        row->known_slopes[t] += mix->known_watts * entry[t];
    for (uint32_t left = mix->columns; left; left &= left - 1) {
        int c = __builtin_ctz(left);
        row->seconds[c] += mix->shares[c] * entry[SECONDS];
        row->squares[c] += mix->squares[c] * square;
        row->curvatures[c] += mix->shares[c] * entry[CURVATURE];
        for (int t = 0; t < ERGI_TIMINGS; t++)
            row->slopes[t][c] += mix->shares[c] * entry[t];
    }
}

/* Adds a segment to the contrasts of cell `k`, and gives its entry in their mean. */
static void add_to_contrasts(ergi_window *window, size_t k, const ergi_segment *segment,
                             const mixture *mix, row_entry mean) {
    const ergi_cell_fit *found = &window->cell_fits.items[k];
    ergi_row *contrasts = &window->rows.items[found->first_contrast];
    ergi_response response = ergi_timeline_sample_response(window->timeline);
    double count = (double)found->sample_count;
    row_entry entries[MOST_ROW_SAMPLES];
    for (size_t i = 0; i < found->sample_count; i++) {
        enter_sample(entries[i], response, segment, contrasts[i].time,
                     ergi_cell_seconds(&window->cells.items[k]));
        for (int e = 0; e < ENTRY_SIZE; e++)
            mean[e] += entries[i][e] / count;
    }
    for (size_t i = 0;
         i < found->sample_count && mean[SECONDS] > 1e-6 * (segment->end - segment->start); i++) {
        for (int e = 0; e < ENTRY_SIZE; e++)
            entries[i][e] -= mean[e];
        add_entry(&contrasts[i], mix, entries[i], count);
    }
}

/* Adds a segment, of which `seconds` show in cell `k`, to that cell's equations. */
static ergi_exposure expose(ergi_window *window, size_t k, const ergi_segment *segment,
                            const mixture *mix, double seconds) {
    const ergi_cell *cell = &window->cells.items[k];
    ergi_cell_fit *found = &window->cell_fits.items[k];
    row_entry entry = {0};
    if (found->sample_count > 0) {
        add_to_contrasts(window, k, segment, mix, entry);
    } else {
        entry[SECONDS] = seconds;
        entry[ERGI_DELAY] =
            ergi_response_shown(window->response, segment->start, segment->end, cell->start) -
            ergi_response_shown(window->response, segment->start, segment->end, cell->end);
    }
    add_entry(&window->rows.items[k], mix, entry, 1);
    found->has_background |= segment->is_known && segment->rest * seconds > 0.0003;
    found->residual -= mix->known_watts * seconds;
    found->variance += mix->known_variance * seconds * seconds;
    for (uint32_t left = mix->columns; left; left &= left - 1) {
        int c = __builtin_ctz(left);
        found->seconds[c] += mix->shares[c] * seconds;
        found->squares[c] += mix->squares[c] * seconds * seconds;
        found->products[c] += mix->squares[c] * seconds * entry[SECONDS];
    }
    return (ergi_exposure){seconds, entry[SECONDS]};
}

/* Samples matter where several powers meet, and their contrasts where several columns do. */
static void choose_rows(ergi_window *window) {
    for (size_t k = 0; k < window->cells.count; k++) {
        ergi_cell_fit *found = &window->cell_fits.items[k];
        double longest = 0;
        double all = 0;
        double mixed = 0;
        for (size_t c = 0; c < window->terms.column_count; c++) {
            longest = fmax(longest, found->seconds[c]);
            all += found->seconds[c];
            mixed += window->terms.columns[c].is_mixed ? found->seconds[c] : 0;
        }
        bool is_shared = all - longest > 0.01 * ergi_cell_seconds(&window->cells.items[k]);
        /* A program's step meets such an edge at the same point each time, so misses add up. */
        bool is_biased = is_shared && mixed > 0.01 * all;
        if (is_biased)
            window->rows.items[k].kind = ERGI_ROW_UNUSED;
        found->follows_samples =
            found->sample_count > 0 && !is_biased && (found->has_background || is_shared);
        for (size_t i = 0; i < found->sample_count && (!is_shared || is_biased); i++)
            window->rows.items[found->first_contrast + i].kind = ERGI_ROW_UNUSED;
    }
}

static erg_status add_segment(ergi_window *window, ergi_segment *segment) {
    const ergi_cell *cells = window->cells.items;
    ergi_response response = window->response;
    mixture mix;
    find_mixture(&mix, &window->terms, segment);
    size_t k = segment->first_cell = ERGI_FIRST_FROM(&window->cells, segment->start);
    segment->first_exposure = window->exposures.count;
    double last_shown = segment->end + ergi_response_settling(response, negligible);
    for (; k < window->cells.count && cells[k].start < last_shown; k++) {
        double seconds = ergi_response_seen(response, segment->start, segment->end, cells[k].end) -
                         ergi_response_seen(response, segment->start, segment->end, cells[k].start);
        if (!ERGI_PUSH(&window->exposures, expose(window, k, segment, &mix, fmax(0, seconds))))
            return ERGI_OUT_OF_MEMORY();
    }
    segment->end_cell = k;
    return ERG_OK;
}

static bool is_short_gap(const ergi_window *window, size_t i) {
    const ergi_segment *gap = &window->segments.items[i];
    return i > 0 && i + 1 < window->segments.count && !gap->is_work && !gap->is_known &&
           gap[-1].is_work && gap[1].is_work &&
           gap->end - gap->start < ergi_timeline_resolution(window->timeline);
}

/* Where work repeats with the tick, only the cells at the two ends of the series hold another mix
 * of it and its gaps. But the first may run on clocks that are still rising, and the same work may
 * go on unmarked beyond either end, where it looks like a steady background. */
static void distrust_series_ends(ergi_window *window) {
    double deviation = (window->fit.highest_watts - window->fit.lowest_watts) / 2;
    for (size_t i = 1; i + 1 < window->segments.count; i++) {
        const ergi_segment *span = &window->segments.items[i];
        bool is_end = (is_short_gap(window, i + 1) && !is_short_gap(window, i - 1)) ||
                      (is_short_gap(window, i - 1) && !is_short_gap(window, i + 1));
        if (!is_end || span->rest == 0 || window->terms.all.items[span->term].segment_count < 3)
            continue;
        const ergi_exposure *shown = &window->exposures.items[span->first_exposure];
        for (size_t k = span->first_cell; k < span->end_cell; k++, shown++)
            window->rows.items[k].fixed_variance += ergi_square(deviation * shown->row_seconds);
    }
}

static void find_residuals(ergi_window *window) {
    const ergi_regression *fit = &window->fit;
    double warmth = NAN;
    for (size_t k = 0; k < window->cells.count; k++) {
        const ergi_cell *cell = &window->cells.items[k];
        ergi_cell_fit *found = &window->cell_fits.items[k];
        for (size_t c = 0; c < fit->solver.order; c++) {
            found->residual -= fit->solver.values[c] * found->seconds[c];
            found->variance += ergi_square(fit->deviation[c]) * found->squares[c];
        }
        double after = ergi_warmth_after(warmth, cell);
        found->warmth = isnan(warmth) ? after : (warmth + after) / 2;
        warmth = after;
    }
}

/* The column whose unknown power leaves most energy in doubt. */
static size_t least_known_column(const ergi_window *window) {
    size_t order = window->terms.column_count, found = 0;
    double most = 0;
    for (size_t c = 0; c < order; c++) {
        double seconds = 0;
        for (size_t k = window->first_open_cell; k < window->end_open_cell; k++)
            seconds += window->cell_fits.items[k].seconds[c];
        double variance = window->fit.covariance[c * order + c] * seconds * seconds;
        found = variance > most ? c : found;
        most = fmax(most, variance);
    }
    return found;
}

/* The imaginary part is how far it moves if the power of the column `least_known` is a standard
 * deviation off: work that cannot be told from its gaps may still differ from them. */
static double _Complex segment_watts(const ergi_window *window, const ergi_segment *segment,
                                     size_t least_known) {
    const double *covariances = &window->fit.covariance[least_known * window->terms.column_count];
    mixture mix;
    find_mixture(&mix, &window->terms, segment);
    double watts = mix.known_watts, covariance = 0;
    for (uint32_t left = mix.columns; left; left &= left - 1) {
        int c = __builtin_ctz(left);
        watts += mix.shares[c] * window->fit.solver.values[c];
        covariance += mix.shares[c] * covariances[c];
    }
    return watts + (covariance == 0 ? 0 : covariance / sqrt(covariances[least_known])) * I;
}

static void find_edge_errors(ergi_window *window) {
    const erg_sensor_model *model = &window->timeline->model;
    ergi_segment *segments = window->segments.items;
    size_t least_known = least_known_column(window);
    double _Complex before = NAN;
    for (size_t i = 0; i < window->segments.count; i++) {
        /* Only the segments that show in open cells, and their neighbours. */
        if (i + 1 < window->segments.count && segments[i + 1].end_cell <= window->first_open_cell)
            continue;
        if (i > 0 && segments[i - 1].first_cell >= window->end_open_cell)
            break;
        double _Complex after = segment_watts(window, &segments[i], least_known);
        double _Complex step = after - before;
        before = after;
        if (isnan(creal(step)))
            continue;
        for (size_t side = i - 1; side <= i; side++)
            segments[side].edge_variance += ergi_timeline_edge_variance(
                window->timeline, creal(step), segments[side].end - segments[side].start);
        if (model->has_history && segments[i].first_cell < window->cells.count)
            ergi_aliasing_add_edge(&window->cell_fits.items[segments[i].first_cell].aliasing, model,
                                   segments[i].start, step);
    }
}

/* The samples tell how work divides a cell, and the counter how much there was. In one cell they
 * differ by the counter's coarseness, which cancels over many. Background, where there is any,
 * takes that difference. */
static void find_surplus(ergi_window *window) {
    ergi_surplus *surplus = &window->surplus;
    *surplus = (ergi_surplus){0};
    bool was_included = false;
    for (size_t k = window->first_open_cell; k < window->end_open_cell; k++) {
        const ergi_cell *cell = &window->cells.items[k];
        const ergi_row *row = &window->rows.items[k];
        const ergi_cell_fit *found = &window->cell_fits.items[k];
        bool is_included = found->follows_samples && !found->has_background;
        if (k > 0 && is_included != was_included)
            surplus->variance += ergi_square(cell[-1].edge_error);
        was_included = is_included;
        if (!is_included)
            continue;
        double share = ergi_cell_wander(cell) * ergi_cell_seconds(cell) / row->variance;
        for (size_t c = 0; c < window->fit.solver.order; c++)
            share += ergi_square(window->fit.deviation[c]) * found->products[c] / row->variance;
        for (size_t c = 0; c < window->fit.solver.order; c++)
            surplus->seconds[c] += found->seconds[c] - share * row->seconds[c];
        surplus->joules += found->residual - share * row->residual;
        surplus->variance += ergi_square(cell->own_error);
        surplus->fitted_joules += cell->joules - found->residual;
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

static erg_status cut_work(ergi_window *window, const ergi_work_ops *ops, void *work,
                           ergi_window_bounds bounds) {
    const ergi_timeline *timeline = window->timeline;
    ergi_cells *cells = &window->cells;
    /* The first cells still show what came before them, and samples reach past the last. */
    double start = (cells->count ? cells->items[0].start : bounds.start) -
                   ergi_response_settling(window->response, negligible);
    double end =
        cells->count ? fmax(cells->items[cells->count - 1].end, timeline->newest) : bounds.end;
    window->terms.all.count = 0;
    ERGI_TRY(ops->cut(work, window, start, end));
    ERGI_TRY(ergi_segments_mark_replays(&window->segments, window->replays));
    ergi_idle_track(cells, &window->segments, timeline, bounds.last_idle_watts);
    set_power_range(window);
    if (ops->expect)
        ops->expect(work, window);
    ERGI_TRY(ergi_background_find(&window->segments, cells, timeline, bounds.last_idle_watts));
    return ergi_terms_assign(&window->terms, &window->segments,
                             ergi_timeline_has_quick_samples(timeline));
}

erg_status ergi_window_fit(ergi_window *window, const ergi_work_ops *ops, void *work,
                           ergi_window_bounds bounds) {
    window->response = ergi_timeline_response(window->timeline);
    ERGI_TRY(ergi_cells_build(&window->cells, window->timeline, bounds.start, bounds.open_from,
                              bounds.end));
    size_t count = window->cells.count;
    if (!ERGI_RESERVE(&window->rows, count + 1) || !ERGI_RESERVE(&window->cell_fits, count + 1) ||
        !ERGI_RESERVE(&window->claimed, count + 1))
        return ERGI_OUT_OF_MEMORY();
    memset(window->claimed.items, 0, (count + 1) * sizeof *window->claimed.items);
    size_t last_open = ERGI_FIRST_FROM(&window->cells, bounds.open_until);
    window->first_open_cell = ERGI_FIRST_FROM(&window->cells, bounds.open_from + 2e-5);
    window->end_open_cell = last_open < count ? last_open + 1 : count;

    ERGI_TRY(cut_work(window, ops, work, bounds));
    ERGI_TRY(start_rows(window));
    window->exposures.count = 0;
    for (size_t i = 0; i < window->segments.count; i++)
        ERGI_TRY(add_segment(window, &window->segments.items[i]));
    choose_rows(window);
    if (!ergi_timeline_has_quick_samples(window->timeline))
        distrust_series_ends(window);
    ergi_regression_solve(&window->fit, &window->terms, window->rows.items, window->rows.count);
    find_residuals(window);
    find_edge_errors(window);
    find_surplus(window);
    return ERG_OK;
}

void ergi_window_free(ergi_window *window) {
    free(window->cells.items);
    free(window->segments.items);
    free(window->terms.all.items);
    free(window->exposures.items);
    free(window->rows.items);
    free(window->cell_fits.items);
    free(window->claimed.items);
}
