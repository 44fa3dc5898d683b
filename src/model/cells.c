#include "model/cells.h"

#include "base/error.h"
#include "model/statistics.h"

/* Edges closer than this are one edge. */
static const double instant = 1e-5;

/* Samples further apart than this say nothing about the time between them. */
static double longest_sample_gap(const ergi_timeline *timeline) {
    return 4 * timeline->model.power_period_seconds + 0.25;
}

typedef struct {
    double joules;
    double variance;
    double time_error;
} sampled_energy;

/* A change between two samples could have come at any time between them. */
static sampled_energy interpolated(const ergi_point *b, double start, double end) {
    const ergi_point *a = b - 1;
    double along = ((start + end) / 2 - a->time) / (b->time - a->time);
    return (sampled_energy){
        (a->value + along * (b->value - a->value)) * (end - start),
        ergi_square(b->value - a->value) * (b->time - a->time) * (end - start) / 12, 0};
}

/* The mean of a period is exact, but for the times of its two ticks. A part of the period may hold
 * any part of the changes on either side, and so may a tick that no poll saw. */
static sampled_energy held(const ergi_timeline *timeline, const ergi_point *b, double start,
                           double end) {
    const ergi_point *a = b - 1;
    bool is_last = b + 1 == timeline->samples.items + timeline->samples.count;
    double period = timeline->model.power_period_seconds;
    double apart = b->time - a->time;
    double part = (end - start) / apart;
    double before = b->value - a->value;
    double after = is_last ? 0 : b[1].value - b->value;
    double missed = apart > 1.5 * period ? before * (apart - period) / 2 : 0;
    double whole = ergi_square(before * a->time_error) + ergi_square(after * b->time_error) +
                   ergi_square(missed);
    double uneven = fmax(fabs(before), fabs(after)) * (end - start) * (1 - part) / 2;
    return (sampled_energy){(b->value * apart - missed) * part, whole * part + ergi_square(uneven),
                            fmaxf(a->time_error, b->time_error)};
}

/* NaN where samples are missing. */
static sampled_energy integrate_samples(const ergi_timeline *timeline, double start, double end) {
    const ergi_series *samples = &timeline->samples;
    const sampled_energy unknown = {NAN, NAN, 0};
    size_t next = ERGI_FIRST_FROM(samples, start + instant);
    if (next == 0)
        return unknown;
    sampled_energy sum = {0};
    for (double time = start; time < end - instant; next++) {
        if (next == samples->count)
            return unknown;
        const ergi_point *b = &samples->items[next];
        if (b->time - b[-1].time > longest_sample_gap(timeline))
            return unknown;
        double until = fmin(b->time, end);
        sampled_energy part = ergi_timeline_holds_samples(timeline) ? held(timeline, b, time, until)
                                                                    : interpolated(b, time, until);
        sum.joules += part.joules;
        sum.variance += part.variance;
        sum.time_error = fmax(sum.time_error, part.time_error);
        time = until;
    }
    return sum;
}

/* Warnings are looked for now and then, so a look stands for the time on both its sides. */
static uint32_t warnings_during(const ergi_timeline *timeline, double start, double end) {
    const double reach = 2.5;
    const ergi_series *looks = &timeline->warnings;
    size_t first = ERGI_FIRST_FROM(looks, start);
    uint32_t warnings = 0;
    for (size_t i = first ? first - 1 : 0; i < looks->count; i++) {
        double time = looks->items[i].time;
        if (time > start - reach && time < end + reach)
            warnings |= (uint32_t)looks->items[i].value;
        if (time >= end)
            break;
    }
    return warnings;
}

/* The next edge within a stretch that has no ticks: a step on where there are samples, and
 * otherwise where they resume. */
static double next_edge(const ergi_timeline *timeline, double time, double limit) {
    const ergi_series *samples = &timeline->samples;
    size_t next = ERGI_FIRST_FROM(samples, time + instant);
    if (next == samples->count)
        return limit;
    double gap = longest_sample_gap(timeline);
    if (next == 0 || samples->items[next].time - samples->items[next - 1].time > gap)
        return fmin(samples->items[next].time, limit);
    double step = ergi_timeline_resolution(timeline);
    if (ergi_timeline_holds_samples(timeline) && timeline->model.power_period_seconds > step / 2)
        return fmin(samples->items[next].time, limit);
    double edge = limit - time < 1.5 * step ? limit : time + step;
    while (samples->items[next].time < edge && next + 1 < samples->count &&
           samples->items[next + 1].time - samples->items[next].time <= gap)
        next++;
    return fmin(edge, samples->items[next].time);
}

