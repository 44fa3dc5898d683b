/* Energy per launch: the loop's steady power, times its time per launch. */
#include "base/error.h"
#include "base/sized.h"
#include "measure/calibration_store.h"
#include "measure/launch_loop.h"
#include "measure/meter.h"
#include "model/energy.h"
#include "model/phases.h"
#include "model/steady.h"
#include "runtime/timing.h"

#include <gpuerg/benchmark.h>

#include <stdio.h>
#include <stdlib.h>

/* Even in a graph, a microsecond or two passes between kernels. */
static const double launch_bound_seconds = 5e-6;
/* A longer call that keeps the device waiting is not held up by the cost of calling. */
static const double call_bound_seconds = 1e-3;
static const double progress_spacing = 0.1;
/* A cold H100 can draw 5% more after two seconds of load. */
static const double longest_warmup = 3;
/* A limiter holds the mean of about a second. It lets the first one exceed the limit, and then may
 * swing by a quarter of it, with that period, for ten more. */
static const double limiter_seconds = 0.95;
static const double limit_tolerance = 0.015;
static const double deepest_swing = 0.7; /* of the limit */
/* A processor may draw more than this for minutes, so nothing comes of waiting. */
static const double highest_overshoot = 1.3;
/* Without a sensor only the time is measured, and nothing else sets these. */
static const double modelled_warmup = 0.05;
static const double modelled_min_seconds = 0.3;
static const double modelled_precision = 0.05;

/* The fewest ticks, and the fewest batches, whose scatter says anything. */
enum { FEWEST_BLOCKS = 3, FEWEST_BATCHES = 2 };

typedef enum {
    FREE,      /* as far as the stretch that is being measured shows */
    LIMITED,   /* but it has yet to show that the limiter has acted */
    SUSTAINED, /* at the limit */
} limit_state;

typedef struct {
    erg_benchmark_options options;
    ergi_load load;
    ergi_sampler *sampler;
    double idle_watts;
    ergi_launch_loop *loop; /* while it runs */
    ergi_steady_power steady;
    double drained_share;
    ergi_phases phases;
    bool shifts_phases;
    limit_state limit;
    bool is_held_down; /* the driver says so */
    double warm_at;
    double measuring_from; /* NaN during the warm-up */
    double heard_until;    /* how far the sensor's readings reach */
    double silent_seconds; /* for which the loop has run without news of it */
    double listened_at;
    double next_progress;
    bool is_cancelled;
    erg_energy energy;
    erg_energy discarded; /* of the latest stretch that turned out to be warm-up */
    erg_benchmark_stats stats;
} benchmark;

static erg_status read_options(erg_benchmark_options *whole, const erg_benchmark_options *options) {
    ERGI_TRY(ERGI_SIZED_READ(whole, options));
    if (!(whole->precision >= 0 && whole->min_seconds >= 0 && whole->max_seconds >= 0 &&
          whole->warmup_seconds >= 0))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "a benchmark's precision and times cannot be negative");
    if (whole->max_seconds > 0 && whole->min_seconds > whole->max_seconds)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "a benchmark's least time, %g s, is over its time limit, %g s",
                         whole->min_seconds, whole->max_seconds);
    whole->precision = whole->precision > 0 ? whole->precision : 0.01;
    whole->max_seconds = whole->max_seconds > 0 ? whole->max_seconds : fmax(10, whole->min_seconds);
    return ERG_OK;
}

/* A long pause counts only in part: if the process was stopped, so was the sampler. */
static void note_silence(benchmark *b, const ergi_timeline *timeline) {
    const double longest_pause = ERGI_SENSOR_PATIENCE / 2;
    double now = erg_now();
    double reach = ergi_timeline_reach(timeline);
    /* A slow sensor is not silent between its steps. */
    bool has_news = reach > b->heard_until || now < reach + timeline->clock.period;
    b->silent_seconds =
        has_news ? 0 : b->silent_seconds + fmin(now - b->listened_at, longest_pause);
    b->heard_until = reach;
    b->listened_at = now;
}

static bool has_lost_sensor(const benchmark *b) {
    return b->sampler->sensor && b->silent_seconds >= ERGI_SENSOR_PATIENCE;
}

