/* Finds a file's delimiter and header, and what its columns hold. */
#ifndef STORE_CARBON_COLUMNS_H
#define STORE_CARBON_COLUMNS_H

#include "store/carbon/cells.h"

enum { CLI_NO_COLUMN = -1, CLI_MAX_PLACE_COLUMNS = 8, CLI_HEADING_BYTES = 160 };

typedef struct {
    char delimiter;
    size_t header_line;
    size_t count;
    int date;
    int clock; /* where the time of day has a column of its own */
    int intensity;
    int places[CLI_MAX_PLACE_COLUMNS]; /* countries and zones */
    size_t place_count;
    char heading[CLI_HEADING_BYTES]; /* the intensity's */
    double factor;                   /* from its unit to g/kWh; NaN if the file names none */
    double offset_seconds;           /* east of UTC, by the times' heading; NaN if it names none */
    bool gives_ends;                 /* a row's time is the end of its period */
} cli_columns;

/* `wanted` is part of the intensity's heading, or NULL. Returns NULL, or the cause of a failure,
 * which the caller frees. */
char *cli_find_columns(const char *text, const char *wanted, cli_columns *columns);

#endif