/* Whether readings were rejected near enough to be why the stretch is unknown. */
static bool has_rejected(const ergi_timeline *timeline, double start, double end) {
    const double reach = 0.3;
    size_t first = ERGI_FIRST_FROM(&timeline->rejected, start - reach);
    return first < timeline->rejected.count && timeline->rejected.items[first].time < end + reach;
}

static ergi_cell sampled_cell(const ergi_timeline *timeline, double start, double end) {
    sampled_energy sampled = integrate_samples(timeline, start, end);
    bool is_known = !isnan(sampled.joules);
    return (ergi_cell){
        .start = start,
        .end = end,
        .source = is_known ? ERGI_CELL_SAMPLED : ERGI_CELL_UNKNOWN,
        .joules = is_known ? sampled.joules : 0,
        .own_error = is_known ? sqrt(sampled.variance) : 0,
        .time_error = sampled.time_error,
        .sampled_joules = sampled.joules,
        .idle_watts = NAN,
        .warnings = warnings_during(timeline, start, end),
    };
}

/* With `is_one_tick`, only `cut` divides the stretch. */
static erg_status add_stretch(ergi_cells *cells, const ergi_timeline *timeline, double start,
                              double cut, double end, bool is_one_tick) {
    for (double time = start; time < end;) {
        double limit = cut > time + instant && cut < end - instant ? cut : end;
        double edge = is_one_tick ? limit : next_edge(timeline, time, limit);
        edge = edge > limit - instant ? limit : edge;
        if (!ERGI_PUSH(cells, sampled_cell(timeline, time, edge)))
            return ERGI_OUT_OF_MEMORY();
        time = edge;
    }
    return ERG_OK;
}

/* Makes the cells between two ticks add up to what the counter counted. What the samples leave
 * unexplained goes to the cells that lack samples, or else to all in proportion. */
static void share_count(ergi_cell *cells, size_t count, const ergi_tick *tick,
                        const erg_sensor_model *model) {
    double seconds = tick->time - cells[0].start;
    double sampled = 0;
    double variance = 0;
    double blind_seconds = 0;
    for (size_t i = 0; i < count; i++) {
        sampled += cells[i].joules;
        variance += ergi_square(cells[i].own_error);
        blind_seconds += cells[i].source == ERGI_CELL_UNKNOWN ? ergi_cell_seconds(&cells[i]) : 0;
    }
    double rest = tick->joules - sampled;
    bool fills_blind = blind_seconds > 0 && rest > 0;
    double blind_part = 0; /* of the time without samples, up to the current edge */
    for (size_t i = 0; i < count; i++) {
        ergi_cell *cell = &cells[i];
        double own_blind_part =
            cell->source == ERGI_CELL_UNKNOWN ? ergi_cell_seconds(cell) / blind_seconds : 0;
        if (fills_blind)
            cell->joules += rest * own_blind_part;
        else if (sampled > 0)
            cell->joules *= tick->joules / sampled;
        else
            cell->joules = tick->joules * ergi_cell_seconds(cell) / seconds;
        /* The total is known, so the error is greatest half way and vanishes at the ticks. */
        blind_part += own_blind_part;
        double along = (cell->end - cells[0].start) / seconds;
        double edge_variance =
            (variance + (fills_blind ? 0 : ergi_square(rest))) * along * (1 - along) +
            ergi_square(rest / 2) * blind_part * (1 - blind_part);
        cell->source = ERGI_CELL_COUNTED;
        cell->time_error = 0;
        cell->read_rate = tick->reads / seconds;
        /* NVIDIA's counter adds up samples of its own, and misplaces a change as the others do. */
        cell->own_error = model->has_history ? cell->own_error : 0;
        /* A slip may only correct the earlier ticks. Then no neighbour makes up for that time. */
        double slipped = tick->slip * ergi_cell_watts(cell);
        cell->own_error = hypot(cell->own_error, slipped * sqrt(ergi_cell_seconds(cell) / seconds));
        cell->edge_error =
            hypot(tick->time_error * ergi_cell_watts(cell), sqrt(fmax(0, edge_variance)));
    }
}

