#include "model/timeline.h"

#include "base/error.h"

#include <stdlib.h>

/* How far a tick strays from a steady clock: on an H100 mostly under 0.2 ms, but one in seventy
 * comes about 5 ms late. */
static const double tick_jitter = 0.0004;
/* How long steps wait for the clock to lock before they are placed by their reads alone. */
static const double longest_wait_for_lock = 0.7;
/* No board comes near this, so a step that needs more is a counter that restarted. */
static const double impossible_watts = 20000;
/* For a board of which nothing is known. */
static const double default_ceiling = 5000;
/* No host stays up for 300 years; the limit keeps arithmetic on times exact enough. */
static const double latest_time = 1e10;

static bool is_duration(double seconds) {
    return seconds == 0 || (seconds >= 1e-6 && seconds <= 60);
}

erg_status ergi_timeline_init(ergi_timeline *timeline, const erg_sensor_model *model) {
    if (!is_duration(model->counter_period_seconds) || !is_duration(model->counter_lag_seconds) ||
        !is_duration(model->power_delay_seconds) || !is_duration(model->power_period_seconds) ||
        !is_duration(model->power_lag_seconds) || !is_duration(model->power_window_seconds) ||
        !(model->counter_wrap_joules >= 0))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "a sensor's periods and lags are 0, or from 1 µs to 60 s, and its "
                         "counter wraps at 0 J or more");
    *timeline = (ergi_timeline){
        .model = *model,
        .clock =
            ergi_tick_clock_start(model->counter_period_seconds, ergi_is_measured_board(model)),
        .check = ergi_counter_check_start(),
        .drain = ergi_drain_check_start(),
        .counter = NAN,
        .resumed_at = NAN,
        .oldest = NAN,
        .newest = NAN,
    };
    if (!(model->power_limit_watts > 0 && model->power_limit_watts < impossible_watts))
        timeline->model.power_limit_watts = NAN;
    timeline->model.power_period_seconds = fmax(model->power_period_seconds, 0.01);
    return ERG_OK;
}

void ergi_timeline_free(ergi_timeline *timeline) {
    free(timeline->unplaced.items);
    free(timeline->ticks.items);
    free(timeline->samples.items);
    free(timeline->utilization.items);
    free(timeline->warnings.items);
    free(timeline->rejected.items);
}

static double last_tick_time(const ergi_timeline *timeline) {
    return timeline->ticks.count ? timeline->ticks.items[timeline->ticks.count - 1].time
                                 : -INFINITY;
}

static double last_sample_time(const ergi_timeline *timeline) {
    return ergi_series_end(&timeline->samples);
}

static double ceiling_watts(const erg_sensor_model *model) {
    if (model->power_ceiling_watts > 0)
        return fmax(model->power_ceiling_watts, 1.5 * model->power_limit_watts);
    return isnan(model->power_limit_watts) ? default_ceiling : 5 * model->power_limit_watts;
}

bool ergi_timeline_is_plausible(const ergi_timeline *timeline, double watts) {
    return watts <= ceiling_watts(&timeline->model);
}

/* The tick that made a step. A read that straddled a tick can have seen either side of it, and
 * then the later reads tell which; NaN if they do not. `next` may be NULL. */
static double tick_of(const ergi_tick_clock *clock, const ergi_step *step, const ergi_step *next) {
    double tolerance = ergi_tick_tolerance(clock);
    double tick = ergi_tick_before(clock, step->read_end + tolerance);
    bool straddles = tick > step->read_start - tolerance;
    if (!straddles || tick - clock->period < step->after - tolerance ||
        step->held_until >= ergi_tick_surely_shown(clock, tick))
        return tick;
    return next && next->read_end < tick + clock->period - tolerance ? tick - clock->period : NAN;
}

static ergi_tick place_on_clock(const ergi_timeline *timeline, double tick) {
    const ergi_tick_clock *clock = &timeline->clock;
    double tolerance = ergi_tick_tolerance(clock);
    /* Time is counted in whole ticks, so a better phase is taken up slowly: a sudden millisecond
     * would put a millisecond of idle energy into one span. */
    double previous = last_tick_time(timeline);
    double ticks = round((tick - previous) / clock->period);
    double shift = tick - (previous + ticks * clock->period);
    /* Neighbouring ticks drift together. So only the drift over a few of them is this one's own,
     * and an edge between two does not average their errors, as it would independent ones. */
    double drift =
        M_SQRT2 * fmin(ergi_tick_drift(clock, tick), fmax(ticks, 3) * clock->period_error);
    double error = hypot(tick_jitter, drift);
    if (isnan(shift))
        return (ergi_tick){.time = tick, .time_error = error};
    if (fabs(shift) >= tolerance)
        return (ergi_tick){.time = tick, .time_error = fabs(shift), .slip = fabs(shift)};
    double slew = ticks * fmax(2e-4 * clock->period, clock->period_error);
    double taken_up = fmin(fmax(shift, -slew), slew);
    return (ergi_tick){.time = tick - shift + taken_up,
                       .time_error = hypot(error, clock->is_period_exact ? clock->period_error
                                                                         : shift - taken_up)};
}

