/* Finds the cycle in a stream of events, in one pass and bounded memory. An event that comes once
 * in each cycle marks its start, so every kind of event is tried as that mark. */
#ifndef ANALYSIS_CYCLES_H
#define ANALYSIS_CYCLES_H

#include "analysis/periods.h"

/* A moment, with running sums up to it. */
typedef struct {
    double time;
    double paused_seconds; /* for replays */
    double work_seconds;
    size_t breaks;   /* stretches whose events are unknown */
    uint32_t events; /* these two wrap */
    uint32_t hash;   /* the sum of the events' hashes */
} cycle_mark;

typedef struct {
    cycle_mark *marks;
    size_t count;
    bool is_dropped; /* it came too often to be kept */
} event_history;

typedef struct {
    event_history *kinds;
    size_t kind_count;
    size_t mark_count;
} cycle_finder;

cycle_finder cycle_finder_create(size_t kind_count);
void cycle_finder_destroy(cycle_finder *finder);

/* In order of time. */
void cycle_finder_add(cycle_finder *finder, size_t kind, cycle_mark mark);

/* The steady cycles are measured in blocks, whose spread shows how well their mean is known. */
enum { CYCLE_BLOCKS = 8 };

/* Starts as {0}; free(cycles.steady.items) ends it. */
typedef struct {
    period_list steady; /* each with its block as its group */
    int64_t block_counts[CYCLE_BLOCKS];
    int64_t count;              /* of the steady ones; 0 if there is no cycle */
    int64_t repeats;            /* of all */
    double settled;             /* when start-up ended */
    double work_seconds_before; /* that */
    double events;              /* in a typical one */
    double work_seconds;        /* in those that are like it, with a replay or without */
    double seconds;             /* likewise */
    double typical_share;       /* of those between the first and the last steady one */
    double punctual_share;      /* of all: those that take half to twice the typical time */
    /* The work that the cycles do not explain, as they differ in it or it lies outside them. */
    double odd_seconds;
} cycle_list;

/* The cycles that one kind of event marks. `work_seconds` is all the work there is. */
cycle_list cycles_marked_by(const event_history *history, double work_seconds);

#endif
