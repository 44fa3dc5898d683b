#include "model/background.h"

#include "base/error.h"
#include "model/statistics.h"

#include <stdlib.h>

/* Only readings this near an edge speak for it: idle power drifts as the chip cools. */
static const double reach = 0.5;
/* An H100's idle power varies by this part of itself from tick to tick. */
static const double least_variation = 0.005;
/* A side that varies by more than this part of its power is not steady. */
static const double most_variation = 0.1;
/* NVIDIA stamps one sample in five this much too late. */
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
    double settling = ergi_response_settling(ergi_timeline_response(s->timeline), 0.008);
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
static double lingering(const side *s, double time) {
    return ergi_response_remainder(ergi_timeline_sample_response(s->timeline),
                                   time - s->gap_start - sample_lateness);
}

static level level_of_samples(const side *s) {
    const ergi_series *samples = &s->timeline->samples;
    double watts[MAX_EVIDENCE];
    size_t count = 0;
    for (size_t i = ERGI_FIRST_FROM(samples, s->from);
         i < samples->count && samples->items[i].time < s->to && count < MAX_EVIDENCE; i++)
        if (lingering(s, samples->items[i].time) < 0.002)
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
        double remainder = lingering(s, samples->items[i].time);
        double explained = 1.5 * step * remainder + 3 * least_variation * watts;
        squares += ergi_square(fmax(0, fabs(samples->items[i].value - watts) - explained));
        can_tell |= remainder < 0.2;
    }
    return can_tell ? sqrt(squares / (double)count) : NAN;
}

/* Gives `half` its power if the side is steady at `edge`. `recent` is the last steady power. */
static void judge_side(const side *s, double edge, ergi_segment *half, double *recent) {
    level found = level_of_cells(s);
    double unexplained = 0;
    if (ergi_timeline_has_quick_samples(s->timeline)) {
        level sampled = level_of_samples(s);
        if (found.evidence < 2 && sampled.evidence >= 4)
            found = sampled;
        else if (found.evidence == 0)
            found = (level){*recent, least_variation * *recent, 1};
        /* The cell that holds the edge is the one that matters, and only samples see into it. */
        double near = ergi_timeline_resolution(s->timeline) + 0.07;
        unexplained =
            unexplained_watts(s, found.watts, fmax(s->from, edge - near), fmin(s->to, edge + near));
    }
    double noise = fmax(found.deviation, least_variation * found.watts);
    if (!(hypot(noise, unexplained) <= most_variation * found.watts))
        return;
    half->class_index = ERGI_NO_CLASS;
    half->watts = found.watts;
    /* The level's own error is the same in each of the two or so cells that it is used in. */
    half->deviation = hypot(noise * sqrt(1 + 2 / (double)found.evidence), unexplained);
    *recent = found.watts;
}

erg_status ergi_background_find(ergi_segments *segments, const ergi_cells *cells,
                                const ergi_timeline *timeline, double last_idle_watts) {
    const double shortest_gap = 0.03;
    ergi_segments split = {0};
    double recent = last_idle_watts;
    for (size_t i = 0; i < segments->count; i++) {
        ergi_segment gap = segments->items[i];
        if (!ERGI_RESERVE(&split, split.count + 2)) {
            free(split.items);
            return ERGI_OUT_OF_MEMORY();
        }
        if (gap.is_work || gap.end - gap.start < shortest_gap) {
            split.items[split.count++] = gap;
            continue;
        }
        ergi_segment *halves = split.items + split.count;
        split.count += 2;
        halves[0] = halves[1] = gap;
        halves[0].end = halves[1].start = (gap.start + gap.end) / 2;
        double span = reach + ergi_response_settling(ergi_timeline_response(timeline), 0.008) +
                      ergi_timeline_resolution(timeline);
        side after = {cells, timeline, gap.start, gap.start, fmin(gap.end, gap.start + span)};
        side before = {cells, timeline, gap.start, fmax(gap.start, gap.end - span), gap.end};
        judge_side(&after, gap.start, &halves[0], &recent);
        judge_side(&before, gap.end, &halves[1], &recent);
    }
    free(segments->items);
    *segments = split;
    return ERG_OK;
}