static ergi_tick place_step(const ergi_timeline *timeline, size_t index) {
    const ergi_step *step = &timeline->unplaced.items[index];
    const ergi_step *next = index + 1 < timeline->unplaced.count ? step + 1 : NULL;
    /* A read that was held up has its value from any time in between, so the next read takes its
     * joules along. Where every read is slow, every other one has to serve. */
    if (step->read_end - step->read_start > timeline->clock.period && timeline->ticks.count &&
        timeline->carried_joules == 0)
        return (ergi_tick){.time = NAN};
    if (timeline->clock.state == ERGI_CLOCK_LOCKED)
        return place_on_clock(timeline, tick_of(&timeline->clock, step, next));
    double earliest = step->read_start;
    if (timeline->clock.state != ERGI_CLOCK_CONTINUOUS)
        earliest = fmax(step->after, earliest - timeline->clock.period);
    double spread = (step->read_end - earliest) / sqrt(12);
    return (ergi_tick){.time = (earliest + step->read_end) / 2,
                       .time_error = hypot(tick_jitter, spread)};
}

static erg_status place_steps(ergi_timeline *timeline) {
    if (!timeline->unplaced.count ||
        (timeline->clock.state == ERGI_CLOCK_LEARNING &&
         timeline->clock.read_end < timeline->unplaced.items[0].read_end + longest_wait_for_lock))
        return ERG_OK;
    if (!ERGI_RESERVE(&timeline->ticks, timeline->ticks.count + timeline->unplaced.count))
        return ERGI_OUT_OF_MEMORY();
    size_t i = 0;
    for (; i < timeline->unplaced.count; i++) {
        ergi_tick tick = place_step(timeline, i);
        if (isnan(tick.time) && i + 1 == timeline->unplaced.count)
            break;
        tick.joules = timeline->carried_joules + timeline->unplaced.items[i].joules;
        tick.reads = timeline->carried_reads + timeline->unplaced.items[i].reads;
        bool is_placed = tick.time > last_tick_time(timeline) + 0.002;
        timeline->carried_joules = is_placed ? 0 : tick.joules;
        timeline->carried_reads = is_placed ? 0 : tick.reads;
        if (is_placed)
            timeline->ticks.items[timeline->ticks.count++] = tick;
    }
    ERGI_DROP_FRONT(&timeline->unplaced, i);
    return ERG_OK;
}

/* NaN unless the counter ran on, or wrapped, since the read before. */
static double counted_joules(const ergi_timeline *timeline, const erg_reading *read) {
    const ergi_tick_clock *clock = &timeline->clock;
    /* What it counted through a suspend belongs to no time, and may show only with the next tick.
     */
    if (clock->state == ERGI_CLOCK_FROZEN ||
        clock->read_start < timeline->resumed_at + clock->period + ergi_tick_tolerance(clock))
        return NAN;
    double seconds = read->end - clock->read_start + clock->still_seconds + clock->period;
    double limit = timeline->model.power_limit_watts;
    double joules = read->value - timeline->counter;
    /* A restart can look like a wrap, so a wrap has to fit the board's own limit. */
    double most_watts = joules < 0 ? fmin(2 * limit, 1000) : fmin(20 * limit, impossible_watts);
    double wrap = timeline->model.counter_wrap_joules;
    if (joules < 0)
        joules += wrap;
    /* After a long silence, as in a process that was stopped, a whole turn may have gone unseen. */
    if (wrap > 0 && joules + wrap <= fmin(limit, 1000) * seconds)
        return NAN;
    return joules > 0 && joules <= most_watts * seconds ? joules : NAN;
}

/* A counter that is read now and then can have stopped long before the read that saw its last
 * step. Then the samples tell better what that stretch took. */
static void distrust_last_step(ergi_timeline *timeline) {
    size_t count = timeline->ticks.count;
    if (count < 2 || !timeline->samples.count)
        return;
    ergi_tick *last = &timeline->ticks.items[count - 1];
    if (last->time - last[-1].time > 1.5 * timeline->clock.period)
        last->joules = NAN;
}

