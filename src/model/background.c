#include "model/background.h"

#include "base/error.h"
#include "model/statistics.h"

#include <stdlib.h>

/* Only readings this near an edge speak for it: idle power drifts as the chip cools. */
static const double reaches[] = {0.5, 0.1};
/* An H100's idle power varies by this part of itself from tick to tick. */
static const double least_variation = 0.005;
/* A side that varies by more than this part of its power is not steady. */
static const double most_variation = 0.1;
/* A sample that is not punctual may be stamped this much too late. */
static const double sample_lateness = 0.012;

enum { MAX_EVIDENCE = 32 };

typedef struct {
    const ergi_cells *cells;
    const ergi_timeline *timeline;
    double gap_start;
    double from; /* the part of the gap that is near the edge in question */
    double to;
} side;

typedef struct {
    double watts;
    double deviation;
    size_t evidence;
} level;

static level level_of(double *watts, size_t count) {
    level found = {ergi_median(watts, count), 0, count};
    for (size_t i = 0; i < count; i++)
        found.deviation += ergi_square(watts[i] - found.watts);
    found.deviation = count > 1 ? sqrt(found.deviation / (double)(count - 1)) : 0;
    return found;
}

/* From the cells that the work before the gap no longer shows in. */
static level level_of_cells(const side *s) {
    double settling = ergi_timeline_settling(s->timeline);
    double from = fmax(s->from, s->gap_start + settling);
    double watts[MAX_EVIDENCE];
    size_t count = 0;
    for (size_t i = ERGI_FIRST_FROM(s->cells, from); i < s->cells->count; i++) {
        const ergi_cell *cell = &s->cells->items[i];
        if (cell->end > s->to || count == MAX_EVIDENCE)
            break;
        if (cell->start >= from && cell->source != ERGI_CELL_UNKNOWN)
            watts[count++] = ergi_cell_watts(cell);
    }
    return level_of(watts, count);
}

/* The part of the work before the gap that a sample may still show. */
static double lingering(const side *s, const ergi_point *sample) {
    double lateness = sample->is_punctual ? 0.001 : sample_lateness;
    return ergi_response_remainder(ergi_timeline_sample_response(s->timeline),
                                   sample->time - s->gap_start - lateness);
}

static level level_of_samples(const side *s) {
    const ergi_series *samples = &s->timeline->samples;
    double watts[MAX_EVIDENCE];
    size_t count = 0;
    for (size_t i = ERGI_FIRST_FROM(samples, s->from);
         i < samples->count && samples->items[i].time < s->to && count < MAX_EVIDENCE; i++)
        if (lingering(s, &samples->items[i]) < 0.002)
            watts[count++] = samples->items[i].value;
    return level_of(watts, count);
}

/* How far the samples from `from` to `to` stray from `watts`, beyond what the work before the gap
 * explains: their RMS, or NaN if none is late enough to tell. */
static double unexplained_watts(const side *s, double watts, double from, double to) {
    const ergi_series *samples = &s->timeline->samples;
    double step = 0;
    for (size_t i = ERGI_FIRST_FROM(samples, s->gap_start - 0.03);
         i < samples->count && samples->items[i].time < s->gap_start + 0.03; i++)
        step = fmax(step, fabs(samples->items[i].value - watts));
    double squares = 0;
    size_t count = 0;
    bool can_tell = false;
    for (size_t i = ERGI_FIRST_FROM(samples, from);
         i < samples->count && samples->items[i].time < to; i++, count++) {
        double remainder = lingering(s, &samples->items[i]);
        double explained = 1.5 * step * remainder + 3 * least_variation * watts;
        squares += ergi_square(fmax(0, fabs(samples->items[i].value - watts) - explained));
        can_tell |= remainder < 0.2;
    }
    return can_tell ? sqrt(squares / (double)count) : NAN;
}

/* The cells that hold an edge, and the work's tail, lie within this of it. */
static double near_edge(const ergi_timeline *timeline) {
    return ergi_timeline_resolution(timeline) + 0.07;
}

/* Gives `half` its power if the side is steady at `edge`. `recent` is the last steady power. */
static bool find_steady_power(const side *s, double edge, ergi_segment *half, double recent) {
    level found = level_of_cells(s);
    double unexplained = 0;
    if (ergi_timeline_has_quick_samples(s->timeline)) {
        level sampled = level_of_samples(s);
        if (found.evidence < 2 && sampled.evidence >= 4)
            found = sampled;
        else if (found.evidence == 0)
            found = (level){recent, least_variation * recent, 1};
        /* The cell that holds the edge is the one that matters, and only samples see into it. */
        double near = near_edge(s->timeline);
        unexplained =
            unexplained_watts(s, found.watts, fmax(s->from, edge - near), fmin(s->to, edge + near));
    }
    double noise = fmax(found.deviation, least_variation * found.watts);
    if (!(hypot(noise, unexplained) <= most_variation * found.watts))
        return false;
    half->is_known = true;
    half->watts = found.watts;
    /* The level's own error is the same in each of the two or so cells that it is used in. */
    half->deviation = hypot(noise * sqrt(1 + 2 / (double)found.evidence), unexplained);
    return true;
}

