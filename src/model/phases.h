/* The power of periodic work, on a sensor that sees only a part of each tick. Work that beats with
 * the tick shows it one phase again and again. So the work is shifted by pauses, and each reading
 * stands for the phases nearest to its own. */
#ifndef ERGI_MODEL_PHASES_H
#define ERGI_MODEL_PHASES_H

#include "model/timeline.h"

typedef struct {
    double phase; /* 0 to 1; first, for sorting */
    double time;
    double tick;       /* its number */
    double resumed_at; /* of the work that it saw */
    double watts;
} ergi_phase_reading;

/* Sums for a line through the ticks' times, each of which a poll places only roughly. */
typedef struct {
    double first_time, latest_time, latest_tick;
    double count, ticks, times, squares, products;
} ergi_tick_line;

/* Starts as {0}; free(phases.readings.items) ends it. */
typedef struct {
    ERGI_ARRAY(ergi_phase_reading) readings;
    ergi_tick_line line;
    double from; /* earlier readings are left out */
    unsigned shifts;
    /* As of the latest reading: */
    double watts;
    double watts_error;
    bool has_seen_all;
    bool wants_shift; /* the readings since the latest pause have gone through a whole period */
} ergi_phases;

/* Whether work of that period can hide from this sensor. */
bool ergi_phases_matter(const ergi_timeline *timeline, double period);

/* Takes the new readings of work that has run without a pause since `resumed_at`. */
erg_status ergi_phases_update(ergi_phases *phases, const ergi_timeline *timeline, double resumed_at,
                              double period);

/* When work that paused at `now` is to resume. */
double ergi_phases_shift(ergi_phases *phases, const ergi_timeline *timeline, double now,
                         double period);

#endif
