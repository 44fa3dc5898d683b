#include "store/carbon/file.h"

#include "common/text.h"
#include "store/carbon/countries.h"
#include "store/carbon/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* No grid, and no marginal plant, is dirtier. Nor is any clean enough to stay below the second. */
#define HIGHEST_GRAMS_PER_KWH 3000.0
#define LOWEST_PEAK_GRAMS_PER_KWH 2.0

typedef struct {
    size_t line;
    const char *date_text;
    const char *value;
    cli_date date;
} entry;

typedef struct {
    const cli_carbon_hints *hints;
    cli_columns columns;
    entry *entries;
    size_t count;
    const char *places[CLI_MAX_PLACE_COLUMNS]; /* the first that each column names */
} reader;

static bool is_in_place(const reader *self, const cli_row *row) {
    const char *wanted = self->hints->place;
    const cli_country *country = wanted ? cli_country_find(wanted) : NULL;
    for (size_t i = 0; wanted && i < self->columns.place_count; i++) {
        const char *cell = cli_cell(row, self->columns.places[i]);
        if (strcasecmp(cell, wanted) == 0 || (country && cli_country_find(cell) == country))
            return true;
    }
    return !wanted;
}

static char *check_one_place(reader *self, const cli_row *row) {
    for (size_t i = 0; i < self->columns.place_count; i++) {
        const char *cell = cli_cell(row, self->columns.places[i]);
        if (*cell && !self->places[i])
            self->places[i] = cell;
        if (*cell && strcasecmp(cell, self->places[i]) != 0)
            return text_format(
                "line %zu: it has rows for both '%.60s' and '%.60s'; choose one with --country",
                row->line, self->places[i], cell);
    }
    return NULL;
}

/* Of the whole text, or of the start of a period such as "12:00-13:00", which is no offset. */
static int clock_length(const char *clock) {
    int start = 0, end = 0;
    (void)sscanf(clock, "%*2[0-9]:%*2[0-9]%n%*[ \xe2\x80\x93-]%*2[0-9]:%*2[0-9]%n", &start, &end);
    return end > 0 && !clock[end] ? start : (int)strnlen(clock, 40);
}

static char *add_row(reader *self, const cli_row *row) {
    const cli_columns *columns = &self->columns;
    entry next = {row->line, cli_cell(row, columns->date), cli_cell(row, columns->intensity), {0}};
    const char *clock = cli_cell(row, columns->clock);
    char moment[128];
    snprintf(moment, sizeof moment, "%.70s%s%.*s", next.date_text, *clock ? " " : "",
             clock_length(clock), clock);
    bool is_date = cli_parse_date(moment, &next.date);
    /* A note, a total or the header again. A row of data that is skipped leaves a gap. */
    if (!is_date && (!strpbrk(next.date_text, "0123456789") ||
                     (!*next.value && !isdigit((unsigned char)*moment))))
        return NULL;
    if (!is_in_place(self, row))
        return NULL;
    if (!is_date)
        return text_format("line %zu: '%s' is not a date such as 2024-01-31 12:00", row->line,
                           moment);
    if (row->count > columns->count)
        return text_format("line %zu: it has %zu cells, and the header %zu; put quotes around a "
                           "cell that holds '%c'",
                           row->line, row->count, columns->count, columns->delimiter);
    if (self->count == LIMIT_CARBON_ROWS)
        return text_format("line %zu: there are more rows than the limit of %d", row->line,
                           LIMIT_CARBON_ROWS);
    self->entries = xgrow(self->entries, self->count, sizeof next);
    self->entries[self->count++] = next;
    return self->hints->place ? NULL : check_one_place(self, row);
}

static char *read_rows(reader *self, char *text) {
    if (self->hints->place && self->columns.place_count == 0)
        return text_format("line %zu: no column names a country or zone, so leave --country out",
                           self->columns.header_line);
    cli_splitter splitter = {.next = text, .delimiter = self->columns.delimiter};
    char *failure = NULL;
    for (cli_row row; !failure && cli_next_row(&splitter, &row);) {
        if (splitter.open_quote_line)
            return text_format("line %zu: a quote opens and never closes",
                               splitter.open_quote_line);
        if (row.is_too_wide)
            return text_format("line %zu: it has more cells than the limit of %d", row.line,
                               LIMIT_CARBON_COLUMNS);
        if (row.line > self->columns.header_line)
            failure = add_row(self, &row);
    }
    if (!failure && self->count == 0 && self->hints->place)
        return text_format("no row is for '%s'; give --country as the file spells it",
                           self->hints->place);
    return failure;
}

