/* Reads a CSV of carbon intensity, as docs/carbon.md describes it. It touches no file or global. */
#ifndef STORE_CARBON_FILE_H
#define STORE_CARBON_FILE_H

#include "store/carbon/dates.h"
#include "store/carbon/series.h"

/* Each may be left at zero. */
typedef struct {
    const char *place;  /* the country or zone whose rows count */
    const char *column; /* part of the intensity's heading */
    cli_date_order order;
    /* For times that name no zone: from seconds since 1970 on their clock to those in UTC. */
    double (*to_utc)(double seconds);
} cli_carbon_hints;

/* Overwrites `text`, which has a NUL after its `bytes`. Returns NULL, or the cause of a failure,
 * which the caller frees. Free the series after one too. */
char *cli_parse_carbon_file(char *text, size_t bytes, const cli_carbon_hints *hints,
                            cli_series *series);

#endif