static erg_status read_phases(benchmark *b, const ergi_timeline *timeline, double seconds) {
    b->shifts_phases |= ergi_phases_matter(timeline, seconds);
    if (!b->shifts_phases || isnan(seconds))
        return ERG_OK;
    ERGI_TRY(ergi_phases_update(&b->phases, timeline, b->loop->resumed_at, seconds));
    if (b->phases.readings.count > 0 && !isnan(b->energy.joules)) {
        b->energy.mean_watts = b->phases.watts;
        b->energy.joules = b->phases.watts * seconds;
        b->energy.joules_error = b->phases.watts_error * seconds;
    }
    return ERG_OK;
}

static double joules_off_limit(const erg_energy *energy) {
    return fabs(energy->joules - energy->power_limit_watts * energy->seconds);
}

static erg_status read_steady_power(benchmark *b, double seconds) {
    ergi_sampler *sampler = b->sampler;
    pthread_mutex_lock(&sampler->lock);
    ergi_sampler_want_ticks(sampler, 1);
    note_silence(b, &sampler->ledger.timeline);
    erg_status status = ergi_steady_update(&b->steady, &sampler->ledger.timeline);
    b->energy = ergi_steady_energy(&b->steady, &sampler->ledger.timeline, seconds);
    b->drained_share = ergi_steady_drained_share(&b->steady, &sampler->ledger.timeline);
    if (status == ERG_OK)
        status = read_phases(b, &sampler->ledger.timeline, seconds);
    b->is_held_down = sampler->warnings & ERG_WARNING_THROTTLED;
    b->energy.warnings |= sampler->warnings & ~(uint32_t)ERG_WARNING_THROTTLED;
    pthread_mutex_unlock(&sampler->lock);
    /* The limiter's swings cancel, unlike noise: what is left of them shows against the limit. */
    if (b->limit == SUSTAINED && !b->shifts_phases)
        b->energy.joules_error = fmin(b->energy.joules_error, joules_off_limit(&b->energy));
    b->energy.idle_watts = b->idle_watts;
    if (!isnan(b->idle_watts))
        b->energy.dynamic_joules = fmax(0, b->energy.joules - b->idle_watts * seconds);
    return status;
}

static erg_status update_figures(benchmark *b, double now) {
    const ergi_summary *times = &b->loop->seconds;
    bool has_times = !isnan(b->measuring_from) && times->count > 0;
    b->stats = (erg_benchmark_stats){
        .size = sizeof b->stats,
        .launches = has_times ? (int64_t)times->count * b->loop->batch_launches : 0,
        .batch_launches = b->loop->batch_launches,
        .seconds_error = has_times ? ergi_summary_error(times) : NAN,
        .min_seconds = has_times ? times->min : NAN,
        .max_seconds = has_times ? times->max : NAN,
        .warmup_seconds = fmin(now, b->measuring_from) - b->loop->started_at,
        .measuring_seconds = fmax(0, now - b->measuring_from),
    };
    double seconds = has_times ? times->mean : NAN;
    ERGI_TRY(read_steady_power(b, seconds));
    double bound = b->loop->starvation > 0 ? call_bound_seconds : launch_bound_seconds;
    b->energy.warnings |= seconds < bound ? ERG_WARNING_LAUNCH_BOUND : 0;
    uint32_t warnings = b->energy.warnings;
    ERGI_TRY(ergi_meter_finish_energy(b->load.device, &b->energy));
    b->energy.warnings |= warnings;
    if (b->sampler->sensor || isfinite(b->stats.seconds_error))
        b->energy.joules_error =
            hypot(b->energy.joules_error, b->energy.mean_watts * b->stats.seconds_error);
    return ERG_OK;
}

/* A modelled figure's error does not shrink, and dwarfs that of a roughly known time. */
static bool is_precise(const benchmark *b) {
    double precision = b->options.precision;
    if (!b->sampler->sensor)
        return b->stats.measuring_seconds >= modelled_min_seconds &&
               b->stats.seconds_error <= fmax(precision, modelled_precision) * b->energy.seconds;
    return b->steady.blocks.count >= FEWEST_BLOCKS && b->limit != LIMITED &&
           (!b->shifts_phases || b->phases.has_seen_all) &&
           b->energy.joules_error <= precision * b->energy.joules;
}

static bool is_done(const benchmark *b) {
    double measured = b->stats.measuring_seconds;
    if (isnan(b->measuring_from) || b->loop->seconds.count < FEWEST_BATCHES)
        return false;
    if (has_lost_sensor(b))
        return true;
    if (measured < b->options.max_seconds)
        return measured >= b->options.min_seconds && is_precise(b);
    /* An error bar is worth a little more time, as are a limiter's cycle and the unseen phases. */
    bool is_whole = b->limit != LIMITED && (!b->shifts_phases || b->phases.has_seen_all);
    return (is_whole && !isnan(b->energy.joules_error)) ||
           measured >= b->options.max_seconds + ERGI_SENSOR_PATIENCE;
}

