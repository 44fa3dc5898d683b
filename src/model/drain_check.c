#include "model/drain_check.h"

#include <math.h>
#include <string.h>

/* A drained counter keeps 19% while it is polled. One far below that has some other fault. */
static const double least_drained = 0.1;
/* Slow reads leave it a third. A reading of a part of the period can be four times the mean. */
static const double surely_drained = 0.42, surely_drained_in_part = 0.25;
/* Samples of a load that beats with their clock can be a quarter too high. */
static const double surely_low = 0.75;
/* A drained counter keeps this much more when it is read less. */
static const double least_recovery = 0.05;
/* The power readings may be this much earlier or later than the counter. Polled ones may be a
 * period earlier still. */
static const double earliest_shift = -0.03, latest_shift = 0.06;
/* A reading that has fallen by then may be a long mean, and so still too high. */
static const double trend_seconds = 0.1;
/* A counter that loses this many seconds of energy at a read is found out. */
static const double plain_drain = 0.003;

enum { MOST_RETRIES = 5, POINTS = 16, SHIFTS = 12 };

ergi_drain_check ergi_drain_check_start(void) {
    return (ergi_drain_check){.kept_when_polled = NAN,
                              .kept_otherwise = NAN,
                              .most_drain = plain_drain,
                              .drain_spread = INFINITY,
                              .poll_until = -INFINITY,
                              .first_step = INFINITY};
}

void ergi_drain_check_note_step(ergi_drain_check *check, double time) {
    check->first_step = fmin(check->first_step, time);
    check->latest_step = time;
}

void ergi_drain_check_add(ergi_drain_check *check, const ergi_stretch *stretch) {
    if (check->waiting_count < ERGI_MAX_WAITING_STRETCHES)
        check->waiting[check->waiting_count++] = *stretch;
}

/* Each sample counts for the time before it. NaN where they are missing. */
static double sampled_watts(const ergi_series *samples, double period, double start, double end) {
    double watts = 0;
    for (int i = 0; i < POINTS; i++) {
        double time = start + (end - start) * (i + 0.5) / POINTS;
        size_t next = ERGI_FIRST_FROM(samples, time);
        if (next == samples->count || samples->items[next].time - time > 2 * period + 0.05)
            return NAN;
        watts += samples->items[next].value / POINTS;
    }
    return watts;
}

typedef struct {
    double least, most;
} range;

/* Of the mean from `start` to `end`, moved by any of the `shifts`. NaN where samples are missing.
 */
static range shifted_watts(const ergi_series *samples, double period, double start, double end,
                           range shifts) {
    range watts = {INFINITY, 0};
    for (int i = 0; i < SHIFTS; i++) {
        double shift = shifts.least + (shifts.most - shifts.least) * i / (SHIFTS - 1);
        double mean = sampled_watts(samples, period, start + shift, end + shift);
        if (!(mean > 0))
            return (range){NAN, NAN};
        watts = (range){fmin(watts.least, mean), fmax(watts.most, mean)};
    }
    return watts;
}

static double largest_rise(const ergi_series *samples, double start, double end) {
    double watts = 0;
    for (size_t i = ERGI_FIRST_FROM(samples, start) + 1;
         i < samples->count && samples->items[i - 1].time < end; i++)
        watts = fmax(watts, samples->items[i].value - samples->items[i - 1].value);
    return watts;
}

/* A stretch lasts a whole number of periods, which the reads mostly leave no doubt about. */
static range duration(const ergi_stretch *stretch, double period) {
    range seconds = {ergi_stretch_least(stretch), ergi_stretch_most(stretch)};
    double shortest = (1 - ERGI_PERIOD_SPREAD) * period,
           longest = (1 + ERGI_PERIOD_SPREAD) * period;
    double ticks = ceil(seconds.least / longest);
    if (ticks != floor(seconds.most / shortest))
        return seconds;
    return (range){fmax(seconds.least, ticks * shortest), fmin(seconds.most, ticks * longest)};
}

/* What a sound counter keeps at least. */
static double least_sound(const erg_sensor_model *model) {
    return ergi_is_measured_board(model) ? surely_low : 0.9;
}

