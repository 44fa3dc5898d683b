/* Carbon intensity over time. */
#ifndef STORE_CARBON_SERIES_H
#define STORE_CARBON_SERIES_H

#include "common/text.h"

typedef struct {
    double start, end;    /* seconds since 1970 */
    double grams_per_kwh; /* NaN if the row has none */
    size_t line;
    size_t rival_line; /* gives the same time another value; or 0 */
} carbon_period;

/* free(series.periods) ends it. */
typedef struct {
    carbon_period *periods;
    size_t count;
    bool is_yearly;
    const char *heading; /* in the arena */
} carbon_series;

/* Of a yearly series. */
short_text series_year(const carbon_period *period);

/* Both return NULL, or the cause of a failure, which the caller frees. */

/* Takes periods that have one time each, in `start`. Sorts them and works out their extents. */
char *series_settle(carbon_series *series, bool times_are_ends);

/* The mean intensity between two times, which may be equal. Of a yearly series, a year that is
 * missing takes the last of the three before it. *last is the last period that counted. */
char *series_mean(const carbon_series *series, double start, double end, double *grams_per_kwh,
                  const carbon_period **last);

#endif