/* The mean power between two samples, with their lag undone. */
static level level_between(const ergi_point *a, const ergi_timeline *timeline) {
    const ergi_point *b = a + 1;
    double kept =
        ergi_response_remainder(ergi_timeline_sample_response(timeline), b->time - a->time);
    double watts = fmax(0, a->value + (b->value - a->value) / fmax(1 - kept, 0.5));
    return (level){watts, hypot(fabs(b->value - a->value) / 2, 3 * least_variation * watts), 2};
}

/* Cuts `margin`, a part of `gap`, at the samples. Samples outside the gap show other work, so the
 * bits at its ends take their neighbour's power, with an error as large as the next step. */
static erg_status follow_samples(ergi_segments *split, ergi_segment margin, const ergi_segment *gap,
                                 const ergi_timeline *timeline) {
    const ergi_series *samples = &timeline->samples;
    size_t first = ERGI_FIRST_FROM(samples, gap->start + sample_lateness / 2);
    size_t end = ERGI_FIRST_FROM(samples, gap->end);
    ergi_segment piece = margin;
    for (size_t next = ERGI_FIRST_FROM(samples, margin.start + 1e-6); piece.start < margin.end;
         next++) {
        piece.end =
            next < samples->count ? fmin(samples->items[next].time, margin.end) : margin.end;
        size_t pair = next <= first ? first : next < end ? next - 1 : end - 2;
        level found = level_between(&samples->items[pair], timeline);
        if (pair + 1 != next && next > 0 && next < samples->count)
            found.deviation =
                hypot(found.deviation,
                      (found.watts - level_between(&samples->items[next - 1], timeline).watts) / 3);
        piece.is_known = true;
        piece.watts = found.watts;
        piece.deviation = found.deviation;
        if (!ERGI_PUSH(split, piece))
            return ERGI_OUT_OF_MEMORY();
        piece.start = piece.end;
    }
    return ERG_OK;
}

/* Unmarked work near an edge says little about the rest of its gap. So the part near the edge
 * follows the samples if it has any, and is otherwise a term of its own. */
static erg_status add_unsteady(ergi_segments *split, ergi_segment half, bool edge_is_at_start,
                               double near, const ergi_segment *gap,
                               const ergi_timeline *timeline) {
    near = fmin(near, half.end - half.start);
    ergi_segment margin = half;
    ergi_segment rest = half;
    if (edge_is_at_start)
        margin.end = rest.start = fmin(half.start + near, half.end);
    else
        margin.start = rest.end = fmax(half.end - near, half.start);
    margin.key += (split->count + 1) * UINT64_C(0xd6e8feb86659fd93);
    const ergi_series *samples = &timeline->samples;
    size_t inside =
        ERGI_FIRST_FROM(samples, fmin(gap->end, margin.end + near)) -
        ERGI_FIRST_FROM(samples, fmax(gap->start + sample_lateness / 2, margin.start - near));
    bool has_samples = ergi_timeline_has_quick_samples(timeline) && inside >= 2 &&
                       (double)(inside + 2) * timeline->model.power_period_seconds > near;
    bool has_rest = rest.end > rest.start;
    if (has_rest && !edge_is_at_start && !ERGI_PUSH(split, rest))
        return ERGI_OUT_OF_MEMORY();
    if (has_samples)
        ERGI_TRY(follow_samples(split, margin, gap, timeline));
    else if (!ERGI_PUSH(split, margin))
        return ERGI_OUT_OF_MEMORY();
    return has_rest && edge_is_at_start && !ERGI_PUSH(split, rest) ? ERGI_OUT_OF_MEMORY() : ERG_OK;
}

typedef struct {
    const ergi_cells *cells;
    const ergi_timeline *timeline;
    ergi_segments split;
    double recent_watts;
} search;

/* How much of the cell that holds `time` lies after it, or before it. */
static double within_cell(const ergi_cells *cells, double time, bool is_after) {
    size_t k = ERGI_FIRST_FROM(cells, time);
    if (k == cells->count)
        return 0;
    return fmax(0, is_after ? cells->items[k].end - time : time - cells->items[k].start);
}

