#include "store/carbon/table.h"

#include "common/arena.h"
#include "common/limits.h"
#include "store/carbon/countries.h"
#include "store/carbon/headings.h"
#include "store/carbon/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* No grid, and no marginal plant, is dirtier. */
#define HIGHEST_GRAMS_PER_KWH 3000.0

/* A row in both of the ways that a table may be written. One has to fit every row. */
typedef struct {
    size_t line;
    table_date dates[2]; /* with the day first, and the month */
    double grams[2];     /* with a decimal point, and a comma; infinite where it does not fit */
} entry;

/* The first row that rules each way out, and the first that reads both ways. */
typedef struct {
    char *misfits[2];
    size_t misfit_lines[2];
    char *ambiguity;
} reading_choice;

typedef struct {
    const carbon_hints *hints;
    char delimiter;
    text_list header;
    size_t header_line;
    text_list subheadings; /* under it, where they may give its units */
    table_columns columns;
    bool is_in_body;
    const char *places[MOST_PLACE_COLUMNS]; /* the first that each column names */
    reading_choice orders, marks;
    entry *entries;
    size_t count;
    char *failure;
} table_reader;

static bool is_missing(const char *text) {
    static const char *const words[] = {"", "-", "--", "na", "n/a", "nan", "nd", "null", "none"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return *text == '#';
}

/* An intensity has at most one mark between its thousands. */
static double parse_grams(const char *text, char mark, double factor) {
    if (is_missing(text))
        return NAN;
    char plain[64], *rest;
    size_t lead = strspn(text, "0123456789");
    bool is_grouped = lead > 0 && lead <= 3 && *text != '0' && text[lead] && text[lead] != mark &&
                      strchr(".,' ", text[lead]) && strspn(text + lead + 1, "0123456789") == 3;
    snprintf(plain, sizeof plain, "%.*s%s", (int)lead, text, text + lead + is_grouped);
    if (strchr(plain, mark == '.' ? ',' : '.') || strpbrk(plain, "xX"))
        return INFINITY;
    if (strchr(plain, ','))
        *strchr(plain, ',') = '.';
    double grams = strtod(plain, &rest) * factor;
    return !*rest && grams >= 0 && grams <= HIGHEST_GRAMS_PER_KWH ? grams : INFINITY;
}

/* `misfit` and `ambiguity` go on from the text. */
static void note_readings(reading_choice *choice, size_t line, const char *text,
                          const double values[2], const char *misfit, const char *ambiguity) {
    for (int i = 0; i < 2; i++) {
        if (isinf(values[i]) && !choice->misfits[i]) {
            choice->misfits[i] = text_format("line %zu: '%.70s' %s", line, text, misfit);
            choice->misfit_lines[i] = line;
        }
    }
    if (fabs(values[0] - values[1]) > 0 && !choice->ambiguity)
        choice->ambiguity =
            text_format("line %zu: '%.70s' is ambiguous, %s", line, text, ambiguity);
}

/* `given` is the way that the user or the layout gives, or -1. Frees the choice. */
static char *choose_reading(reading_choice *choice, int given, int *chosen) {
    /* Where neither fits, the one that went further was meant. */
    *chosen = given >= 0
                  ? given
                  : choice->misfits[0] &&
                        (!choice->misfits[1] || choice->misfit_lines[1] > choice->misfit_lines[0]);
    bool is_open = given < 0 && !choice->misfits[0] && !choice->misfits[1];
    const char *cause = is_open ? choice->ambiguity : choice->misfits[*chosen];
    char *failure = cause ? text_format("%s", cause) : NULL;
    free(choice->misfits[0]);
    free(choice->misfits[1]);
    free(choice->ambiguity);
    return failure;
}

static bool is_in_place(table_reader *self, const csv_line *row) {
    const char *wanted = self->hints->place;
    for (size_t i = 0; i < self->columns.place_count; i++) {
        const char *cell = cell_at(row->cells, self->columns.places[i]);
        if (*cell && !self->places[i])
            self->places[i] = intern(cell);
        if (wanted && country_is_same(cell, wanted))
            return true;
        if (!wanted && *cell && strcasecmp(cell, self->places[i]) != 0 && !self->failure)
            self->failure = text_format(
                "line %zu: it has rows for both '%.60s' and '%.60s'; choose one with --country",
                row->line, self->places[i], cell);
    }
    return !wanted;
}

static void add_entry(table_reader *self, const csv_line *row) {
    const table_columns *columns = &self->columns;
    const char *day = cell_at(row->cells, columns->date),
               *clock = cell_at(row->cells, columns->clock);
    const char *value = cell_at(row->cells, columns->intensity);
    /* A note, a total or the header again. A row of data that is passed over leaves a gap. */
    if (!strpbrk(day, "0123456789") ||
        (!*value && !strchr("0123456789", *day) && !date_parse(day, DAY_FIRST, &(table_date){0})) ||
        strcmp(day, cell_at(self->header, columns->date)) == 0)
        return;
    /* A long table has a row for each variable, with its unit. */
    double factor =
        isnan(columns->factor) ? unit_factor(cell_at(row->cells, columns->unit)) : columns->factor;
    if (isnan(factor) || !is_in_place(self, row) || self->failure)
        return;
    if (row->cells.count > self->header.count)
        self->failure =
            text_format("line %zu: it has %zu cells, and the header %zu; put quotes "
                        "around a cell that holds '%c'",
                        row->line, row->cells.count, self->header.count, self->delimiter);
    else if (self->count == LIMIT_CARBON_ROWS)
        self->failure = text_format("line %zu: there are more rows than the limit of %d", row->line,
                                    LIMIT_CARBON_ROWS);
    /* A period such as "12:00-13:00" is no offset, and counts from its start. */
    int start = 0, end = 0;
    (void)sscanf(clock, "%*2[0-9]:%*2[0-9]%n%*[ -]%*2[0-9]:%*2[0-9]%n", &start, &end);
    char moment[128];
    snprintf(moment, sizeof moment, "%.70s%s%.*s", day, *clock ? " " : "",
             end > 0 && !clock[end] ? start : 40, clock);
    entry next = {row->line,
                  .grams = {parse_grams(value, '.', factor), parse_grams(value, ',', factor)}};
    double times[2];
    for (int i = 0; i < 2; i++)
        times[i] =
            date_parse(moment, DAY_FIRST + i, &next.dates[i]) ? next.dates[i].seconds : INFINITY;
    note_readings(&self->orders, row->line, moment, times,
                  "is not a date such as 2024-01-31 12:00, "
                  "or not in the order of the others",
                  "as the day or the month may come first; give --carbon-dates dmy or mdy");
    /* Between commas, a point is a decimal one. */
    if (self->delimiter == ',' && strchr(value, '.'))
        next.grams[1] = INFINITY;
    note_readings(&self->marks, row->line, value, next.grams,
                  "is not an intensity from 0 to 3000 g/kWh, written as the others are",
                  "as its mark may be a decimal one or group thousands; write it without grouping, "
                  "or with another number of decimals");
    self->entries = xgrow(self->entries, self->count, sizeof next);
    self->entries[self->count++] = next;
}

static text_list kept_copy(text_list cells) {
    const char **items = arena_keep(xresize(NULL, cells.count, sizeof(char *)));
    for (size_t i = 0; i < cells.count; i++)
        items[i] = intern(cells.items[i]);
    return (text_list){items, cells.count};
}

static char *settle_columns(table_reader *self) {
    table_columns *columns = &self->columns;
    char *failure = headings_find_values(self->header, self->hints->column, columns);
    if (failure)
        return failure;
    const char *heading = cell_at(self->header, columns->intensity);
    if (isnan(columns->factor))
        columns->factor = unit_factor(cell_at(self->subheadings, columns->intensity));
    if (fabs(columns->factor / self->hints->factor - 1) > 1e-9 && self->hints->factor > 0)
        return text_format("'%.99s' has another unit than --carbon-unit gives", heading);
    if (self->hints->factor > 0)
        columns->factor = self->hints->factor;
    if (isnan(columns->factor) && columns->unit == NO_COLUMN)
        return text_format("the unit of '%.99s' is unknown; give it, as in --carbon-unit g/kWh or "
                           "--carbon-unit lb/MWh",
                           heading);
    if (self->hints->place && columns->place_count == 0)
        return text_format("no heading names a country or a zone, so leave --country out");
    return NULL;
}

/* The header is the last row with an intensity's heading before one that has a date. */
static bool take_row(const csv_line *row, void *user) {
    table_reader *self = user;
    if (!self->is_in_body && headings_find_times(self->header, row->cells, &self->columns)) {
        char *failure = settle_columns(self);
        self->failure = failure ? text_format("line %zu: %s", self->header_line, failure) : NULL;
        self->is_in_body = true;
        free(failure);
    }
    if (self->is_in_body && !self->failure) {
        add_entry(self, row);
    } else if (!self->is_in_body && *row->cells.items[0] == '\0' && self->header.count > 0 &&
               *self->header.items[0] != '\0') {
        self->subheadings = kept_copy(row->cells);
    } else if (!self->is_in_body && headings_name_intensity(row->cells, self->hints->column)) {
        self->header = kept_copy(row->cells);
        self->header_line = row->line;
        self->subheadings.count = 0;
    }
    return !self->failure &&
           (self->is_in_body || row->offset < LIMIT_CARBON_HEADER_KIBIBYTES << 10);
}

static char *read_entries(table_reader *self, const char *text) {
    size_t header_line = 0;
    /* A comma comes last, since it is also part of numbers and headings. */
    for (const char *delimiter = "\t;|,"; *delimiter; delimiter++) {
        *self = (table_reader){self->hints, *delimiter, .is_in_body = false};
        char *failure = csv_read_lines(text, *delimiter, take_row, self);
        if (self->is_in_body || (failure && self->header_line))
            return failure ? failure : self->failure;
        header_line = header_line ? header_line : self->header_line;
        free(failure);
    }
    if (header_line)
        return text_format("line %zu: no column under this header holds dates that can be read, "
                           "such as 2024-01-31 12:00",
                           header_line);
    if (self->hints->column)
        return text_format("no heading holds '%s'", self->hints->column);
    return text_format(
        "no header names a date and an intensity, as 'datetime,gCO2/kWh' does; add "
        "one within the first %d KiB and %d columns, or name the intensity's heading "
        "with --carbon-column",
        LIMIT_CARBON_HEADER_KIBIBYTES, LIMIT_CARBON_COLUMNS);
}

static char *add_periods(const table_reader *self, int order, int mark, carbon_series *series) {
    const table_columns *columns = &self->columns;
    const char *zone = self->hints->zone ? self->hints->zone : columns->zone;
    double offset = columns->is_utc || !self->hints->zone ? columns->offset_seconds : NAN;
    double **local = xresize(NULL, self->count, sizeof(double *));
    size_t local_count = 0, local_line = 0;
    bool is_monthly = series->is_yearly = true;
    series->periods = xresize(NULL, self->count, sizeof *series->periods);
    for (const entry *next = self->entries; next < self->entries + self->count; next++) {
        const table_date *date = &next->dates[order];
        double own = isnan(date->offset_seconds) ? offset : date->offset_seconds;
        carbon_period *period = &series->periods[series->count++];
        *period = (carbon_period){date->seconds - (isnan(own) ? 0 : own), 0, next->grams[mark],
                                  next->line, 0};
        if (isnan(own))
            local[local_count++] = &period->start;
        local_line = local_line || !isnan(own) ? local_line : next->line;
        series->is_yearly &= date->starts_year;
        is_monthly &= date->starts_month;
    }
    bool can_convert = zone && zone_is_known(zone);
    if (can_convert)
        zone_convert(zone, local, local_count);
    free(local);
    /* A few hours are nothing to a month. */
    if (local_count > 0 && !can_convert && !is_monthly)
        return text_format("line %zu: the zone of this time under '%.99s' is unknown or ambiguous; "
                           "give it, as in --carbon-timezone Europe/Paris or UTC",
                           local_line, cell_at(self->header, columns->date));
    return series_settle(series, columns->gives_ends);
}

char *carbon_table_parse(const char *text, size_t bytes, const carbon_hints *hints,
                         carbon_series *series) {
    *series = (carbon_series){0};
    if (strlen(text) != bytes)
        return text_format("it is a workbook, UTF-16 or not text at all; save it as CSV in UTF-8");
    table_reader self = {.hints = hints};
    int order, mark;
    char *failures[] = {read_entries(&self, text), NULL, NULL, NULL};
    failures[1] = choose_reading(&self.orders, (int)hints->order - DAY_FIRST, &order);
    failures[2] = choose_reading(&self.marks, -1, &mark);
    if (self.count == 0 && hints->place && self.places[0])
        failures[3] = text_format("no row is for '%s'; the first is for '%.60s'", hints->place,
                                  self.places[0]);
    else if (self.count == 0)
        failures[3] = text_format("no row has a date, and an intensity in a unit such as g/kWh");
    char *failure = NULL;
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        free(failure ? failures[i] : NULL);
        failure = failure ? failure : failures[i];
    }
    failure = failure ? failure : add_periods(&self, order, mark, series);
    series->heading = cell_at(self.header, self.columns.intensity);
    free(self.entries);
    return failure;
}
