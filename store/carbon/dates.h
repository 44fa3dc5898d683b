/* Dates and times as people and spreadsheets spell them. */
#ifndef STORE_CARBON_DATES_H
#define STORE_CARBON_DATES_H

#include <stdbool.h>

typedef enum { CLI_ORDER_UNKNOWN, CLI_DAY_FIRST, CLI_MONTH_FIRST } cli_date_order;

typedef struct {
    int year, month, day;
    double seconds;        /* after that day's start */
    double offset_seconds; /* east of UTC; NaN if it names no zone */
    bool has_clock;
    bool is_year;        /* and nothing else */
    bool may_be_swapped; /* such as 01/02/2024, whose first number is in `day` */
} cli_date;

bool cli_parse_date(const char *text, cli_date *date);

/* Seconds east of UTC in a heading such as "Time (GMT-5)"; NaN unless it names exactly one zone. */
double cli_offset_named(const char *heading);

/* The order that the date itself rules in, if it rules the other out. */
cli_date_order cli_date_order_shown(const cli_date *date);

/* Seconds since 1970 on the date's own clock; NaN if there is no such day. */
double cli_date_seconds(const cli_date *date, cli_date_order order);

typedef struct {
    char text[32];
} cli_time_text;

/* "2024-01-31 12:00 UTC" */
cli_time_text cli_describe_time(double unix_seconds);

#endif
