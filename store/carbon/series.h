/* Carbon intensity over time. */
#ifndef STORE_CARBON_SERIES_H
#define STORE_CARBON_SERIES_H

#include "store/carbon/columns.h"

typedef struct {
    double start, end;    /* seconds since 1970 */
    double grams_per_kwh; /* NaN if the row has none */
    size_t line;
    size_t rival_line; /* gives the same time another value; or 0 */
} cli_period;

/* free(series.periods) ends it. */
typedef struct {
    cli_period *periods;
    size_t count;
    bool is_yearly;
    bool assumes_utc;
    bool assumes_unit;
    char heading[CLI_HEADING_BYTES];
} cli_series;

/* Both return NULL, or the cause of a failure, which the caller frees. */

/* Takes periods that have one time each, in `start`. Sorts them and works out their extents. */
char *cli_series_settle(cli_series *series, bool times_are_ends);

/* The mean intensity between two times, which may be equal. Of a yearly series, a year that is
 * missing takes the last one before it. *last is the last period that counted. */
char *cli_series_mean(const cli_series *series, double start, double end, double *grams_per_kwh,
                      const cli_period **last);

#endif
