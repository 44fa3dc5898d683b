/* A recording's power and spans, thinned to what a page can hold. Times count from the run's start,
 * and each is given as the ticks since the one before it. A failure is left in the reader. */
#ifndef RENDER_HTML_TIMELINE_H
#define RENDER_HTML_TIMELINE_H

#include "store/contents.h"

#include <jansson.h>

typedef struct {
    recording_reader *reader;
    const run_summary *summary;
    const json_t *result;
    double start;
    double seconds;
    size_t shown_count;
    json_t **devices; /* in the summary's order; NULL for one that is not shown */
} html_timeline;

/* Gives each device a "power". Its "points" are pairs of a time and hundredths of a watt. */
void timeline_add_power(html_timeline *timeline);

/* Adds to each device's "lanes". A lane's "spans" are fives: a start, a length, an index into the
 * "names" of the lane's kind, how many spans it stands for, and the percentage that they fill. */
void timeline_add_lanes(html_timeline *timeline, json_t *names);

#endif