/* Whether the cell that holds `time` is like those on either side, as far as they are known. */
static bool is_level_at(const ergi_cells *cells, double time) {
    size_t k = ERGI_FIRST_FROM(cells, time);
    ergi_summary watts = {0};
    for (size_t i = k ? k - 1 : 0; i <= k + 1 && i < cells->count; i++)
        if (cells->items[i].source != ERGI_CELL_UNKNOWN)
            ergi_summary_add(&watts, ergi_cell_watts(&cells->items[i]));
    return watts.count > 1 && watts.max - watts.min < 2 * least_variation * watts.mean;
}

/* A level comes from cells further in, and may be that of work which began after the edge. */
static bool reaches_edge(const ergi_segment *steady, const ergi_cells *cells, double edge) {
    size_t k = ERGI_FIRST_FROM(cells, edge);
    return k == cells->count || cells->items[k].source == ERGI_CELL_UNKNOWN ||
           fabs(ergi_cell_watts(&cells->items[k]) - steady->watts) <= 3 * steady->deviation;
}

static erg_status add_half(search *s, const ergi_segment *gap, ergi_segment half,
                           bool edge_is_at_start) {
    if (half.end <= half.start)
        return ERG_OK;
    double edge = edge_is_at_start ? gap->start : gap->end;
    /* A watched program starts and ends its work near the edges, so the cells there need not be
     * like their neighbours, and only samples could tell. */
    const ergi_segment *beyond = edge_is_at_start ? gap - 1 : gap + 1;
    bool is_blind_edge =
        gap->key && !beyond->is_work && !ergi_timeline_has_quick_samples(s->timeline);
    bool may_be_steady = !is_blind_edge || is_level_at(s->cells, edge);
    double tail = ergi_timeline_settling(s->timeline);
    /* More readings give a better level, unless other work lies among them. */
    for (size_t i = 0; may_be_steady && i < ERGI_COUNT_OF(reaches); i++) {
        double span = reaches[i] + tail + ergi_timeline_resolution(s->timeline);
        side near = {s->cells, s->timeline, gap->start, fmax(gap->start, edge - span),
                     fmin(gap->end, edge + span)};
        ergi_segment steady = half;
        if (!find_steady_power(&near, edge, &steady, s->recent_watts) ||
            (is_blind_edge && !reaches_edge(&steady, s->cells, edge)))
            continue;
        s->recent_watts = steady.watts;
        return ERGI_PUSH(&s->split, steady) ? ERG_OK : ERGI_OUT_OF_MEMORY();
    }
    double margin =
        is_blind_edge ? within_cell(s->cells, edge, edge_is_at_start) : near_edge(s->timeline);
    return add_unsteady(&s->split, half, edge_is_at_start, margin, gap, s->timeline);
}

/* A replay saves, loops and restores, so it may draw anything at any instant. With that deviation
 * its cells say next to nothing of the work beside it, and it takes what they leave unexplained. */
