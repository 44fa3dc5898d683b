#include "model/polled_power.h"

#include "base/error.h"
#include "model/sensor_model.h"

#include <math.h>

/* Narrows what the polls say of a tick by what the change before predicts. Where the two conflict,
 * the value was published late or the prediction is wrong, and the tick may be at either. */
static void bracket_tick(ergi_polled_power *polled, double period, double earliest, double latest) {
    double apart = (earliest + latest - polled->earliest - polled->latest) / 2;
    double ahead = fmax(1, round(apart / period)) * period;
    double from = polled->earliest + ahead * (1 - ERGI_PERIOD_SPREAD);
    double to = polled->latest + ahead * (1 + ERGI_PERIOD_SPREAD);
    bool agree = from < latest && to > earliest;
    bool is_vague = to - from > period / 2;
    polled->earliest = is_vague ? earliest : agree ? fmax(from, earliest) : fmin(from, earliest);
    polled->latest = agree && !is_vague ? fmin(to, latest) : latest;
}

/* Some drivers give the latest period's mean where the manual promises a second's. */
static void check_window(erg_sensor_model *model, double change, double seconds) {
    double period = model->power_period_seconds;
    double ticks = ceil(seconds / period);
    if (model->power_window_seconds > period &&
        change > 2 * model->power_limit_watts * ticks * period / model->power_window_seconds)
        model->power_window_seconds = period;
}

static erg_status add_change(ergi_polled_power *polled, double period, bool follows,
                             const erg_reading *poll, ergi_series *samples) {
    double earliest = poll->start - period;
    bracket_tick(polled, period, follows ? fmax(polled->polled_at, earliest) : earliest,
                 fmin(fmax(poll->end, poll->start), poll->start + period));
    double tick = fmin((polled->earliest + polled->latest) / 2, poll->start);
    float error = (float)((polled->latest - polled->earliest) / sqrt(12));
    /* The tick before repeated the old value, unless a whole period passed between the polls. */
    if (follows && polled->polled_at > earliest && tick - ergi_series_end(samples) > 1.5 * period)
        ERGI_TRY(
            ergi_series_append(samples, (ergi_point){tick - period, polled->watts, false, error}));
    /* The first reading speaks for the period before it too. */
    if (!follows)
        ERGI_TRY(ergi_series_append(samples, (ergi_point){tick - period, poll->value, false, 0}));
    return ergi_series_append(samples, (ergi_point){tick, poll->value, false, error});
}

erg_status ergi_polled_power_add(ergi_polled_power *polled, erg_sensor_model *model,
                                 const erg_reading *poll, ergi_series *samples) {
    double period = model->power_period_seconds;
    if (polled->has_polled && poll->start <= polled->polled_at)
        return ERG_OK;
    bool follows = polled->has_polled && poll->start - polled->polled_at < 4 * period + 0.25;
    if (follows)
        check_window(model, fabs(poll->value - polled->watts), poll->start - polled->polled_at);
    else
        polled->earliest = polled->latest = poll->start - 1 / ERGI_PERIOD_SPREAD * period;
    if (!follows || poll->value != polled->watts) {
        ERGI_TRY(add_change(polled, period, follows, poll, samples));
    } else {
        /* Ticks that repeat a value cannot be seen. Any next change speaks for a later time. */
        double passed = floor((poll->start - ergi_series_end(samples)) / period - 1.25);
        ergi_point repeat = {ergi_series_end(samples) + passed * period, poll->value, false, 0};
        ERGI_TRY(ergi_series_append(samples, repeat));
    }
    polled->has_polled = true;
    polled->polled_at = poll->start;
    polled->watts = poll->value;
    return ERG_OK;
}
