#include "store/carbon/series.h"

#include "common/text.h"
#include "store/carbon/dates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { NEIGHBOURS = 4, FEWEST_THINNED_VALUES = 4 };

/* Months differ in length, and so do days when the clocks change. */
#define GAP_STEPS 1.5
/* Yearly figures are published a year or two late. */
#define YEARLY_LIFE_SECONDS (4 * 365.25 * 86400)

static int by_time_and_line(const void *a, const void *b) {
    const carbon_period *first = a, *second = b;
    int order = compare_doubles(&first->start, &second->start);
    return order ? order : (first->line > second->line) - (first->line < second->line);
}

static void merge_equal_times(carbon_series *series) {
    size_t kept = 0;
    for (size_t i = 0; i < series->count; i++) {
        const carbon_period *next = &series->periods[i];
        carbon_period *last = kept ? &series->periods[kept - 1] : NULL;
        if (!last || last->start != next->start)
            series->periods[kept++] = *next;
        else if (isnan(last->grams_per_kwh))
            *last = *next;
        else if (fabs(last->grams_per_kwh - next->grams_per_kwh) > 0 && !last->rival_line)
            last->rival_line = next->line;
    }
    series->count = kept;
}

/* Some files have rows more often than this column has values. */
static bool is_thinned(const carbon_series *series) {
    size_t values = 0;
    for (size_t i = 0; i < series->count; i++) {
        if (isnan(series->periods[i].grams_per_kwh))
            continue;
        if (i > 0 && !isnan(series->periods[i - 1].grams_per_kwh))
            return false;
        values++;
    }
    return values >= FEWEST_THINNED_VALUES;
}

static void drop_empty_periods(carbon_series *series) {
    size_t kept = 0;
    for (size_t i = 0; i < series->count; i++)
        if (!isnan(series->periods[i].grams_per_kwh))
            series->periods[kept++] = series->periods[i];
    series->count = kept;
}

/* The usual time between the rows around one, since a file may change its resolution. */
static double step_near(const double *times, size_t count, size_t row) {
    double steps[2 * NEIGHBOURS + 1];
    size_t found = 0;
    for (size_t i = row > NEIGHBOURS ? row - NEIGHBOURS : 0; i + 1 < count && i <= row + NEIGHBOURS;
         i++)
        steps[found++] = times[i + 1] - times[i];
    qsort(steps, found, sizeof *steps, compare_doubles);
    return steps[(found - 1) / 2];
}

/* A step of a month becomes the length of the month that holds the time. */
static double calendar_step(double step, double time) {
    const double day = 86400;
    struct tm fields;
    if (!(step > 27.5 * day && step < 31.5 * day) || !gmtime_r(&(time_t){(time_t)time}, &fields))
        return step;
    time_t start =
        timegm(&(struct tm){.tm_year = fields.tm_year, .tm_mon = fields.tm_mon, .tm_mday = 1});
    time_t end =
        timegm(&(struct tm){.tm_year = fields.tm_year, .tm_mon = fields.tm_mon + 1, .tm_mday = 1});
    return difftime(end, start);
}

static void set_extents(carbon_series *series, bool times_are_ends) {
    size_t count = series->count;
    double *times = xresize(NULL, count, sizeof *times);
    for (size_t i = 0; i < count; i++)
        times[i] = series->periods[i].start;
    for (size_t i = 0; i < count; i++) {
        /* Past either end of the file this wraps round, or reaches `count`. */
        size_t other = times_are_ends ? i - 1 : i + 1;
        double length = other < count ? fabs(times[other] - times[i]) : INFINITY;
        if (series->is_yearly) {
            length = fmin(length, YEARLY_LIFE_SECONDS);
        } else {
            double step = step_near(times, count, other < i ? other : i);
            double middle = times[i] + (times_are_ends ? -step : step) / 2;
            length = length > GAP_STEPS * step ? calendar_step(step, middle) : length;
        }
        series->periods[i].start = times_are_ends ? times[i] - length : times[i];
        series->periods[i].end = times_are_ends ? times[i] : times[i] + length;
    }
    free(times);
}

char *series_settle(carbon_series *series, bool times_are_ends) {
    if (series->count > 0)
        qsort(series->periods, series->count, sizeof *series->periods, by_time_and_line);
    merge_equal_times(series);
    if (series->is_yearly || is_thinned(series))
        drop_empty_periods(series);
    if (series->count == 0)
        return text_format("no row has an intensity");
    if (series->count == 1 && !series->is_yearly)
        return text_format("line %zu: a single time does not say how long its intensity holds; add "
                           "rows, or use --carbon-intensity",
                           series->periods[0].line);
    set_extents(series, times_are_ends && !series->is_yearly);
    return NULL;
}

short_text series_year(const carbon_period *period) {
    short_text year = spell_date(period->start + 86400); /* in any zone */
    year.text[strlen("2024")] = '\0';
    return year;
}

/* The first period that ends after `time`, or series->count. */
static size_t find_period(const carbon_series *series, double time) {
    size_t low = 0;
    for (size_t high = series->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (series->periods[middle].end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static char *check_period(const carbon_series *series, size_t index, double time) {
    const carbon_period *period = &series->periods[index];
    if (series->is_yearly && index > 0 && (index == series->count || time < period->start))
        return text_format("line %zu: its latest year before the run is %s, which is too long "
                           "before %.4s; take a newer table, or give --carbon-intensity",
                           period[-1].line, series_year(&period[-1]).text, spell_date(time).text);
    if (index == series->count)
        return text_format("line %zu: it ends at %s, and the run needs %s", period[-1].line,
                           spell_date(period[-1].end).text, spell_date(time).text);
    if (!(time >= period->start) && index == 0)
        return text_format("line %zu: it starts at %s, and the run needs %s", period->line,
                           spell_date(period->start).text, spell_date(time).text);
    if (time < period->start)
        return text_format(
            "line %zu: the run falls in a gap between this row and line %zu, from %s "
            "to %s; fill it in",
            period->line, period[-1].line, spell_date(period[-1].end).text,
            spell_date(period->start).text);
    if (period->rival_line)
        return text_format(
            "line %zu: it gives %s another intensity than line %zu does; keep one, choose a zone "
            "with --country, or add UTC offsets if the clocks went back",
            period->rival_line, spell_date(period->start).text, period->line);
    if (isnan(period->grams_per_kwh))
        return text_format("line %zu: there is a gap, as %s has no intensity; fill it in",
                           period->line, spell_date(period->start).text);
    return NULL;
}

char *series_mean(const carbon_series *series, double start, double end, double *grams_per_kwh,
                  const carbon_period **last) {
    double sum = 0, time = start;
    size_t index = find_period(series, start);
    do {
        char *failure = check_period(series, index, time);
        if (failure)
            return failure;
        *last = &series->periods[index++];
        double until = fmin(end, (*last)->end);
        sum += (*last)->grams_per_kwh * (until - time);
        time = until;
    } while (time < end);
    *grams_per_kwh = end > start ? sum / (end - start) : (*last)->grams_per_kwh;
    return NULL;
}
