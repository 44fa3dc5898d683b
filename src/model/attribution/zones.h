/* What the sensor measured over a run, sorted by what it can say about the work. */
#ifndef ERGI_MODEL_ATTRIBUTION_ZONES_H
#define ERGI_MODEL_ATTRIBUTION_ZONES_H

#include "model/cells.h"
#include "model/segments.h"
#include "model/statistics.h"

#include <gpuerg/attribution.h>

typedef enum {
    ERGI_ZONE_CLEAN,
    ERGI_ZONE_REPLAY,  /* a replay shows in these cells, and drowns the work beside it */
    ERGI_ZONE_UNKNOWN, /* the sensor did not answer */
    ERGI_ZONE_KINDS
} ergi_zone_kind;

typedef struct {
    double end; /* first, for ergi_first_from() */
    double start;
    ergi_zone_kind kind;
} ergi_zone;

/* For this long after work, the sensor shows its tail and then the power between work. */
#define ERGI_TAIL_SECONDS 0.15

typedef struct {
    double start;
    double end;
    ergi_timeline timeline;
    ERGI_ARRAY(erg_replay) replays;
    /* From ergi_zones_build(): */
    ergi_cells cells;
    ERGI_ARRAY(ergi_zone) zones; /* adjoining, and over all time */
    double paused_seconds;       /* in replays */
    double replay_zone_seconds;
    double replay_zone_joules;
    /* From ergi_zones_measure_work(), for the clean cells in and just after work: */
    double active_seconds;
    double active_joules;
    double idle_watts; /* a first guess at the power between work */
    double idle_deviation;
    bool has_seen_idle; /* or else the guess is that of a typical board */
    double highest_watts;
} ergi_zones;

void ergi_zones_free(ergi_zones *zones);

/* After the last reading and replay. */
erg_status ergi_zones_build(ergi_zones *zones);

/* `busy` has the stretches with work, in order. */
void ergi_zones_measure_work(ergi_zones *zones, const ergi_segments *busy);

bool ergi_zones_are_clean(const ergi_zones *zones, double start, double end);

/* Whether work, or its tail, falls between the two times. */
bool ergi_zones_show_work(const ergi_zones *zones, const ergi_segments *busy, double start,
                          double end);

/* The samples of a replay's steady loop, or else its whole ticks. There may be none. */
ergi_summary ergi_zones_loop_watts(const ergi_zones *zones, const erg_replay *replay);

#endif