static erg_status add_replay(search *s, ergi_segment replay) {
    ergi_summary watts = {0};
    for (size_t k = ERGI_FIRST_FROM(s->cells, replay.start);
         k < s->cells->count && s->cells->items[k].start < replay.end; k++)
        if (s->cells->items[k].source != ERGI_CELL_UNKNOWN)
            ergi_summary_add(&watts, ergi_cell_watts(&s->cells->items[k]));
    replay.is_known = true;
    replay.watts = watts.mean;
    replay.deviation = fmax(watts.max, s->timeline->model.power_limit_watts) / 2;
    return ERGI_PUSH(&s->split, replay) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

/* For a gap between two spans that is shorter than a cell and that no sample sees into. If the
 * cells around it are level, that is its power. But those of work that repeats with the tick are
 * level too, so each span has to hold a whole cell. Gaps between shorter spans are one term: as a
 * term each, their many priors would decide what the readings cannot. False for other gaps. */
static bool settle_short_gap(const search *s, const ergi_segment *gap, ergi_segment *settled) {
    double resolution = ergi_timeline_resolution(s->timeline);
    if (ergi_timeline_has_quick_samples(s->timeline) || !gap[-1].is_work || !gap[1].is_work ||
        gap->end - gap->start >= resolution)
        return false;
    *settled = *gap;
    size_t first = ERGI_FIRST_FROM(s->cells, gap->start);
    size_t last = ERGI_FIRST_FROM(s->cells, gap->end) + 1;
    if (first-- == 0 || last >= s->cells->count ||
        s->cells->items[first].start < gap[-1].start + ergi_timeline_settling(s->timeline) ||
        s->cells->items[last].end > gap[1].end)
        return true;
    ergi_summary watts = {0};
    for (size_t k = first; k <= last; k++)
        ergi_summary_add(&watts, ergi_cell_watts(&s->cells->items[k]));
    settled->is_known = true;
    settled->watts = watts.mean;
    settled->deviation = fmax(watts.max - watts.min, least_variation * watts.mean) * resolution /
                         (gap->end - gap->start);
    return watts.max - watts.min < most_variation * watts.mean;
}

/* For a watch too short to hold a cell that is free of the time before it. If the cells in which
 * it shows are level, that is its power, within what could hide in their spread. */
static bool settle_short_watch(const search *s, const ergi_segment *gap, ergi_segment *settled) {
    double blur = ergi_timeline_settling(s->timeline) + ergi_timeline_resolution(s->timeline);
    double seconds = gap->end - gap->start;
    size_t last = ERGI_FIRST_FROM(s->cells, gap->end + ergi_timeline_settling(s->timeline));
    if (ergi_timeline_has_quick_samples(s->timeline) || !gap->key || gap[-1].is_work ||
        gap[1].is_work || seconds > 2 * blur || last == s->cells->count)
        return false;
    size_t first = ERGI_FIRST_FROM(s->cells, gap->start);
    ergi_summary watts = {0};
    for (size_t k = first ? first - 1 : 0; k <= last; k++)
        if (k >= first || s->cells->items[k].source != ERGI_CELL_UNKNOWN)
            ergi_summary_add(&watts, ergi_cell_watts(&s->cells->items[k]));
    *settled = *gap;
    settled->is_known = true;
    settled->watts = watts.mean;
    settled->deviation =
        fmax(watts.max - watts.min, least_variation * watts.mean) * fmax(1, blur / seconds);
    return watts.count > 2 && settled->deviation < most_variation * watts.mean;
}

static void allow_for_step(const search *s, ergi_segment *gap, double edge) {
    size_t k = ERGI_FIRST_FROM(s->cells, edge);
    if (k < s->cells->count && s->cells->items[k].source != ERGI_CELL_UNKNOWN)
        gap->deviation =
            hypot(gap->deviation, (ergi_cell_watts(&s->cells->items[k]) - gap->watts) / sqrt(3));
}

/* If the power after a span is not that before it, the load does not keep to the span. It may have
 * changed just outside, in the cell of either edge. */
static void allow_for_steps(search *s) {
    const double notable = 0.25;
    ergi_segment *items = s->split.items;
    for (size_t i = 1; i + 1 < s->split.count; i++) {
        ergi_segment *before = &items[i - 1];
        ergi_segment *after = &items[i + 1];
        if (!items[i].is_work || !before->is_known || !after->is_known ||
            fabs(after->watts - before->watts) < notable * fmax(after->watts, before->watts))
            continue;
        allow_for_step(s, before, items[i].start);
        allow_for_step(s, after, items[i].end);
    }
}

static erg_status add_segment(search *s, const ergi_segment *segment, bool is_first, bool is_last) {
    if (segment->is_replay)
        return add_replay(s, *segment);
    if (segment->is_work || segment->end - segment->start < ERGI_SHORTEST_GAP ||
        (is_first && is_last))
        return ERGI_PUSH(&s->split, *segment) ? ERG_OK : ERGI_OUT_OF_MEMORY();
    ergi_segment settled;
    if (!is_first && !is_last &&
        (settle_short_gap(s, segment, &settled) || settle_short_watch(s, segment, &settled)))
        return ERGI_PUSH(&s->split, settled) ? ERG_OK : ERGI_OUT_OF_MEMORY();
    /* The window's own ends are not edges, so the gaps there have one side. */
    double middle = (segment->start + segment->end) / 2;
    ergi_segment after = *segment;
    ergi_segment before = *segment;
    after.end = before.start = is_first ? segment->start : is_last ? segment->end : middle;
    ERGI_TRY(add_half(s, segment, after, true));
    return add_half(s, segment, before, false);
}

erg_status ergi_background_find(ergi_segments *segments, const ergi_cells *cells,
                                const ergi_timeline *timeline, double last_idle_watts) {
    search s = {cells, timeline, {0}, last_idle_watts};
    if (!ERGI_RESERVE(&s.split, segments->count + 1))
        return ERGI_OUT_OF_MEMORY();
    erg_status status = ERG_OK;
    for (size_t i = 0; status == ERG_OK && i < segments->count; i++)
        status = add_segment(&s, &segments->items[i], i == 0, i + 1 == segments->count);
    if (!ergi_timeline_has_quick_samples(timeline))
        allow_for_steps(&s);
    free(segments->items);
    *segments = s.split;
    return status;
}