/* The steps after `time` count as unknown, and the samples stand in for them. */
static void void_steps(ergi_timeline *timeline, double time) {
    for (size_t i = ERGI_FIRST_FROM(&timeline->ticks, time); i < timeline->ticks.count; i++)
        timeline->ticks.items[i].joules = NAN;
    for (size_t i = 0; i < timeline->unplaced.count; i++)
        if (timeline->unplaced.items[i].read_end > time)
            timeline->unplaced.items[i].joules = NAN;
}

/* By what the reads prove. Only a trial is in such a hurry as to trust the clock's phase, and not
 * for a read near a tick: a young clock can be off, which would misplace the step by a period. */
static ergi_bracket bracket_of(const ergi_timeline *timeline, const ergi_step *step) {
    const ergi_tick_clock *clock = &timeline->clock;
    if (clock->state != ERGI_CLOCK_LOCKED)
        return (ergi_bracket){step->after, step->read_end};
    double tolerance = ergi_tick_tolerance(clock);
    double tick = tick_of(clock, step, NULL), shown = ergi_tick_surely_shown(clock, tick);
    if (ergi_drain_check_is_on_trial(&timeline->drain, &timeline->model, &timeline->samples) &&
        tick > step->after && step->read_end > shown &&
        step->read_end < tick + 0.75 * clock->period)
        return (ergi_bracket){fmax(step->after, tick - tolerance), shown};
    return (ergi_bracket){fmax(step->after, step->read_start - clock->period - 3 * tolerance),
                          step->read_end};
}

static erg_status add_step(ergi_timeline *timeline, ergi_step step) {
    const ergi_tick_clock *clock = &timeline->clock;
    if (!ERGI_PUSH(&timeline->unplaced, step))
        return ERGI_OUT_OF_MEMORY();
    double ceiling = ceiling_watts(&timeline->model);
    double false_from = ergi_counter_check_step(&timeline->check, bracket_of(timeline, &step),
                                                step.joules, ceiling, &timeline->drain);
    if (step.read_end < timeline->check.false_until)
        false_from = fmin(false_from, step.read_start - clock->period);
    if (false_from == INFINITY)
        return ERG_OK;
    void_steps(timeline, false_from);
    /* The power readings have their own ticks. */
    if (!ergi_timeline_uses_counter(timeline))
        timeline->ticks.count = 0;
    return ergi_series_append(&timeline->rejected,
                              (ergi_point){.time = step.read_start, .value = ceiling});
}

/* A drained counter is given up, with all that it said of the time not yet folded. */
static void compare_counter(ergi_timeline *timeline) {
    ergi_drain_check_compare(&timeline->drain, &timeline->model, &timeline->samples,
                             timeline->newest);
    timeline->clock.poll_until = fmax(timeline->clock.poll_until, timeline->drain.poll_until);
    if (timeline->drain.is_drained)
        timeline->ticks.count = timeline->unplaced.count = 0;
}

static erg_status add_counter_read(ergi_timeline *timeline, const erg_reading *read) {
    ergi_tick_clock *clock = &timeline->clock;
    if (read->start < clock->read_start)
        return ERG_OK;
    if (timeline->drain.is_drained) {
        clock->read_end = read->end; /* which paces the polls of a sensor check */
        return ERG_OK;
    }
    bool changed = read->value != timeline->counter;
    ergi_step step = {isnan(clock->read_start) ? -INFINITY : clock->read_start,
                      read->start,
                      read->end,
                      read->start,
                      counted_joules(timeline, read),
                      timeline->reads + 1};
    timeline->reads = changed ? 0 : step.reads;
    timeline->check.open.reads++;
    if (changed) {
        /* A restart comes at no tick, so the step after it has no known start either. */
        bool follows_restart = timeline->has_restarted && timeline->samples.count;
        timeline->has_restarted = read->value < timeline->counter && isnan(step.joules);
        step.joules = follows_restart ? NAN : step.joules;
        ERGI_TRY(add_step(timeline, step));
    }
    if (timeline->unplaced.count)
        timeline->unplaced.items[timeline->unplaced.count - 1].held_until = read->start;
    timeline->counter = read->value;
    ergi_tick_clock_observe(clock, read->start, read->end, changed);
    ERGI_TRY(place_steps(timeline));
    if (clock->state == ERGI_CLOCK_FROZEN)
        distrust_last_step(timeline);
    return ERG_OK;
}

/* An H100 samples on a steady clock, but stamps late while it is busy, as after each tick. A sample
 * that is a little late was still taken on time; one that is later may have been taken late too. */
