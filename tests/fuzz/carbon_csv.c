/* CSV files of carbon intensity, without hints and with them. */
#include "fuzz/fuzz.h"

#include "store/carbon/file.h"

#include <math.h>
#include <stdlib.h>

static void check_mean(const cli_series *series, double start, double end, double highest) {
    double mean = NAN;
    const cli_period *last = NULL;
    char *failure = cli_series_mean(series, start, end, &mean, &last);
    EXPECT(failure || (mean >= 0 && mean <= highest * (1 + 1e-6)));
    EXPECT(failure || (last >= series->periods && last < series->periods + series->count));
    free(failure);
}

static void check_series(const cli_series *series) {
    EXPECT(series->count > 0);
    double highest = 0;
    for (size_t i = 0; i < series->count; i++) {
        const cli_period *period = &series->periods[i];
        EXPECT(isfinite(period->start) && period->start < period->end);
        EXPECT(isfinite(period->end) || series->is_yearly);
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

static double an_hour_ahead(double seconds) {
    return seconds - 3600;
}

void fuzz_carbon_csv(char *data, size_t size) {
    static const cli_carbon_hints hints[] = {
        {0}, {.place = "FR", .column = "co2", .order = CLI_DAY_FIRST, .to_utc = an_hour_ahead}};
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) {
        char *text = fuzz_exact_copy(data, size + 1);
        cli_series series;
        char *failure = cli_parse_carbon_file(text, size, &hints[i], &series);
        free(text);
        if (!failure)
            check_series(&series);
        free(failure);
        free(series.periods);
    }
}
