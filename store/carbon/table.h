/* Reads a CSV of carbon intensity, as docs/carbon.md describes it. */
#ifndef STORE_CARBON_TABLE_H
#define STORE_CARBON_TABLE_H

#include "store/carbon/dates.h"
#include "store/carbon/series.h"

/* What the user says of it. Each may be left at zero. */
typedef struct {
    const char *place;  /* the country or zone whose rows count */
    const char *column; /* part of the intensity's heading */
    const char *zone;   /* of times that name none */
    double factor;      /* from its unit to g/kWh */
    date_order order;
} carbon_hints;

/* `text` has a NUL after its `bytes`. Returns NULL, or the cause of a failure, which the caller
 * frees. Free the series after one too. No other thread may be running. */
char *carbon_table_parse(const char *text, size_t bytes, const carbon_hints *hints,
                         carbon_series *series);

#endif
