#include "model/tuning/step_power.h"

#include "model/statistics.h"

/* An H100's samples ignore a load for its first 4 ms. */
static const double dead_seconds = 0.006;
static const double shortest_span = 0.015;
/* By this factor the true lag may differ from the sensor model's. */
static const double lag_doubt = 1.4;

/* Between two samples the reading closes a known part of its distance to the load's power. */
static double fit(const ergi_point *samples, size_t count, double lag, ergi_summary *steps) {
    double moved = 0, parts = 0;
    for (size_t i = 1; i < count; i++) {
        double left =
            ergi_response_remainder((ergi_response){lag, 0}, samples[i].time - samples[i - 1].time);
        double step = samples[i].value - left * samples[i - 1].value;
        moved += step;
        parts += 1 - left;
        if (left < 1)
            ergi_summary_add(steps, step / (1 - left));
    }
    return moved / parts;
}

bool ergi_step_power(const ergi_series *samples, double lag, double start, double end,
                     double *watts, double *error) {
    size_t first = ERGI_FIRST_FROM(samples, start + dead_seconds);
    size_t last = ERGI_FIRST_FROM(samples, end);
    const ergi_point *items = samples->items;
    if (last < first + 2 || items[last - 1].time - items[first].time < shortest_span)
        return false;
    /* A longer load can spare its start, where the board is least settled. */
    first += (last - first) / 4;
    ergi_summary steps = {0}, unused = {0};
    *watts = fit(items + first, last - first, lag, &steps);
    double doubt = fit(items + first, last - first, lag * lag_doubt, &unused) - *watts;
    double scatter = ERGI_Z95 * ergi_summary_deviation(&steps) / sqrt((double)steps.count);
    *error = hypot(doubt, steps.count > 1 ? scatter : 0);
    return *watts > 0 && isfinite(*watts);
}
