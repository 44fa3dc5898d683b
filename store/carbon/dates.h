/* Dates and times in a table, through the C library's formats and zones. */
#ifndef STORE_CARBON_DATES_H
#define STORE_CARBON_DATES_H

#include "common/text.h"

/* Of a date such as 01/02/2024. */
typedef enum { ORDER_UNKNOWN, DAY_FIRST, MONTH_FIRST } date_order;

typedef struct {
    double seconds;        /* since 1970, on its own clock */
    double offset_seconds; /* of that clock, east of UTC; NaN if it names no zone */
    bool has_clock;
    bool starts_month;
    bool starts_year;
} table_date;

bool date_parse(const char *text, date_order order, table_date *date);

/* Of the zone that is the whole text, such as "Z", "+01:00", "GMT-5" or "EST"; else NaN. */
double zone_offset(const char *text);

/* Whether the system knows a zone such as Europe/Paris. */
bool zone_is_known(const char *name);

/* Changes times from that zone's clock to UTC. No other thread may be running. */
void zone_convert(const char *name, double *const *times, size_t count);

/* "2024-01-31 12:00 UTC" */
short_text spell_date(double unix_seconds);

#endif
