/* Time cut at the edges of all work. Regions and kernels both reach the estimator in this form. */
#ifndef ERGI_MODEL_SEGMENTS_H
#define ERGI_MODEL_SEGMENTS_H

#include "base/array.h"

/* A gap that is shorter than this shows no power of its own in any reading. */
#define ERGI_SHORTEST_GAP 0.03

typedef struct {
    double end; /* first, for ergi_first_from() */
    double start;
} ergi_period;

/* In order, and apart. */
typedef ERGI_ARRAY(ergi_period) ergi_periods;

/* Joins it with those that it overlaps. */
erg_status ergi_periods_add(ergi_periods *periods, double start, double end);

/* How much of the time from `start` to `end` they cover. */
double ergi_periods_overlap(const ergi_periods *periods, double start, double end);

typedef struct {
    double start;
    double end;
    uint64_t key; /* of its label */
    bool is_work; /* false for a span that only watches */
    bool is_launch;
} ergi_interval;

/* The time that one term (see terms.h) had in a segment. */
typedef struct {
    uint32_t term;
    float seconds;
} ergi_part;

/* A segment's time belongs to its parts, which are a tracer's kernels, and to its rest, which is a
 * gap or the regions that are open. */
typedef struct {
    double end; /* first, for ergi_first_from() */
    double start;
    size_t first_part;
    uint32_t part_count;
    double share_per_second; /* turns a part's seconds into its share of the segment */
    double rest;             /* the share of the rest */
    uint64_t key;            /* of the rest: the sum of its labels' */
    bool is_work;
    bool is_concurrent; /* more than one launch runs in it */
    bool is_replay;
    bool is_known;    /* the rest's power is known without regression: */
    double watts;     /* that power */
    double deviation; /* and its standard deviation from cell to cell */
    uint32_t term;    /* of the rest otherwise */
    /* The cells that it shows in: see window.h. */
    size_t first_cell;
    size_t end_cell;
    size_t first_exposure;
    double edge_variance; /* of its energy, from its edges */
} ergi_segment;

typedef ERGI_ARRAY(ergi_segment) ergi_segments;

/* Replaces `segments` by adjoining ones from `start` to `end`, without parts. */
erg_status ergi_segments_build(ergi_segments *segments, const ergi_interval *intervals,
                               size_t count, double start, double end);

/* Cuts the segments at the replays' edges, and marks those within. */
erg_status ergi_segments_mark_replays(ergi_segments *segments, const ergi_periods *replays);

#endif