static char *settle_order(const reader *self, cli_date_order *order) {
    const entry *doubtful = NULL;
    *order = self->hints->order;
    for (const entry *next = self->entries; !*order && next < self->entries + self->count; next++) {
        *order = cli_date_order_shown(&next->date);
        if (!doubtful && next->date.may_be_swapped && next->date.day != next->date.month)
            doubtful = next;
    }
    if (*order || !doubtful)
        return NULL;
    return text_format("line %zu: '%.70s' is ambiguous, as the day or the month may come first; "
                       "give --carbon-dates dmy or mdy",
                       doubtful->line, doubtful->date_text);
}

/* NaN unless it is a possible intensity. */
static double grams_of(const reader *self, const entry *row, char mark) {
    double factor = isnan(self->columns.factor) ? 1 : self->columns.factor;
    double grams = cli_parse_decimal(row->value, mark) * factor;
    return grams <= HIGHEST_GRAMS_PER_KWH ? grams : NAN;
}

/* The first number that makes sense in one way only decides. */
static char *settle_mark(const reader *self, char *mark) {
    const entry *doubtful = NULL;
    for (const entry *next = self->entries; next < self->entries + self->count; next++) {
        double with_point = grams_of(self, next, '.'), with_comma = grams_of(self, next, ',');
        *mark = isnan(with_point) ? ',' : '.';
        if (isnan(with_point) != isnan(with_comma))
            return NULL;
        if (!doubtful && fabs(with_point - with_comma) > 0)
            doubtful = next;
    }
    *mark = '.';
    if (!doubtful || (self->columns.delimiter == ',' && strchr(doubtful->value, '.')))
        return NULL;
    return text_format("line %zu: '%.40s' is ambiguous, as its mark may be a decimal one or group "
                       "thousands; write it without grouping, or with another number of decimals",
                       doubtful->line, doubtful->value);
}

static double to_utc(const reader *self, const cli_date *date, double seconds, cli_series *series) {
    if (!isnan(date->offset_seconds))
        return seconds - date->offset_seconds;
    if (date->is_year)
        return seconds;
    if (!isnan(self->columns.offset_seconds))
        return seconds - self->columns.offset_seconds;
    series->assumes_utc = !self->hints->to_utc;
    return self->hints->to_utc ? self->hints->to_utc(seconds) : seconds;
}

static char *add_periods(const reader *self, cli_date_order order, char mark, cli_series *series) {
    double peak = 0;
    series->periods = xresize(NULL, self->count, sizeof *series->periods);
    series->is_yearly = true;
    for (const entry *next = self->entries; next < self->entries + self->count; next++) {
        double seconds = cli_date_seconds(&next->date, order), grams = grams_of(self, next, mark);
        if (isnan(seconds))
            return text_format("line %zu: there is no such day as '%.70s'%s", next->line,
                               next->date_text,
                               !next->date.may_be_swapped ? ""
                               : order == CLI_MONTH_FIRST ? " with the month first"
                                                          : " with the day first");
        if (isnan(grams) && !cli_is_missing_number(next->value))
            return text_format("line %zu: '%.40s' is not an intensity from 0 to %.0f g/kWh with "
                               "'%c' as its decimal mark",
                               next->line, next->value, HIGHEST_GRAMS_PER_KWH, mark);
        series->periods[series->count++] =
            (cli_period){.start = to_utc(self, &next->date, seconds, series),
                         .grams_per_kwh = grams,
                         .line = next->line};
        series->is_yearly = series->is_yearly && next->date.is_year;
        peak = fmax(peak, grams);
    }
    if (isnan(self->columns.factor) && peak > 0 && peak < LOWEST_PEAK_GRAMS_PER_KWH)
        return text_format(
            "line %zu: '%s' names no unit, and its values are too low for g/kWh; add "
            "one to the heading, such as kg/kWh",
            self->columns.header_line, self->columns.heading);
    return cli_series_settle(series, self->columns.gives_ends);
}

char *cli_parse_carbon_file(char *text, size_t bytes, const cli_carbon_hints *hints,
                            cli_series *series) {
    *series = (cli_series){0};
    if (strlen(text) != bytes)
        return text_format("it is a workbook, UTF-16 or not text at all; save it as CSV in UTF-8");
    reader self = {.hints = hints};
    cli_date_order order = CLI_ORDER_UNKNOWN;
    char mark = '.';
    char *failure = cli_find_columns(text, hints->column, &self.columns);
    failure = failure ? failure : read_rows(&self, text);
    if (!failure && self.count == 0)
        failure = text_format("no row has a date");
    failure = failure ? failure : settle_order(&self, &order);
    failure = failure ? failure : settle_mark(&self, &mark);
    failure = failure ? failure : add_periods(&self, order, mark, series);
    memcpy(series->heading, self.columns.heading, sizeof series->heading);
    series->assumes_unit = isnan(self.columns.factor);
    free(self.entries);
    return failure;
}
