#include "model/sensor_fit.h"

#include "base/error.h"
#include "model/statistics.h"

#include <gpuerg_private.h>

#include <stdlib.h>

/* Bursts of a tenth of a second tell little about a longer lag. */
static const double longest_lag = 0.25;
static const double longest_window = 2;
/* The part of the readings' variance that the fit has to explain. */
static const double least_explained = 0.8;
/* A tick placed less exactly than this would blur the edges. */
static const double vaguest_tick = 0.003;
/* How well a burst's edges and a reading are placed on the host's clock, at best. */
static const double least_timing_error = 0.0005;

enum { FEWEST_OBSERVATIONS = 12, FEWEST_SIGHTINGS = 3 };

typedef struct {
    double value;
    double error;
} estimate;

typedef struct {
    const ergi_step_response *response;
    const ergi_observations *seen;
    bool fits_window; /* in place of a lag */
} problem;

static double newest_end(const ergi_observations *seen, double since) {
    return seen->count ? seen->items[seen->count - 1].end : since;
}

erg_status ergi_step_response_update(ergi_step_response *response, const ergi_timeline *timeline) {
    for (size_t i = 1; i < timeline->ticks.count; i++) {
        const ergi_tick *tick = &timeline->ticks.items[i];
        double start = tick[-1].time;
        ergi_observation step = {start, tick->time, tick->joules / (tick->time - start)};
        bool is_wanted = start >= newest_end(&response->ticks, response->since) &&
                         !isnan(step.watts) &&
                         fmax(tick->time_error, tick[-1].time_error) <= vaguest_tick;
        if (is_wanted && !ERGI_PUSH(&response->ticks, step))
            return ERGI_OUT_OF_MEMORY();
    }
    for (size_t i = 0; i < timeline->samples.count; i++) {
        ergi_point point = timeline->samples.items[i];
        ergi_observation sample = {point.time, point.time, point.value};
        if (point.time > newest_end(&response->samples, response->since) &&
            !ERGI_PUSH(&response->samples, sample))
            return ERGI_OUT_OF_MEMORY();
    }
    return ERG_OK;
}

void ergi_step_response_free(ergi_step_response *response) {
    free(response->bursts.items);
    free(response->ticks.items);
    free(response->samples.items);
}

/* The part of the bursts' power, 0 to 1, that a sensor with this lag would show. */
static double expected_load(const problem *p, const ergi_observation *seen, double lag) {
    ergi_response sensor = {p->fits_window ? 0 : lag, p->fits_window ? lag : 0};
    double seconds = seen->end - seen->start;
    double load = 0;
    for (size_t i = 0; i < p->response->bursts.count; i++) {
        ergi_burst burst = p->response->bursts.items[i];
        if (seconds > 0)
            load += (ergi_response_seen(sensor, burst.start, burst.end, seen->end) -
                     ergi_response_seen(sensor, burst.start, burst.end, seen->start)) /
                    seconds;
        else
            load += ergi_response_shown(sensor, burst.start, burst.end, seen->end);
    }
    return load;
}

/* The part of the variance that the best idle and load power leave, with this lag. */
static double misfit(const problem *p, double lag) {
    const ergi_observations *seen = p->seen;
    ergi_summary loads = {0};
    ergi_summary watts = {0};
    double products = 0;
    for (const ergi_observation *it = seen->items; it < seen->items + seen->count; it++) {
        double load = expected_load(p, it, lag);
        double above_mean = load - loads.mean;
        ergi_summary_add(&loads, load);
        ergi_summary_add(&watts, it->watts);
        products += above_mean * (it->watts - watts.mean);
    }
    return products > 0 ? fmax(0, 1 - products * products / (loads.squares * watts.squares)) : 1;
}

/* Steps of 0.1 ms at first, and then of 2%. */
enum { CANDIDATES = 200 };
static double candidate(const problem *p, int index) {
    const double scale = 0.005;
    double longest = p->fits_window ? longest_window : longest_lag;
    return scale * expm1(log1p(longest / scale) * index / (CANDIDATES - 1));
}

/* The error reaches every lag that fits about as well. Readings placed too late look like more
 * lag, which no scatter shows, so `timing_error` comes on top. */
static estimate fit_lag(const problem *p, double timing_error) {
    const estimate unknown = {NAN, NAN};
    if (p->seen->count < FEWEST_OBSERVATIONS)
        return unknown;
    double misfits[CANDIDATES];
    int best = 0;
    for (int i = 0; i < CANDIDATES; i++) {
        misfits[i] = misfit(p, candidate(p, i));
        best = misfits[i] < misfits[best] ? i : best;
    }
    /* The fit has three parameters. */
    double freedom = (double)p->seen->count - 3;
    double t = erg_student_t95(freedom);
    double tolerated = misfits[best] * (1 + t * t / freedom);
    if (misfits[best] > 1 - least_explained || misfits[CANDIDATES - 1] <= tolerated)
        return unknown;
    double lag = candidate(p, best);
    double reach = candidate(p, best + 1) - lag;
    for (int i = 0; i < CANDIDATES; i++)
        if (misfits[i] <= tolerated)
            reach = fmax(reach, fabs(candidate(p, i) - lag));
    if (reach > fmax(0.005, lag / 3))
        return unknown;
    return (estimate){lag, hypot(reach, fmax(timing_error, least_timing_error))};
}

