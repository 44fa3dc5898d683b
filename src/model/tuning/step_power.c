#include "model/tuning/step_power.h"

#include "model/sensor_model.h"
#include "model/statistics.h"

/* An H100's samples ignore a load for its first 4 ms. */
static const double dead_seconds = 0.006;
/* By this factor the true lag may differ from the sensor model's. */
static const double lag_tolerance = 1.2;

enum { MOST_SAMPLES = 64 };

/* Between two samples the reading closes a known part of its distance to the load's power. They are
 * whole periods apart, whatever their stamps say: an H100 stamps every fifth one 10 ms late. */
static double fit(const ergi_point *samples, size_t count, double period, double lag,
                  ergi_summary *steps) {
    double moved = 0, parts = 0;
    for (size_t i = 1; i < count; i++) {
        double periods = fmax(1, floor((samples[i].time - samples[i - 1].time) / period + 0.2));
        double left = ergi_response_remainder((ergi_response){.lag = lag}, periods * period);
        double step = samples[i].value - left * samples[i - 1].value;
        moved += step;
        parts += 1 - left;
        ergi_summary_add(steps, step / (1 - left));
    }
    return moved / parts;
}

bool ergi_step_power(const ergi_series *samples, const erg_sensor_model *model, double start,
                     double end, double *watts, double *error) {
    double period = model->power_period_seconds, lag = model->power_lag_seconds;
    double from = start + dead_seconds - model->power_delay_seconds;
    ergi_point items[MOST_SAMPLES];
    size_t first = 0, last = 0;
    /* Where the samples' clock is known, those that missed it cannot be placed. */
    for (size_t i = ERGI_FIRST_FROM(samples, from);
         i < samples->count && samples->items[i].time < end && last < MOST_SAMPLES; i++)
        if (samples->items[i].is_punctual || !ergi_is_measured_board(model))
            items[last++] = samples->items[i];
    /* A late stamp can place a sample within the load that was taken before it. */
    if (first + 1 < last && items[first + 1].time - period < from)
        first++;
    if (last < first + 2)
        return false;
    /* A longer load can spare its start, where the board is least settled. */
    first += (last - first) / 3;
    ergi_summary steps = {0}, unused = {0};
    *watts = fit(items + first, last - first, period, lag, &steps);
    double bias = fit(items + first, last - first, period, lag * lag_tolerance, &unused) - *watts;
    double scatter = ERGI_Z95 * ergi_summary_deviation(&steps) / sqrt((double)steps.count);
    *error = hypot(bias, steps.count > 1 ? scatter : 0);
    return *watts > 0 && isfinite(*watts);
}