static erg_status add_between_ticks(ergi_cells *cells, const ergi_timeline *timeline, double start,
                                    double cut, const ergi_tick *tick) {
    bool is_counted = !isnan(tick->joules);
    bool is_one_tick = is_counted && tick->time - start < 1.5 * ergi_timeline_resolution(timeline);
    size_t first = cells->count;
    ERGI_TRY(add_stretch(cells, timeline, start, cut, tick->time, is_one_tick));
    if (is_counted)
        share_count(cells->items + first, cells->count - first, tick, &timeline->model);
    if (is_one_tick && cells->count == first + 1)
        cells->items[first].is_tick = true;
    return ERG_OK;
}

/* Says why a cell is not counted, or not known. */
static void name_faults(ergi_cells *cells, const ergi_timeline *timeline) {
    bool is_frozen = timeline->model.has_counter && timeline->clock.state == ERGI_CLOCK_FROZEN;
    for (size_t i = 0; i < cells->count; i++) {
        ergi_cell *cell = &cells->items[i];
        if (is_frozen && cell->source != ERGI_CELL_COUNTED)
            cell->warnings |= ERG_WARNING_COUNTER_FROZEN;
        if (cell->source == ERGI_CELL_UNKNOWN && has_rejected(timeline, cell->start, cell->end))
            cell->warnings |= ERG_WARNING_IMPLAUSIBLE_POWER;
    }
}

/* A limiter holds the mean of about a second, and the power swings about that. */
static bool is_at_limit(const ergi_cell *cell, const ergi_timeline *timeline) {
    const double limiter_seconds = 1;
    double limit = timeline->model.power_limit_watts;
    if (!(ergi_cell_watts(cell) < 0.97 * limit))
        return true;
    /* The samples are fetched later than the counter. */
    const ergi_series *samples = &timeline->samples;
    double end = samples->count ? fmin(cell->end, samples->items[samples->count - 1].time) : 0;
    double joules = integrate_samples(timeline, end - limiter_seconds, end).joules;
    return joules >= 0.95 * limit * limiter_seconds;
}

/* A driver names its power limit whenever it trims a peak, and for half a second after. That
 * shapes a figure only while the power stays there. */
static void confirm_throttling(ergi_cells *cells, const ergi_timeline *timeline) {
    for (size_t i = 0; i < cells->count; i++) {
        ergi_cell *cell = &cells->items[i];
        bool is_capped =
            cell->warnings & ERG_WARNING_THROTTLED && !(cell->warnings & ERGI_SLOWDOWN);
        if (is_capped && !is_at_limit(cell, timeline))
            cell->warnings &= ~(uint32_t)ERG_WARNING_THROTTLED;
        cell->warnings &= ~ERGI_SLOWDOWN;
    }
}

erg_status ergi_cells_build(ergi_cells *cells, const ergi_timeline *timeline, double start,
                            double cut, double end) {
    const ergi_tick *ticks = timeline->ticks.items;
    size_t next = ERGI_FIRST_FROM(&timeline->ticks, start + instant);
    cells->count = 0;
    /* Whole stretches between ticks, since only their totals are known. */
    double time = next > 0 && next < timeline->ticks.count ? ticks[next - 1].time : start;
    for (; next < timeline->ticks.count && time < end; next++) {
        size_t first = cells->count;
        ERGI_TRY(add_between_ticks(cells, timeline, time, cut, &ticks[next]));
        if (next > 0 && first < cells->count)
            cells->items[first].start_error =
                ticks[next - 1].time_error * ergi_cell_watts(&cells->items[first]);
        time = ticks[next].time;
    }
    ERGI_TRY(add_stretch(cells, timeline, time, cut, end, false));
    name_faults(cells, timeline);
    confirm_throttling(cells, timeline);
    return ERG_OK;
}
