#include "model/attribution/zones.h"

#include "base/error.h"
#include "model/idle.h"

#include <stdlib.h>

void ergi_zones_free(ergi_zones *zones) {
    ergi_timeline_free(&zones->timeline);
    free(zones->replays.items);
    free(zones->cells.items);
    free(zones->zones.items);
}

static double settling_seconds(const ergi_zones *zones) {
    return ergi_timeline_settling(&zones->timeline);
}

/* The part of a cell, 0 to 1, that lies within the run. */
static double part_in_run(const ergi_zones *zones, const ergi_cell *cell) {
    return fmax(0, fmin(cell->end, zones->end) - fmax(cell->start, zones->start)) /
           ergi_cell_seconds(cell);
}

static int by_start(const void *a, const void *b) {
    double difference = ((const erg_replay *)a)->start - ((const erg_replay *)b)->start;
    return (difference > 0) - (difference < 0);
}

/* Replays of several processes can overlap. */
static double paused_seconds(const ergi_zones *zones) {
    double seconds = 0;
    double counted_until = zones->start;
    for (size_t i = 0; i < zones->replays.count; i++) {
        const erg_replay *replay = &zones->replays.items[i];
        double end = fmin(replay->end, zones->end);
        seconds += fmax(0, end - fmax(replay->start, counted_until));
        counted_until = fmax(counted_until, end);
    }
    return seconds;
}

static bool extend(ergi_zones *zones, double end, ergi_zone_kind kind) {
    ergi_zone *last = &zones->zones.items[zones->zones.count - 1];
    ergi_zone next = {end, last->end, kind};
    if (last->kind != kind)
        return ERGI_PUSH(&zones->zones, next);
    last->end = end;
    return true;
}

