/* What the headings of a carbon table say: which columns count, and in which unit and zone. */
#ifndef STORE_CARBON_HEADINGS_H
#define STORE_CARBON_HEADINGS_H

#include "store/field.h"

enum { NO_COLUMN = -1, MOST_PLACE_COLUMNS = 8 };

typedef struct {
    int date;
    int clock; /* where it is not in the date's cell */
    int intensity;
    int unit;
    int places[MOST_PLACE_COLUMNS];
    size_t place_count;
    bool gives_ends;
    double factor;         /* to g/kWh; NaN if the heading and the layout name no unit */
    double offset_seconds; /* NaN if the heading names no zone */
    bool is_utc;           /* its zone is given from UTC, and not by an abbreviation */
    const char *zone;      /* the layout's, or NULL */
} table_columns;

static inline const char *cell_at(text_list row, int column) {
    return column >= 0 && (size_t)column < row.count ? row.items[column] : "";
}

/* Whether the row may be the header. `wanted` is part of the intensity's heading, or NULL. */
bool headings_name_intensity(text_list row, const char *wanted);

/* False unless `first` has a date under one of the headings. */
bool headings_find_times(text_list header, text_list first, table_columns *columns);

/* The others. Returns NULL, or the cause of a failure, which the caller frees. */
char *headings_find_values(text_list header, const char *wanted, table_columns *columns);

/* From a unit such as "lb CO2/MWh" to g/kWh; NaN if the text names none. */
double unit_factor(const char *text);

#endif