/* Reads follow the clock that they found, so its error of phase does not average out: it stays as
 * wide as the brackets in which ticks were seen. */
static double phase_error(const ergi_tick_clock *clock) {
    if (clock->state == ERGI_CLOCK_CONTINUOUS)
        return 0;
    ergi_summary brackets = {0};
    for (size_t i = 0; i < clock->sighting_count; i++)
        ergi_summary_add(&brackets, clock->sightings[i].half_width);
    /* The first ticks were placed by reads about 4 ms apart. */
    return fmax(0.002, brackets.mean);
}

void ergi_fit_lags(const ergi_step_response *response, const ergi_timeline *timeline,
                   erg_calibration *calibration) {
    const problem ticks = {response, &response->ticks, false};
    estimate counter = fit_lag(&ticks, phase_error(&timeline->clock));
    calibration->counter_lag_seconds = counter.value;
    calibration->counter_lag_seconds_error = counter.error;

    /* A sample can be stamped at any time in its period. */
    estimate power = {NAN, NAN};
    const problem samples = {response, &response->samples, false};
    if (timeline->model.power_window_seconds == 0)
        power = fit_lag(&samples, timeline->model.power_period_seconds / 2);
    calibration->power_lag_seconds = power.value;
    calibration->power_lag_seconds_error = power.error;
}

void ergi_fit_window(const ergi_step_response *response, double *seconds, double *error) {
    /* A tick placed late looks like twice as much more window. */
    estimate window = fit_lag(&(problem){response, &response->samples, true}, 2 * vaguest_tick);
    *seconds = window.value;
    *error = window.error;
}

/* Otherwise the counter may step unseen in between, and the clock be a multiple of its period. */
static bool has_watched_a_whole_period(const ergi_tick_clock *clock) {
    for (size_t i = 1; i < clock->sighting_count; i++)
        if (clock->sightings[i].follows_previous)
            return true;
    return false;
}

void ergi_fit_period(const ergi_tick_clock *clock, erg_calibration *calibration) {
    calibration->counter_period_seconds = clock->state == ERGI_CLOCK_CONTINUOUS ? 0 : NAN;
    calibration->counter_period_seconds_error = NAN;
    if (clock->state != ERGI_CLOCK_LOCKED || clock->sighting_count < FEWEST_SIGHTINGS ||
        !has_watched_a_whole_period(clock))
        return;
    /* Each tick lies within its bracket, so each pair bounds the period. The tightest one does. */
    const ergi_sighting *end = clock->sightings + clock->sighting_count;
    estimate best = {NAN, NAN};
    for (const ergi_sighting *a = clock->sightings; a < end; a++) {
        for (const ergi_sighting *b = a + 1; b < end; b++) {
            double ticks = round((b->time - a->time) / clock->period);
            double error = (a->half_width + b->half_width + least_timing_error) / ticks;
            if (!(error >= best.error))
                best = (estimate){(b->time - a->time) / ticks, error};
        }
    }
    /* The clock's own figure rests on all of them. */
    calibration->counter_period_seconds = clock->period;
    calibration->counter_period_seconds_error = best.error + fabs(best.value - clock->period);
}

/* `margin` is the part of the built-in figure by which the whole interval has to miss it. */
static double preferred(double built_in, double fitted, double error, double margin) {
    if (!(fabs(fitted - built_in) > error + margin * built_in))
        return built_in;
    return fitted < least_timing_error ? 0 : fitted;
}

erg_sensor_model ergi_calibrated_model(const erg_sensor_model *built_in,
                                       const erg_calibration *calibration) {
    const double period_margin = 0.002;
    const double lag_margin = 0.2;
    erg_sensor_model model = *built_in;
    if (model.has_counter) {
        model.counter_period_seconds =
            preferred(model.counter_period_seconds, calibration->counter_period_seconds,
                      calibration->counter_period_seconds_error, period_margin);
        model.counter_lag_seconds =
            preferred(model.counter_lag_seconds, calibration->counter_lag_seconds,
                      calibration->counter_lag_seconds_error, lag_margin);
    }
    if (model.power_window_seconds == 0)
        model.power_lag_seconds = preferred(model.power_lag_seconds, calibration->power_lag_seconds,
                                            calibration->power_lag_seconds_error, lag_margin);
    /* A counter that adds up the samples counts each for the time before it. That looks like a
     * short lag (5 ms on an H100), but work fades from it no sooner than from the samples. */
    if (model.has_history && model.counter_lag_seconds < built_in->counter_lag_seconds)
        model.counter_lag_seconds =
            fmax(model.counter_lag_seconds,
                 fmin(built_in->counter_lag_seconds, model.power_lag_seconds));
    return model;
}