/* `read_watts` is the sum of the power at each read. The choice is by the width of the bounds
 * alone, since the lowest of many would be too low. */
static void bound_drain(ergi_drain_check *check, range drawn_joules, range counted_joules,
                        double read_watts) {
    range lost = {drawn_joules.least - counted_joules.most,
                  drawn_joules.most - counted_joules.least};
    double spread = (lost.most - lost.least) / read_watts;
    if (!(read_watts > 0 && spread < check->drain_spread && spread < plain_drain))
        return;
    check->drain_spread = spread;
    check->most_drain = fmax(lost.most, 0) / read_watts;
}

/* Judges the first waiting stretch, if the power readings have passed it. */
static bool compare_stretch(ergi_drain_check *check, const erg_sensor_model *model,
                            const ergi_series *samples) {
    const ergi_stretch *stretch = &check->waiting[0];
    double period = model->power_period_seconds;
    double start = stretch->start.latest, end = stretch->end.earliest;
    if (ergi_series_end(samples) < end + trend_seconds)
        return false;
    range shifts = {earliest_shift - (model->has_history ? 0 : period), latest_shift};
    range watts = shifted_watts(samples, period, start, end, shifts);
    if (sampled_watts(samples, period, start + trend_seconds, end + trend_seconds) <
        0.93 * watts.most)
        return true;
    range seconds = duration(stretch, model->counter_period_seconds);
    /* The counter's lag carries a part of each change into the next stretch. */
    double carried = 2 * model->counter_lag_seconds * (watts.most - watts.least);
    range kept = {stretch->joules / (watts.most * seconds.most),
                  (stretch->joules + carried) / (watts.least * seconds.least)};
    /* The read that saw the last step came after it. */
    if (ergi_stretch_is_polled(stretch))
        bound_drain(check, (range){watts.least * seconds.least, watts.most * seconds.most},
                    (range){stretch->joules, stretch->joules + carried},
                    (stretch->reads - 1.0) * watts.least);
    check->is_drained =
        kept.most > least_drained &&
        kept.most < (ergi_power_sees_all(model) ? surely_drained : surely_drained_in_part);
    if (!ergi_stretch_is_polled(stretch) && !check->is_drained) {
        check->kept_otherwise = fmax(check->kept_otherwise, kept.least);
    } else if (kept.most < least_sound(model)) {
        check->kept_when_polled = kept.most;
        check->low_stretches++;
    } else {
        check->is_sound |= kept.least >= least_sound(model) - least_recovery;
    }
    return true;
}

/* A long mean says nothing of one stretch, so it is held against those that fill its window. */
static bool compare_window(ergi_drain_check *check, const erg_sensor_model *model,
                           const ergi_series *samples) {
    double window = model->power_window_seconds, period = model->power_period_seconds;
    ergi_stretch whole = {.start = check->waiting[0].start, .end = check->waiting[0].start};
    double polled_joules = 0, peak_watts = 0, lowest_watts = INFINITY, read_watts = 0;
    for (size_t i = 0; ergi_stretch_least(&whole) < window - period / 2; i++) {
        if (i == check->waiting_count)
            return i == ERGI_MAX_WAITING_STRETCHES;
        const ergi_stretch *next = &check->waiting[i];
        if (next->start.latest != whole.end.latest)
            return true;
        whole.end = next->end;
        whole.joules += next->joules;
        polled_joules += ergi_stretch_is_polled(next) ? next->joules : 0;
        read_watts += next->reads * next->joules / ergi_stretch_most(next);
        lowest_watts = fmin(lowest_watts, next->joules / ergi_stretch_least(next));
        peak_watts = fmax(peak_watts, next->joules / ergi_stretch_least(next));
    }
    if (check->is_sound || ergi_stretch_least(&whole) > window + period / 2)
        return true;
    double end = whole.end.latest;
    if (ergi_series_end(samples) < end + period / 2)
        return false;
    /* Some drivers give a shorter mean than they promise, which rises faster than this can. */
    if (largest_rise(samples, whole.start.latest, end) > 1.5 * peak_watts * period / window)
        return true;
    range watts = shifted_watts(samples, period, end, end, (range){-1.5 * period, period / 2});
    /* The mean has its own ticks, so a part of a burst can lie in its window and not in this one.
     */
    double edge_joules = (peak_watts - lowest_watts) * period / 2;
    check->kept_when_polled = (whole.joules + edge_joules) / (watts.least * window);
    bound_drain(check,
                (range){watts.least * window, (1 + ERGI_PERIOD_SPREAD) * watts.most * window},
                (range){whole.joules, whole.joules}, read_watts);
    /* Such a mean misses nothing, so no shortfall has another excuse. */
    check->is_drained = check->kept_when_polled > least_drained &&
                        check->kept_when_polled < 1 - least_recovery - ERGI_PERIOD_SPREAD;
    /* Polls at rest lose too little to show beside a load. */
    check->is_sound = whole.joules > (1 - ERGI_PERIOD_SPREAD) * watts.most * window &&
                      polled_joules > 0.08 * whole.joules;
    return true;
}

