#include "model/idle.h"

#include "model/statistics.h"

static const double shortest_plateau = 0.19;
/* A plateau's highest and lowest cell differ by no more than this part of it, plus a watt. */
static const double plateau_spread = 0.04;
/* No board idles above this part of its power limit; an H100 with a context idles at 0.17. */
static const double highest_idle = 0.35;

typedef struct {
    bool is_inside; /* work overlaps the cell, or still shows in it */
    bool is_near;   /* work comes within a second of it */
} work_nearby;

static work_nearby work_around(const ergi_cell *cell, const ergi_segments *segments,
                               double settling) {
    work_nearby work = {false, false};
    for (size_t i = ERGI_FIRST_FROM(segments, cell->start - settling);
         i < segments->count && segments->items[i].start < cell->end && !work.is_inside; i++)
        work.is_inside = segments->items[i].is_work;
    for (size_t i = ERGI_FIRST_FROM(segments, cell->start - 1);
         i < segments->count && segments->items[i].start < cell->end + 1 && !work.is_near; i++)
        work.is_near = segments->items[i].is_work;
    return work;
}

/* Cells of mixed work can agree by chance, but the samples in them scatter. A long cell is the mean
 * of a stretch that nobody watched. */
static bool is_calm(const ergi_cell *cell) {
    return cell->source != ERGI_CELL_UNKNOWN && ergi_cell_seconds(cell) <= 2 &&
           cell->own_error <= 0.01 * cell->joules + 0.01;
}

/* The higher of the looks on either side of `time`; NaN without any. */
static double utilization_at(const ergi_timeline *timeline, double time) {
    const ergi_series *looks = &timeline->utilization;
    size_t next = ERGI_FIRST_FROM(looks, time);
    return fmax(next > 0 ? looks->items[next - 1].value : NAN,
                next < looks->count ? looks->items[next].value : NAN);
}

/* A steady load is a plateau too. A fall needs no proof, but a rise has to look like idling. */
static bool is_idle(double watts, double idle_watts, double time, bool is_between_spans,
                    const ergi_timeline *timeline) {
    if (watts <= idle_watts)
        return true;
    double utilization = utilization_at(timeline, time);
    double limit = timeline->model.power_limit_watts;
    if (watts > highest_idle * limit)
        return false;
    if (isnan(utilization))
        return !isnan(limit) || !(watts > 1.1 * idle_watts);
    return utilization <= (is_between_spans && !timeline->is_shared ? 0.9 : 0.02);
}

/* Ticks that slow reads placed make a cell too long or too short, and so its power wrong. */
static double plateau_watts(const ergi_cell *cell) {
    bool is_vague = fmax(cell->start_error, cell->edge_error) > plateau_spread / 2 * cell->joules;
    return is_vague && !isnan(cell->sampled_joules) ? cell->sampled_joules / ergi_cell_seconds(cell)
                                                    : ergi_cell_watts(cell);
}

void ergi_idle_track(ergi_cells *cells, const ergi_segments *segments,
                     const ergi_timeline *timeline, double last_idle_watts) {
    double settling = ergi_timeline_settling(timeline);
    double idle_watts = last_idle_watts;
    size_t first_clear = 0; /* of the run of cells that are known and free of work */
    for (size_t i = 0; i < cells->count; i++) {
        ergi_cell *cell = &cells->items[i];
        cell->idle_watts = idle_watts;
        work_nearby work = work_around(cell, segments, settling);
        if (work.is_inside || !is_calm(cell)) {
            first_clear = i + 1;
            continue;
        }
        ergi_summary plateau = {0};
        size_t first = i + 1;
        while (first > first_clear &&
               (plateau.count < 2 || cell->end - cells->items[first].start < shortest_plateau))
            ergi_summary_add(&plateau, plateau_watts(&cells->items[--first]));
        if (plateau.count < 2 || cell->end - cells->items[first].start < shortest_plateau ||
            plateau.max - plateau.min > plateau_spread * plateau.mean + 1 ||
            !is_idle(plateau.mean, idle_watts, cell->end, work.is_near, timeline))
            continue;
        for (size_t j = isnan(idle_watts) ? 0 : first; j <= i; j++)
            cells->items[j].idle_watts = plateau.mean;
        idle_watts = plateau.mean;
    }
}