static bool is_limited(const benchmark *b) {
    const ergi_summary *blocks = &b->steady.blocks;
    double of_limit = b->energy.mean_watts / b->energy.power_limit_watts;
    bool swings = blocks->max > blocks->min * (1 + limit_tolerance) && of_limit > deepest_swing;
    bool exceeds = of_limit > 1 + limit_tolerance;
    return blocks->count >= 2 &&
           (b->is_held_down ? exceeds || swings : exceeds && of_limit < highest_overshoot);
}

/* Limited work runs as it will go on running once a whole cycle's mean power is the limit. */
static bool is_limiter_settling(benchmark *b, bool has_time) {
    if (b->limit == FREE && is_limited(b))
        b->limit = LIMITED;
    if (b->limit != LIMITED || b->steady.tally.seen_seconds < limiter_seconds)
        return false;
    bool is_at_limit = joules_off_limit(&b->energy) <= limit_tolerance * b->energy.joules;
    if (is_at_limit || !has_time)
        b->limit = SUSTAINED;
    return b->limit == LIMITED;
}

/* Over the first blocks, the power rose by a good part of the precision. */
static bool is_heating(const benchmark *b) {
    const ergi_steady_power *steady = &b->steady;
    return b->options.warmup_seconds == 0 && b->limit == FREE && !b->shifts_phases &&
           steady->blocks.count == FEWEST_BLOCKS &&
           steady->latest_watts > steady->first_watts * (1 + b->options.precision / 2);
}

static void start_measuring(benchmark *b, double now) {
    b->measuring_from = now;
    b->loop->seconds = (ergi_summary){0};
    /* Throttling shows only under the load, and the benchmark may end before the next look. */
    pthread_mutex_lock(&b->sampler->lock);
    ergi_sampler_want_look(b->sampler);
    pthread_mutex_unlock(&b->sampler->lock);
}

/* The figure stays for a caller who stops before there is a better one. */
static void discard_stretch(benchmark *b) {
    b->discarded = b->energy;
    b->discarded.joules_error += b->limit == LIMITED ? joules_off_limit(&b->energy) : 0;
    b->limit = FREE;
    b->steady = (ergi_steady_power){.next = b->steady.next};
    b->phases.readings.count = b->phases.shifts = 0;
    b->phases.has_seen_all = false;
    start_measuring(b, b->steady.next);
}

/* The pause begins once the work in flight has ended. */
static erg_status shift_phase(benchmark *b) {
    b->loop->is_draining |= b->phases.wants_shift;
    if (!ergi_launch_loop_is_drained(b->loop))
        return ERG_OK;
    double period = b->loop->seconds.count ? b->loop->seconds.mean : b->loop->launch_seconds;
    pthread_mutex_lock(&b->sampler->lock);
    double time = ergi_phases_shift(&b->phases, &b->sampler->ledger.timeline, erg_now(), period);
    pthread_mutex_unlock(&b->sampler->lock);
    return ergi_launch_loop_resume(b->loop, time);
}

static void start_warming(benchmark *b, ergi_launch_loop *loop) {
    b->loop = loop;
    pthread_mutex_lock(&b->sampler->lock);
    b->steady = ergi_steady_start(&b->sampler->ledger.timeline, loop->started_at);
    pthread_mutex_unlock(&b->sampler->lock);
    double warmup = b->sampler->sensor ? 0 : modelled_warmup;
    warmup = b->options.warmup_seconds > 0 ? b->options.warmup_seconds : warmup;
    b->warm_at = b->steady.next = fmax(b->steady.next, loop->started_at + warmup);
    b->phases.from = b->warm_at;
}

static erg_status observe(ergi_launch_loop *loop, void *user) {
    benchmark *b = user;
    if (!b->loop)
        start_warming(b, loop);
    double now = erg_now();
    if (isnan(b->measuring_from) && now >= b->warm_at)
        start_measuring(b, now);
    ERGI_TRY(update_figures(b, now));
    bool has_time = now < loop->started_at + longest_warmup;
    limit_state before = b->limit;
    bool is_warming = is_limiter_settling(b, has_time) || (has_time && is_heating(b));
    if (is_warming)
        discard_stretch(b);
    if (is_warming || b->limit != before)
        ERGI_TRY(update_figures(b, now));
    if (b->options.progress && now >= b->next_progress) {
        b->next_progress = now + progress_spacing;
        b->is_cancelled = !b->options.progress(&b->energy, &b->stats, b->options.user);
    }
    loop->is_done = b->is_cancelled || is_done(b);
    return loop->is_done ? ERG_OK : shift_phase(b);
}