void ergi_drain_check_compare(ergi_drain_check *check, const erg_sensor_model *model,
                              const ergi_series *samples, double now) {
    double rested_until = -INFINITY;
    /* Only counters that step are known to drain. */
    while (model->counter_period_seconds > 0 && check->waiting_count && !check->is_drained &&
           (ergi_power_is_long_mean(model) ? compare_window : compare_stretch)(check, model,
                                                                               samples)) {
        if (ergi_power_is_long_mean(model) || !ergi_stretch_is_polled(&check->waiting[0]))
            rested_until = check->waiting[0].end.latest;
        memmove(check->waiting, check->waiting + 1,
                --check->waiting_count * sizeof *check->waiting);
    }
    if (check->is_sound || check->is_drained)
        return;
    bool is_low = check->kept_when_polled < least_sound(model);
    /* A quick load can hide a little from one stretch by chance. */
    bool is_surely_low = check->kept_when_polled < surely_low || check->low_stretches > 1;
    check->is_drained = ergi_power_sees_all(model) && is_surely_low &&
                        check->kept_otherwise > check->kept_when_polled + least_recovery;
    /* A counter that is low either way may have been polled at a step of the load, which hides how
     * much more it lost then. A whole period of close reads has to lie between two ticks. */
    bool awaits_rest = is_low && isnan(check->kept_otherwise);
    if (!check->is_drained && !awaits_rest && rested_until > check->poll_until &&
        check->retries++ < MOST_RETRIES)
        check->poll_until = now + 2.3 * fmax(model->counter_period_seconds, ERGI_SHORTEST_STRETCH);
}

bool ergi_drain_check_is_on_trial(const ergi_drain_check *check, const erg_sensor_model *model,
                                  const ergi_series *samples) {
    /* Readings that have told nothing in this time will not. */
    const double longest_trial = 5;
    return !ergi_is_measured_board(model) && model->counter_period_seconds > 0 && samples->count &&
           !check->is_sound && !check->is_drained && check->retries <= MOST_RETRIES &&
           check->latest_step < check->first_step + longest_trial;
}

bool ergi_drain_check_is_suspect(const ergi_drain_check *check, const erg_sensor_model *model,
                                 const ergi_series *samples) {
    if (check->is_drained || check->is_sound || model->counter_period_seconds == 0 ||
        !samples->count)
        return false;
    if (!ergi_is_measured_board(model))
        return ergi_drain_check_is_on_trial(check, model, samples);
    double watts = samples->items[samples->count - 1].value;
    bool is_low = check->kept_when_polled < least_sound(model) && isnan(check->kept_otherwise);
    for (size_t i = 0; i < check->waiting_count; i++) {
        const ergi_stretch *stretch = &check->waiting[i];
        double seconds = duration(stretch, model->counter_period_seconds).least;
        is_low |= ergi_stretch_is_polled(stretch) &&
                  stretch->joules < least_sound(model) * watts * seconds;
    }
    return is_low;
}

double ergi_drain_check_unnoticed(const ergi_drain_check *check, const erg_sensor_model *model,
                                  const ergi_series *samples) {
    bool can_drain = model->counter_period_seconds > 0 && !ergi_is_measured_board(model);
    return can_drain && samples->count ? check->most_drain : 0;
}