erg_status ergi_zones_build(ergi_zones *zones) {
    ERGI_TRY(
        ergi_cells_build(&zones->cells, &zones->timeline, zones->start, zones->start, zones->end));
    if (zones->replays.count)
        qsort(zones->replays.items, zones->replays.count, sizeof(erg_replay), by_start);
    zones->paused_seconds = paused_seconds(zones);
    zones->zones.count = 0;
    zones->replay_zone_seconds = zones->replay_zone_joules = 0;
    double first = zones->cells.count ? zones->cells.items[0].start : zones->start;
    bool has_room = ERGI_PUSH(&zones->zones, (ergi_zone){first, -INFINITY, ERGI_ZONE_UNKNOWN});
    size_t next = 0;
    double shown_until = -INFINITY; /* of the replays so far */
    for (size_t i = 0; i < zones->cells.count && has_room; i++) {
        const ergi_cell *cell = &zones->cells.items[i];
        for (; next < zones->replays.count && zones->replays.items[next].start < cell->end; next++)
            shown_until =
                fmax(shown_until, zones->replays.items[next].end + settling_seconds(zones));
        ergi_zone_kind kind = cell->source == ERGI_CELL_UNKNOWN ? ERGI_ZONE_UNKNOWN
                              : cell->start < shown_until       ? ERGI_ZONE_REPLAY
                                                                : ERGI_ZONE_CLEAN;
        if (kind == ERGI_ZONE_REPLAY) {
            zones->replay_zone_seconds += part_in_run(zones, cell) * ergi_cell_seconds(cell);
            zones->replay_zone_joules += part_in_run(zones, cell) * cell->joules;
        }
        has_room = extend(zones, cell->end, kind);
    }
    return has_room && extend(zones, INFINITY, ERGI_ZONE_UNKNOWN) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

bool ergi_zones_are_clean(const ergi_zones *zones, double start, double end) {
    const ergi_zone *zone = &zones->zones.items[ERGI_FIRST_FROM(&zones->zones, end)];
    return zone->kind == ERGI_ZONE_CLEAN && zone->start <= start;
}

bool ergi_zones_show_work(const ergi_zones *zones, const ergi_segments *busy, double start,
                          double end) {
    size_t next = ERGI_FIRST_FROM(busy, start - fmax(ERGI_TAIL_SECONDS, settling_seconds(zones)));
    return next < busy->count && busy->items[next].start < end;
}

/* A context raises idle power, and all work has one. So the highest plateau counts, and is trusted
 * if it came between pieces of work or after such a rise. */
static void guess_idle(ergi_zones *zones, const ergi_segments *busy, double lowest_watts) {
    ergi_idle_track(&zones->cells, busy, &zones->timeline, NAN);
    double first = NAN;
    double highest = NAN;
    bool is_between_work = false;
    for (size_t i = 0; i < zones->cells.count; i++) {
        const ergi_cell *cell = &zones->cells.items[i];
        /* Other cells only carry a level on, and to the tracker a light loop looks idle. */
        if (!ergi_zones_are_clean(zones, cell->start, cell->end) ||
            ergi_zones_show_work(zones, busy, cell->start, cell->end) ||
            !(fabs(ergi_cell_watts(cell) - cell->idle_watts) <= 0.03 * cell->idle_watts))
            continue;
        first = isnan(first) ? cell->idle_watts : first;
        highest = fmax(highest, cell->idle_watts);
        size_t next = ERGI_FIRST_FROM(busy, cell->start);
        is_between_work |= next > 0 && next < busy->count;
    }
    /* Boards idle at about a sixth of their limit. */
    double typical = fmin(lowest_watts, zones->timeline.model.power_limit_watts / 6);
    bool is_trusted = is_between_work || highest > 1.2 * first;
    zones->has_seen_idle = !isnan(highest);
    zones->idle_watts = is_trusted ? highest : fmax(0, fmax(highest, typical));
    zones->idle_deviation = 1 + zones->idle_watts * (is_trusted ? 0.05 : 0.33);
}

void ergi_zones_measure_work(ergi_zones *zones, const ergi_segments *busy) {
    double lowest = NAN;
    double highest = 1;
    zones->active_seconds = zones->active_joules = 0;
    for (size_t i = 0; i < zones->cells.count; i++) {
        const ergi_cell *cell = &zones->cells.items[i];
        if (!ergi_zones_are_clean(zones, cell->start, cell->end))
            continue;
        highest = fmax(highest, ergi_cell_watts(cell));
        if (ergi_zones_show_work(zones, busy, cell->start, cell->end)) {
            lowest = fmin(lowest, ergi_cell_watts(cell));
            zones->active_seconds += ergi_cell_seconds(cell);
            zones->active_joules += cell->joules;
        }
    }
    guess_idle(zones, busy, lowest);
    /* Short work can overshoot the limit. */
    double limit = zones->timeline.model.power_limit_watts;
    zones->highest_watts =
        fmax(highest, isnan(limit) ? fmax(6 * zones->idle_watts, 1.5 * highest) : 1.1 * limit);
}

ergi_summary ergi_zones_loop_watts(const ergi_zones *zones, const erg_replay *replay) {
    const ergi_series *samples = &zones->timeline.samples;
    ergi_summary watts = {0};
    if (ergi_timeline_has_quick_samples(&zones->timeline))
        for (size_t i = ERGI_FIRST_FROM(samples, replay->loop_start);
             i < samples->count && samples->items[i].time <= replay->loop_end; i++)
            ergi_summary_add(&watts, samples->items[i].value);
    if (watts.count > 0)
        return watts;
    for (size_t i = ERGI_FIRST_FROM(&zones->cells, replay->loop_start);
         i < zones->cells.count && zones->cells.items[i].end <= replay->loop_end; i++) {
        const ergi_cell *cell = &zones->cells.items[i];
        if (cell->is_tick && cell->start >= replay->loop_start)
            ergi_summary_add(&watts, ergi_cell_watts(cell));
    }
    return watts;
}