static ergi_point place_sample(ergi_timeline *timeline, double stamp, double watts) {
    const double on_time = 0.0006;
    const double little_late = 0.005;
    const unsigned most_misses = 5;
    const erg_sensor_model *model = &timeline->model;
    if (!ergi_is_measured_board(model))
        return (ergi_point){.time = stamp, .value = watts};
    double since = stamp - timeline->punctual_stamp + 2 * on_time;
    double late = fmod(since, model->power_period_seconds) - 2 * on_time;
    bool is_punctual = since > 0 && since < 1 && late < little_late;
    if (is_punctual)
        timeline->clock_misses -= timeline->clock_misses > 0;
    else
        timeline->clock_misses++;
    /* If most samples miss the clock, it was taken from a late one. */
    bool is_lost = timeline->clock_misses > most_misses || !(since > 0 && since < 1);
    if (is_lost || late < on_time)
        timeline->punctual_stamp = stamp;
    timeline->clock_misses = is_lost ? 0 : timeline->clock_misses;
    double time = is_punctual && late >= on_time ? stamp - late : stamp;
    return (ergi_point){time - model->power_delay_seconds, watts, is_punctual, 0};
}

static erg_status add_power(ergi_timeline *timeline, const erg_reading *reading) {
    if (!ergi_timeline_is_plausible(timeline, reading->value))
        return ergi_series_append(&timeline->rejected,
                                  (ergi_point){.time = reading->start, .value = reading->value});
    if (ergi_power_is_polled(&timeline->model))
        ERGI_TRY(ergi_polled_power_add(&timeline->polled, &timeline->model, reading,
                                       &timeline->samples));
    else
        ERGI_TRY(ergi_series_append(&timeline->samples,
                                    place_sample(timeline, reading->start, reading->value)));
    compare_counter(timeline);
    return ERG_OK;
}

erg_status ergi_timeline_add(ergi_timeline *timeline, const erg_reading *reading) {
    if (!(fabs(reading->start) < latest_time))
        return ERG_OK;
    timeline->oldest = fmin(timeline->oldest, reading->start);
    timeline->newest = fmax(timeline->newest, reading->start);
    double value = reading->value;
    if (!(value >= 0 && isfinite(value)))
        return ERG_OK;
    if (reading->kind == ERG_READING_SUSPEND)
        timeline->resumed_at = reading->start;
    if (reading->kind == ERG_READING_COUNTER && reading->end >= reading->start &&
        reading->end < latest_time)
        return add_counter_read(timeline, reading);
    if (reading->kind == ERG_READING_POWER)
        return add_power(timeline, reading);
    ergi_point point = {.time = reading->start, .value = value};
    if (reading->kind == ERG_READING_UTILIZATION)
        return ergi_series_append(&timeline->utilization, point);
    if (reading->kind == ERG_READING_SLOWDOWN && timeline->warnings.count) {
        double *latest = &timeline->warnings.items[timeline->warnings.count - 1].value;
        *latest = (uint32_t)*latest | ERGI_SLOWDOWN;
    }
    if (reading->kind == ERG_READING_WARNING && value <= UINT32_MAX)
        return ergi_series_append(&timeline->warnings, point);
    return ERG_OK;
}

#define FORGET_BEFORE(array, time)                                                                 \
    do {                                                                                           \
        size_t first = ERGI_FIRST_FROM(array, time);                                               \
        ERGI_DROP_FRONT(array, first ? first - 1 : 0);                                             \
    } while (0)

void ergi_timeline_forget_before(ergi_timeline *timeline, double time) {
    FORGET_BEFORE(&timeline->ticks, time);
    FORGET_BEFORE(&timeline->samples, time);
    FORGET_BEFORE(&timeline->utilization, time);
    FORGET_BEFORE(&timeline->warnings, time);
    FORGET_BEFORE(&timeline->rejected, time);
}

bool ergi_timeline_uses_counter(const ergi_timeline *timeline) {
    bool is_replaced = timeline->drain.is_drained ||
                       (timeline->newest < timeline->check.false_until && timeline->samples.count);
    return timeline->model.has_counter && timeline->clock.state != ERGI_CLOCK_FROZEN &&
           !is_replaced;
}

bool ergi_timeline_holds_samples(const ergi_timeline *timeline) {
    const erg_sensor_model *model = &timeline->model;
    return ergi_power_is_polled(model) && !ergi_power_is_long_mean(model);
}

ergi_response ergi_timeline_sample_response(const ergi_timeline *timeline) {
    return (ergi_response){timeline->model.power_lag_seconds, timeline->model.power_window_seconds};
}

