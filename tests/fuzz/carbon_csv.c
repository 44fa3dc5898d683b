/* CSV files of carbon intensity, without hints and with them. */
#include "fuzz/fuzz.h"

#include "common/arena.h"
#include "store/carbon/table.h"

#include <math.h>
#include <stdlib.h>

static void check_mean(const carbon_series *series, double start, double end, double highest) {
    double mean = NAN;
    const carbon_period *last = NULL;
    char *failure = series_mean(series, start, end, &mean, &last);
    EXPECT(failure || (mean >= 0 && mean <= highest * (1 + 1e-6)));
    EXPECT(failure || (last >= series->periods && last < series->periods + series->count));
    free(failure);
}

static void check_series(const carbon_series *series) {
    EXPECT(series->count > 0);
    double highest = 0;
    for (size_t i = 0; i < series->count; i++) {
        const carbon_period *period = &series->periods[i];
        EXPECT(isfinite(period->start) && period->start < period->end);
        EXPECT(isfinite(period->end));
        EXPECT(i == 0 || period[-1].end <= period->start);
        EXPECT(!(period->grams_per_kwh < 0) && !isinf(period->grams_per_kwh));
        highest = fmax(highest, period->grams_per_kwh);
    }
    double start = series->periods[0].start, end = series->periods[series->count - 1].start;
    check_mean(series, start, end, highest);
    check_mean(series, start, start, highest);
    check_mean(series, start - 1, start + 1, highest);
    check_mean(series, (start + end) / 2, end + 1e8, highest);
}

void fuzz_carbon_csv(char *data, size_t size) {
    static const carbon_hints hints[] = {
        {0}, {.place = "FR", .column = "co2", .order = DAY_FIRST, .zone = "UTC", .factor = 1}};
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) {
        char *text = fuzz_exact_copy(data, size + 1);
        carbon_series series;
        char *failure = carbon_table_parse(text, size, &hints[i], &series);
        free(text);
        if (!failure)
            check_series(&series);
        free(failure);
        free(series.periods);
        arena_release();
    }
}