static erg_status measure(benchmark *b, const char *name) {
    char label[ERG_NAME_SIZE];
    snprintf(label, sizeof label, "benchmark of %.200s", name);
    ergi_load load = b->load;
    load.label = label;
    load.queue = b->options.queue;
    erg_status status = ergi_launch_loop_run(&load, observe, b);
    free(b->phases.readings.items);
    ERGI_TRY(status);
    b->energy.joules_error += b->limit == LIMITED ? joules_off_limit(&b->energy) : 0;
    if (isnan(b->energy.joules) && b->is_cancelled && b->discarded.joules > 0)
        b->energy = b->discarded;
    if (isnan(b->energy.joules) && b->is_cancelled)
        return ERGI_FAIL(ERG_ERROR_CANCELLED, "the benchmark was stopped before it had a figure");
    b->energy.warnings |=
        isnan(b->energy.joules) || has_lost_sensor(b) ? ERG_WARNING_SENSOR_GAP : 0;
    b->energy.warnings |= is_precise(b) ? 0 : ERG_WARNING_IMPRECISE;
    b->energy.joules_error += b->drained_share * b->energy.joules;
    return ERG_OK;
}

static erg_status run(benchmark *b, const char *name, erg_energy *per_launch,
                      erg_benchmark_stats *stats) {
    ERGI_TRY(ERGI_SIZED_CHECK(per_launch));
    if (stats)
        ERGI_TRY(ERGI_SIZED_CHECK(stats));
    ergi_meter *meter;
    ERGI_TRY(ergi_meter_of(b->load.device, &meter));
    b->sampler = &meter->sampler;
    pthread_mutex_lock(&b->sampler->lock);
    b->listened_at = erg_now();
    ergi_sampler_await_current(b->sampler, 0.3);
    b->heard_until = ergi_timeline_reach(&b->sampler->ledger.timeline);
    b->idle_watts = ergi_sampler_idle_watts(b->sampler);
    pthread_mutex_unlock(&b->sampler->lock);
    /* Just after another load, the sensor has not shown the device at rest. */
    if (isnan(b->idle_watts))
        b->idle_watts = ergi_calibration_of(b->load.device).idle_watts;

    ERGI_TRY(measure(b, name));
    if (stats)
        ERGI_TRY(ERGI_SIZED_WRITE(stats, &b->stats));
    return ERGI_SIZED_WRITE(per_launch, &b->energy);
}

erg_status erg_benchmark(erg_kernel *kernel, const erg_range *range,
                         const erg_benchmark_options *options, erg_energy *per_launch,
                         erg_benchmark_stats *stats) {
    ERGI_REQUIRE(kernel);
    erg_context *context = erg_kernel_context(kernel);
    benchmark b = {.load = {erg_context_device(context), .kernel = kernel, .range = range},
                   .measuring_from = NAN};
    ERGI_TRY(read_options(&b.options, options));
    if (!b.options.queue)
        ERGI_TRY(ergi_context_queue(context, &b.options.queue));
    ERGI_TRY(run(&b, erg_kernel_name(kernel), per_launch, stats));
    ergi_kernel_remember(kernel, range, b.energy.joules);
    return ERG_OK;
}

erg_status erg_benchmark_work(erg_device *device, const erg_work *work,
                              const erg_benchmark_options *options, erg_energy *per_launch,
                              erg_benchmark_stats *stats) {
    ERGI_REQUIRE(device);
    ERGI_REQUIRE(work);
    erg_work whole;
    ERGI_TRY(ERGI_SIZED_READ(&whole, work));
    ERGI_REQUIRE(whole.submit);
    benchmark b = {.load = {device, .work = &whole}, .measuring_from = NAN};
    ERGI_TRY(read_options(&b.options, options));
    if (b.options.queue &&
        erg_device_compare(erg_context_device(erg_queue_context(b.options.queue)), device) != 0)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the queue belongs to another device");
    return run(&b, whole.name ? whole.name : "work", per_launch, stats);
}
