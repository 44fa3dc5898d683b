/* The clock on which an energy counter steps, learned from the reads that saw it change. */
#ifndef ERGI_MODEL_TICK_CLOCK_H
#define ERGI_MODEL_TICK_CLOCK_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    ERGI_CLOCK_LEARNING,
    ERGI_CLOCK_LOCKED,
    ERGI_CLOCK_CONTINUOUS, /* the counter changes between any two reads */
    ERGI_CLOCK_FROZEN,
} ergi_clock_state;

/* A tick that two close reads bracketed. */
typedef struct {
    double time;
    double half_width;
    bool follows_previous; /* no tick can have passed unseen since the sighting before */
} ergi_sighting;

enum { ERGI_MAX_SIGHTINGS = 24 };

typedef struct {
    ergi_clock_state state;
    double nominal_period;
    bool is_period_exact; /* the nominal one was measured on such a board */
    double period;
    double phase; /* the time of a recent tick */
    double period_error;
    double best_known;  /* the time about which the sightings fix the clock best */
    double phase_error; /* there */
    double poll_until;  /* reads follow each other closely until then */
    ergi_sighting sightings[ERGI_MAX_SIGHTINGS];
    size_t sighting_count;
    double read_start; /* the latest read; NaN before the first */
    double read_end;
    double changed_after;    /* the start of the last read before the latest change */
    double still_seconds;    /* for which reads have shown one value */
    double learning_seconds; /* for which reads have failed to find the clock */
    double locked_seconds;
    double unsteady_seconds; /* for which no lock has lasted: a few ticks can agree by chance */
    bool watched_closely;    /* since the latest sighting */
    unsigned quick_changes;  /* close reads in a row that each saw a change */
} ergi_tick_clock;

/* A period of 0 expects a counter that is always current. */
ergi_tick_clock ergi_tick_clock_start(double nominal_period, bool is_period_exact);

void ergi_tick_clock_observe(ergi_tick_clock *clock, double start, double end, bool changed);

/* The tick at or before `time`. The clock must be locked. */
double ergi_tick_before(const ergi_tick_clock *clock, double time);

/* The standard deviation of a predicted tick while the period is being learned; 0 if it is exact.
 */
double ergi_tick_drift(const ergi_tick_clock *clock, double tick);

/* How far from its predicted time a tick may be seen. */
double ergi_tick_tolerance(const ergi_tick_clock *clock);

/* By when even a late tick has shown. */
double ergi_tick_surely_shown(const ergi_tick_clock *clock, double tick);

/* When to read the counter next, so that the clock is learned and kept with few reads. With a
 * `spacing` of 0 every tick is read; otherwise one in about that many seconds. */
double ergi_tick_clock_next_read(const ergi_tick_clock *clock, double spacing);

#endif
