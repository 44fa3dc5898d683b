#include "model/window.h"

#include "base/error.h"
#include "model/background.h"
#include "model/idle.h"
#include "model/statistics.h"

#include <stdlib.h>
#include <string.h>

/* Work shows in the cells until this little of it is left. */
static const double negligible = 1e-9;

enum { FEWEST_ROW_SAMPLES = 2, MOST_ROW_SAMPLES = 32 };

ergi_walk ergi_walk_from(const ergi_window *window, double start, double end) {
    ergi_walk walk = {window, start, end, ERGI_FIRST_FROM(&window->cells, start), 0, 0, 0};
    if (walk.next < window->cells.count)
        walk.seen =
            ergi_response_seen(window->response, start, end, window->cells.items[walk.next].start);
    return walk;
}

bool ergi_walk_on(ergi_walk *walk) {
    const ergi_window *window = walk->window;
    if (walk->next == window->cells.count)
        return false;
    const ergi_cell *cell = &window->cells.items[walk->next];
    if (ergi_response_remainder(window->response, cell->start - walk->end + negligible) <
        negligible)
        return false;
    double seen = ergi_response_seen(window->response, walk->start, walk->end, cell->end);
    walk->cell = walk->next++;
    walk->seconds = fmax(0, seen - walk->seen);
    walk->seen = seen;
    return true;
}

double ergi_walk_row_seconds(const ergi_walk *walk, double shift) {
    const ergi_timeline *timeline = walk->window->timeline;
    const ergi_cell_fit *found = &walk->window->cell_fits.items[walk->cell];
    if (!found->summed_samples)
        return walk->seconds;
    double shown = 0;
    const ergi_point *sample = &timeline->samples.items[found->first_sample];
    for (uint32_t summed = found->summed_samples; summed; summed >>= 1, sample++)
        if (summed & 1)
            shown += ergi_response_shown(ergi_timeline_sample_response(timeline), walk->start,
                                         walk->end, sample->time + shift);
    return shown * found->sample_weight;
}

double ergi_cell_wander(const ergi_cell *cell) {
    const double part_of_power = 0.002;
    /* The floor keeps 0 W solvable. */
    return ergi_square(part_of_power * fmax(ergi_cell_watts(cell), 1)) * ergi_cell_seconds(cell);
}

double ergi_window_watts(const ergi_window *window, const ergi_segment *segment) {
    return segment->class_index == ERGI_NO_CLASS ? segment->watts
                                                 : window->fit.watts[segment->class_index];
}

double ergi_window_deviation(const ergi_window *window, const ergi_segment *segment) {
    return segment->class_index == ERGI_NO_CLASS ? segment->deviation
                                                 : window->fit.deviation[segment->class_index];
}

/* In the first milliseconds of work a sample climbs so fast that its jitter outweighs it. */
static bool is_on_first_rise(const ergi_segments *segments, double time) {
    size_t i = ERGI_FIRST_FROM(segments, time + 0.001);
    return i > 0 && i < segments->count && segments->items[i].class_index != ERGI_NO_CLASS &&
           segments->items[i - 1].class_index == ERGI_NO_CLASS &&
           time < segments->items[i].start + 0.005;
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

static void start_row(ergi_window *window, size_t k) {
    const ergi_cell *cell = &window->cells.items[k];
    const ergi_series *samples = &window->timeline->samples;
    double seconds = ergi_cell_seconds(cell);
    double wander = ergi_cell_wander(cell) * seconds;
    ergi_row *row = &window->rows.items[k];
    ergi_cell_fit *found = &window->cell_fits.items[k];
    *found = (ergi_cell_fit){.residual = cell->joules};
    *row = (ergi_row){
        .is_known = cell->source != ERGI_CELL_UNKNOWN,
        .joules = cell->joules,
        .fixed_variance = wander + ergi_square(misplaced_joules(&window->cells, k)),
    };
    size_t first = ERGI_FIRST_FROM(samples, cell->start);
    size_t end = ERGI_FIRST_FROM(samples, cell->end);
    ergi_summary punctual = {0};
    uint32_t summed = 0;
    for (size_t i = first; i < end && end - first <= MOST_ROW_SAMPLES; i++) {
        const ergi_point *sample = &samples->items[i];
        if (!sample->is_punctual || is_on_first_rise(&window->segments, sample->time))
            continue;
        ergi_summary_add(&punctual, sample->value);
        summed |= UINT32_C(1) << (i - first);
    }
    /* Samples that the counter contradicts would hide the fault. */
    if (punctual.count < FEWEST_ROW_SAMPLES ||
        fabs(cell->sampled_joules - cell->joules) > 0.1 * cell->joules + 8 * cell->own_error)
        return;
    found->first_sample = first;
    found->summed_samples = summed;
    found->sample_weight = seconds / (double)punctual.count;
    row->joules = punctual.mean * seconds;
    /* Knowing the instants to 0.6 ms of the 6 by which they scatter leaves a tenth of the error. */
    row->fixed_variance = wander + ergi_square(cell->own_error / 10);
}

static void fill_rows(ergi_window *window) {
    for (size_t k = 0; k < window->cells.count; k++)
        start_row(window, k);
    for (size_t i = 0; i < window->segments.count; i++) {
        const ergi_segment *segment = &window->segments.items[i];
        for (ergi_walk walk = ergi_walk_from(window, segment->start, segment->end);
             ergi_walk_on(&walk);) {
            ergi_row *row = &window->rows.items[walk.cell];
            ergi_cell_fit *found = &window->cell_fits.items[walk.cell];
            double seconds = ergi_walk_row_seconds(&walk, 0);
            if (segment->class_index == ERGI_NO_CLASS) {
                found->has_background |= walk.seconds > 0.0003;
                row->joules -= segment->watts * seconds;
                row->fixed_variance += ergi_square(segment->deviation * seconds);
            } else {
                found->class_seconds[segment->class_index] += walk.seconds;
                row->seconds[segment->class_index] += seconds;
                row->squares[segment->class_index] += ergi_square(seconds);
            }
        }
    }
}

static void find_residuals(ergi_window *window) {
    /* The scatter of the H100's samples about their fitted response, as a time. */
    const double shift = 0.0006;
    for (size_t i = 0; i < window->segments.count; i++) {
        const ergi_segment *segment = &window->segments.items[i];
        double watts = ergi_window_watts(window, segment);
        for (ergi_walk walk = ergi_walk_from(window, segment->start, segment->end);
             ergi_walk_on(&walk);) {
            ergi_cell_fit *found = &window->cell_fits.items[walk.cell];
            found->residual -= watts * walk.seconds;
            found->variance += ergi_square(ergi_window_deviation(window, segment) * walk.seconds) +
                               ergi_cell_wander(&window->cells.items[walk.cell]) * walk.seconds;
            if (found->has_background)
                found->timing_error +=
                    watts / 2 *
                    (ergi_walk_row_seconds(&walk, shift) - ergi_walk_row_seconds(&walk, -shift));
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
    find_residuals(window);

    window->first_open_cell = ERGI_FIRST_FROM(&window->cells, bounds.open_from + 2e-5);
    window->end_open_cell = count;
    memset(window->claimed.items, 0, (count + 1) * sizeof *window->claimed.items);
    return ERG_OK;
}

void ergi_window_free(ergi_window *window) {
    free(window->cells.items);
    free(window->segments.items);
    free(window->rows.items);
    free(window->cell_fits.items);
    free(window->claimed.items);
}
