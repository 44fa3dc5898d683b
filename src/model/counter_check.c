#include "model/counter_check.h"

#include <math.h>
#include <string.h>

static const double shortest_stretch = 0.06;
/* Reads a second from which a counter is being polled, as it is while its clock is learned. Slow
 * reads allow few more. */
static const double polling_rate = 45;
/* A drained counter keeps 19% while it is polled. One far below that has some other fault. */
static const double least_drained = 0.1;
static const double surely_drained = 0.33;
/* Up to here the counter is drained if it keeps more when it is read less. Samples of a load that
 * beats with their clock can be a quarter too high. */
static const double perhaps_drained = 0.75;
/* The power readings may be this much earlier or later than the counter. */
static const double shifts[] = {-0.03, 0, 0.03, 0.06};
/* A reading that has fallen by then may be a long mean, and so still too high. */
static const double trend_seconds = 0.1;
/* One impossible stretch is a leap. Two within this time make the counter false for as long. */
static const double false_seconds = 10;

enum { MOST_RETRIES = 5, POINTS = 16 };

ergi_counter_check ergi_counter_check_start(void) {
    return (ergi_counter_check){.open.joules = NAN,
                                .kept_when_polled = NAN,
                                .kept_otherwise = NAN,
                                .impossible_at = -INFINITY,
                                .poll_until = -INFINITY,
                                .false_until = -INFINITY};
}

static double least_seconds(const ergi_stretch *stretch) {
    return stretch->end.earliest - stretch->start.latest;
}

static double most_seconds(const ergi_stretch *stretch) {
    return stretch->end.latest - stretch->start.earliest;
}

static bool is_polled(const ergi_stretch *stretch) {
    return stretch->reads >= polling_rate * least_seconds(stretch);
}

static double note_impossible(ergi_counter_check *check, const ergi_stretch *stretch) {
    bool is_repeated = stretch->end.latest < check->impossible_at + false_seconds;
    check->impossible_at = stretch->end.latest;
    if (!is_repeated)
        return stretch->start.latest;
    check->false_until = stretch->end.latest + false_seconds;
    return -INFINITY;
}

double ergi_counter_check_step(ergi_counter_check *check, ergi_bracket step, double joules,
                               double ceiling_watts) {
    ergi_stretch stretch = check->open;
    stretch.end = step;
    stretch.joules += joules;
    check->open = (ergi_stretch){.start = step};
    if (isnan(stretch.joules))
        return INFINITY;
    double least = least_seconds(&stretch);
    if (least >= shortest_stretch && stretch.joules > ceiling_watts * most_seconds(&stretch))
        return note_impossible(check, &stretch);
    if (least >=
        fmax(shortest_stretch, (is_polled(&stretch) ? 0.6 : 0.85) * most_seconds(&stretch))) {
        if (check->waiting_count < ERGI_MAX_WAITING_STRETCHES)
            check->waiting[check->waiting_count++] = stretch;
    } else if (2 * (step.latest - step.earliest) > stretch.start.latest - stretch.start.earliest) {
        /* Too vague as yet, and this step would make no sharper start. */
        check->open = stretch;
    }
    return INFINITY;
}

/* Each sample counts for the time before it. NaN where they are missing. */
static double sampled_joules(const ergi_series *samples, double period, double start, double end) {
    double watts = 0;
    for (int i = 0; i < POINTS; i++) {
        double time = start + (end - start) * (i + 0.5) / POINTS;
        size_t next = ERGI_FIRST_FROM(samples, time);
        if (next == samples->count || samples->items[next].time - time > 2 * period + 0.05)
            return NAN;
        watts += samples->items[next].value / POINTS;
    }
    return watts * (end - start);
}

static bool is_long_mean(const erg_sensor_model *model) {
    return model->power_window_seconds > 1.5 * model->power_period_seconds;
}

/* For how long after a stretch the power readings speak of it. */
static double reach(const erg_sensor_model *model) {
    return is_long_mean(model) ? model->power_window_seconds : trend_seconds;
}

static void compare(ergi_counter_check *check, const ergi_stretch *stretch,
                    const erg_sensor_model *model, const ergi_series *samples) {
    double period = model->power_period_seconds;
    double start = stretch->start.latest;
    double end = stretch->end.earliest;
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < ERGI_COUNT_OF(shifts); i++) {
        double shift = is_long_mean(model) ? (double)i * reach(model) / 3 : shifts[i];
        double joules = sampled_joules(samples, period, start + shift, end + shift);
        if (!(joules > 0))
            return;
        least = fmin(least, joules);
        most = fmax(most, joules);
    }
    /* A long mean gives the power of a moment only where it is level. */
    if (is_long_mean(model) ? least < 0.95 * most
                            : sampled_joules(samples, period, start + trend_seconds,
                                             end + trend_seconds) < 0.93 * most)
        return;
    double kept = stretch->joules / least;
    check->is_drained |= kept > least_drained && kept < surely_drained;
    if (!is_polled(stretch)) {
        double at_least = stretch->joules / most * least_seconds(stretch) / most_seconds(stretch);
        check->kept_otherwise = fmax(check->kept_otherwise, at_least);
    } else if (kept < perhaps_drained || least > perhaps_drained * most) {
        check->kept_when_polled = kept;
    }
    if (check->is_drained)
        check->kept_when_polled = kept;
}

void ergi_counter_check_compare(ergi_counter_check *check, const erg_sensor_model *model,
                                const ergi_series *samples, double now) {
    double judged_until = -INFINITY;
    /* Only counters that step are known to drain. */
    while (model->counter_period_seconds > 0 && check->waiting_count && !check->is_drained &&
           ergi_series_end(samples) >= check->waiting[0].end.earliest + reach(model)) {
        compare(check, &check->waiting[0], model, samples);
        judged_until = check->waiting[0].end.latest;
        memmove(check->waiting, check->waiting + 1,
                --check->waiting_count * sizeof *check->waiting);
    }
    double window = model->power_window_seconds;
    bool sees_all = window == 0 || window >= model->power_period_seconds;
    check->is_drained |= sees_all && check->kept_when_polled < perhaps_drained &&
                         check->kept_otherwise > check->kept_when_polled + 0.1;
    /* A counter that is low either way may have been polled at a step of the load, which hides how
     * much more it lost then. */
    bool is_open = isnan(check->kept_when_polled) ||
                   (!check->is_drained && check->kept_when_polled < perhaps_drained &&
                    check->kept_otherwise < perhaps_drained);
    /* A whole period of close reads has to lie between two ticks. */
    if (is_open && judged_until > check->poll_until && check->retries++ < MOST_RETRIES)
        check->poll_until = now + 2.3 * fmax(model->counter_period_seconds, shortest_stretch);
}

bool ergi_counter_check_is_suspect(const ergi_counter_check *check, const erg_sensor_model *model,
                                   const ergi_series *samples) {
    if (check->is_drained || !isnan(check->kept_otherwise) || model->counter_period_seconds == 0 ||
        !samples->count)
        return false;
    bool is_low = check->kept_when_polled < perhaps_drained;
    double watts = samples->items[samples->count - 1].value;
    for (size_t i = 0; i < check->waiting_count && isnan(check->kept_when_polled); i++) {
        const ergi_stretch *stretch = &check->waiting[i];
        is_low |= is_polled(stretch) &&
                  stretch->joules < perhaps_drained * watts * least_seconds(stretch);
    }
    return is_low;
}