ergi_response ergi_timeline_response(const ergi_timeline *timeline) {
    if (ergi_timeline_uses_counter(timeline))
        return (ergi_response){timeline->model.counter_lag_seconds, 0};
    return ergi_timeline_holds_samples(timeline) ? (ergi_response){0, 0}
                                                 : ergi_timeline_sample_response(timeline);
}

double ergi_timeline_settling(const ergi_timeline *timeline) {
    const double remainder = 0.008;
    return ergi_response_settling(ergi_timeline_response(timeline), remainder);
}

double ergi_timeline_edge_variance(const ergi_timeline *timeline, double step_watts,
                                   double seconds) {
    /* Beneath its filter, NVIDIA's sensor looks at the power this often: on an H200, a burst of
     * 2.1 ms reads as 1.7 ms or as 2.5 ms. */
    const double grain = 0.00085;
    /* Work far shorter than that takes its figure from the prior, and not from the readings. Longer
     * work may fill a grain less than its span, at a power that much higher, and no reading would
     * show it: a region also holds the launch and the wait. */
    double weight =
        seconds < grain ? pow(seconds / grain, 2) : seconds / fmax(seconds - grain, grain);
    return timeline->model.has_history ? pow(weight * step_watts * grain, 2) / 12 : 0;
}

double ergi_timeline_resolution(const ergi_timeline *timeline) {
    const double finest = 0.02;
    /* A few samples to a step, since each shows only an instant. */
    if (!ergi_timeline_uses_counter(timeline))
        return fmax(timeline->model.power_period_seconds, 0.1);
    if (timeline->clock.state == ERGI_CLOCK_CONTINUOUS)
        return finest;
    return fmax(timeline->clock.period, finest / 2);
}

bool ergi_timeline_has_quick_samples(const ergi_timeline *timeline) {
    return timeline->samples.count && timeline->model.power_period_seconds <= 0.03 &&
           ergi_response_settling(ergi_timeline_sample_response(timeline), 0.05) <= 0.05;
}

double ergi_sampled_share(ergi_response response, double period) {
    /* A lag weighs the past as a window of twice its length does. Neither means "not known". */
    double seen = response.window > 0 ? response.window : 2 * response.lag;
    return seen == 0 || seen > period ? 1 : seen / period;
}

double ergi_timeline_seen_share(const ergi_timeline *timeline) {
    if (ergi_timeline_uses_counter(timeline))
        return 1;
    return ergi_sampled_share(ergi_timeline_sample_response(timeline),
                              timeline->model.power_period_seconds);
}

double ergi_timeline_unseen_watts(const ergi_timeline *timeline, double mean_watts,
                                  double idle_watts, double peak_watts) {
    /* Beside a meter, polled power at rest reads up to this part of its limit more after a load
     * than before it. */
    const double drift = 0.005;
    double limit = timeline->model.power_limit_watts;
    if (ergi_timeline_seen_share(timeline) == 1)
        return timeline->model.has_history ? 0 : drift * fmax(limit, peak_watts);
    /* Without a limit: boards idle at about a sixth of theirs. */
    double highest = fmax(peak_watts, isnan(limit) ? 6 * fmin(idle_watts, mean_watts) : limit);
    /* The whole range, since a span's own kernels may lie entirely in the unseen time. */
    return fmax(highest - mean_watts, mean_watts - (isnan(idle_watts) ? 0 : idle_watts));
}

double ergi_timeline_horizon(const ergi_timeline *timeline) {
    return ergi_timeline_uses_counter(timeline) ? last_tick_time(timeline)
                                                : last_sample_time(timeline);
}

double ergi_timeline_reach(const ergi_timeline *timeline) {
    return fmax(ergi_timeline_horizon(timeline), last_sample_time(timeline));
}

bool ergi_timeline_has_settled(const ergi_timeline *timeline, double end) {
    if (ergi_timeline_uses_counter(timeline) &&
        ergi_drain_check_is_suspect(&timeline->drain, &timeline->model, &timeline->samples))
        return false;
    /* What followed the work has to show too: in a few samples, or else in a whole step. */
    double settling = ergi_timeline_settling(timeline);
    double following = ergi_timeline_has_quick_samples(timeline)
                           ? fmax(0, 0.06 - settling)
                           : fmax(2 * ergi_timeline_resolution(timeline), 0.1);
    double horizon = ergi_timeline_horizon(timeline);
    /* A driver's samples are fetched apart from the counter, and may not be in hand yet. */
    double sampled = last_sample_time(timeline);
    if (timeline->model.has_history && sampled > horizon - 1.5)
        horizon = sampled > horizon - 2 * timeline->model.power_period_seconds
                      ? horizon
                      : sampled - ergi_timeline_resolution(timeline);
    return horizon >= end + settling + following;
}
