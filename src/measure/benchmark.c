/* Energy per launch: the loop's steady power, times its time per launch. */
#include "base/error.h"
#include "base/sized.h"
#include "measure/calibration_store.h"
#include "measure/launch_loop.h"
#include "measure/meter.h"
#include "model/energy.h"
#include "model/steady.h"
#include "runtime/timing.h"

#include <gpuerg/benchmark.h>

#include <stdio.h>

/* Even in a graph, a microsecond or two passes between kernels. */
static const double launch_bound_seconds = 5e-6;
/* A longer call that keeps the device waiting is not held up by the cost of calling. */
static const double call_bound_seconds = 1e-3;
static const double progress_spacing = 0.1;
/* A cold H100 can draw 5% more after two seconds of load. */
static const double longest_warmup = 3;
/* A board may exceed its power limit for a second or so, and then settles this close to it. */
static const double limit_tolerance = 0.015;
static const double near_limit = 0.85;
/* Without a sensor only the time is measured, and nothing else sets these. */
static const double modelled_warmup = 0.05;
static const double modelled_min_seconds = 0.3;
static const double modelled_precision = 0.05;

/* The fewest ticks, and the fewest batches, whose scatter says anything. */
enum { FEWEST_BLOCKS = 3, FEWEST_BATCHES = 2 };
/* A limiter goes on hunting for the clock, more slowly than that. */
enum { FEWEST_LIMITED_BLOCKS = 6 };

typedef struct {
    erg_benchmark_options options;
    erg_device *device;
    erg_kernel *kernel; /* or else the caller's work */
    const erg_range *range;
    erg_work work;
    ergi_sampler *sampler;
    double idle_watts;
    ergi_launch_loop loop;
    ergi_steady_power steady;
    double measuring_from; /* NaN during the warm-up */
    bool exceeded_limit;
    erg_energy discarded;  /* the figure of the latest stretch that turned out to be warm-up */
    double heard_until;    /* how far the sensor's readings reach */
    double silent_seconds; /* for which the loop has run without news of it */
    double listened_at;
    erg_energy energy;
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

static erg_status read_steady_power(benchmark *b, double seconds) {
    ergi_sampler *sampler = b->sampler;
    pthread_mutex_lock(&sampler->lock);
    ergi_sampler_want_ticks(sampler, 1);
    note_silence(b, &sampler->ledger.timeline);
    erg_status status = ergi_steady_update(&b->steady, &sampler->ledger.timeline);
    b->energy = ergi_steady_energy(&b->steady, &sampler->ledger.timeline, seconds);
    b->energy.warnings |= sampler->warnings & ~(uint32_t)ERG_WARNING_THROTTLED;
    pthread_mutex_unlock(&sampler->lock);
    b->energy.idle_watts = b->idle_watts;
    if (!isnan(b->idle_watts))
        b->energy.dynamic_joules = fmax(0, b->energy.joules - b->idle_watts * seconds);
    return status;
}

static erg_status update_figures(benchmark *b, double now) {
    const ergi_summary *times = &b->loop.seconds;
    bool has_times = !isnan(b->measuring_from) && times->count > 0;
    b->stats = (erg_benchmark_stats){
        .size = sizeof b->stats,
        .launches = has_times ? (int64_t)times->count * b->loop.batch_launches : 0,
        .batch_launches = b->loop.batch_launches,
        .seconds_error = has_times ? ergi_summary_error(times) : NAN,
        .min_seconds = has_times ? times->min : NAN,
        .max_seconds = has_times ? times->max : NAN,
        .warmup_seconds = fmin(now, b->measuring_from) - b->loop.started_at,
        .measuring_seconds = fmax(0, now - b->measuring_from),
    };
    double seconds = has_times ? times->mean : NAN;
    ERGI_TRY(read_steady_power(b, seconds));
    if (b->sampler->sensor)
        b->energy.joules_error =
            hypot(b->energy.joules_error, b->energy.mean_watts * b->stats.seconds_error);
    double bound = b->loop.starvation > 0 ? call_bound_seconds : launch_bound_seconds;
    b->energy.warnings |= seconds < bound ? ERG_WARNING_LAUNCH_BOUND : 0;
    uint32_t warnings = b->energy.warnings;
    ERGI_TRY(ergi_meter_finish_energy(b->device, &b->energy));
    b->energy.warnings |= warnings;
    return ERG_OK;
}

/* A modelled figure's error does not shrink, and dwarfs that of a roughly known time. */
static bool is_precise(const benchmark *b) {
    double precision = b->options.precision;
    if (!b->sampler->sensor)
        return b->stats.measuring_seconds >= modelled_min_seconds &&
               b->stats.seconds_error <= fmax(precision, modelled_precision) * b->energy.seconds;
    return b->steady.blocks.count >= (b->exceeded_limit ? FEWEST_LIMITED_BLOCKS : FEWEST_BLOCKS) &&
           b->energy.joules_error <= precision * b->energy.joules;
}

static bool is_done(const benchmark *b) {
    double measured = b->stats.measuring_seconds;
    if (isnan(b->measuring_from) || b->loop.seconds.count < FEWEST_BATCHES)
        return false;
    if (has_lost_sensor(b))
        return true;
    if (measured < b->options.max_seconds)
        return measured >= b->options.min_seconds && is_precise(b);
    /* An error bar is worth a little more time. */
    return !isnan(b->energy.joules_error) ||
           measured >= b->options.max_seconds + ERGI_SENSOR_PATIENCE;
}

/* Over the first blocks, the power rose by more than `part`. */
static bool is_climbing(const ergi_steady_power *steady, double part) {
    return steady->blocks.count == FEWEST_BLOCKS &&
           steady->latest_watts > steady->first_watts * (1 + part);
}

/* The clock sets both the power and the time, so work that has exceeded the limit runs as it will
 * go on running exactly when it draws the limit. Lighter work may still have the clock of heavier
 * work before it. */
static bool is_limiter_settling(benchmark *b) {
    double of_limit = b->energy.mean_watts / b->energy.power_limit_watts;
    if (b->steady.blocks.count < 2)
        return false;
    b->exceeded_limit |= of_limit > 1 + limit_tolerance;
    if (b->exceeded_limit)
        return fabs(of_limit - 1) > limit_tolerance;
    return of_limit > near_limit && is_climbing(&b->steady, limit_tolerance);
}

static bool is_still_warming(benchmark *b, double now) {
    if (now >= b->loop.started_at + longest_warmup)
        return false;
    /* A rise by a good part of the precision shows that the chip is heating. */
    return is_limiter_settling(b) || (b->options.warmup_seconds == 0 && !b->exceeded_limit &&
                                      is_climbing(&b->steady, b->options.precision / 2));
}

static void start_measuring(benchmark *b, double now) {
    b->measuring_from = now;
    b->loop.seconds = (ergi_summary){0};
    /* Throttling shows only under the load, and the benchmark may end before the next look. */
    pthread_mutex_lock(&b->sampler->lock);
    ergi_sampler_want_look(b->sampler);
    pthread_mutex_unlock(&b->sampler->lock);
}

/* The figure stays for a caller who stops before there is a better one. */
static void discard_stretch(benchmark *b) {
    b->discarded = b->energy;
    if (b->exceeded_limit)
        b->discarded.joules_error +=
            fabs(b->energy.joules - b->energy.power_limit_watts * b->energy.seconds);
    b->steady = (ergi_steady_power){.next = b->steady.next};
    start_measuring(b, b->steady.next);
}

static erg_status run_loop(benchmark *b, bool *is_cancelled) {
    pthread_mutex_lock(&b->sampler->lock);
    b->steady = ergi_steady_start(&b->sampler->ledger.timeline, b->loop.started_at);
    pthread_mutex_unlock(&b->sampler->lock);
    double warmup = b->sampler->sensor ? 0 : modelled_warmup;
    warmup = b->options.warmup_seconds > 0 ? b->options.warmup_seconds : warmup;
    double warm_at = b->steady.next = fmax(b->steady.next, b->loop.started_at + warmup);
    double next_progress = 0;
    while (!*is_cancelled && !is_done(b)) {
        ERGI_TRY(ergi_launch_loop_step(&b->loop));
        double now = erg_now();
        if (isnan(b->measuring_from) && now >= warm_at)
            start_measuring(b, now);
        ERGI_TRY(update_figures(b, now));
        if (is_still_warming(b, now)) {
            discard_stretch(b);
            ERGI_TRY(update_figures(b, now));
        }
        if (b->options.progress && now >= next_progress) {
            next_progress = now + progress_spacing;
            *is_cancelled = !b->options.progress(&b->energy, &b->stats, b->options.user);
        }
    }
    return ERG_OK;
}

static erg_status measure(benchmark *b) {
    bool is_cancelled = false;
    erg_status status =
        b->kernel ? ergi_launch_loop_start(&b->loop, b->options.queue, b->kernel, b->range)
                  : ergi_launch_loop_start_work(&b->loop, b->options.queue, &b->work);
    if (status == ERG_OK)
        status = run_loop(b, &is_cancelled);
    erg_status stopped = ergi_launch_loop_stop(&b->loop);
    ERGI_TRY(status);
    ERGI_TRY(stopped);
    if (isnan(b->energy.joules) && is_cancelled && b->discarded.joules > 0)
        b->energy = b->discarded;
    if (isnan(b->energy.joules) && is_cancelled)
        return ERGI_FAIL(ERG_ERROR_CANCELLED, "the benchmark was stopped before it had a figure");
    b->energy.warnings |=
        isnan(b->energy.joules) || has_lost_sensor(b) ? ERG_WARNING_SENSOR_GAP : 0;
    b->energy.warnings |= is_precise(b) ? 0 : ERG_WARNING_IMPRECISE;
    return ERG_OK;
}

static erg_status run(benchmark *b, const char *name, erg_energy *per_launch,
                      erg_benchmark_stats *stats) {
    ERGI_TRY(ERGI_SIZED_CHECK(per_launch));
    if (stats)
        ERGI_TRY(ERGI_SIZED_CHECK(stats));
    ergi_meter *meter;
    ERGI_TRY(ergi_meter_of(b->device, &meter));
    b->sampler = &meter->sampler;
    pthread_mutex_lock(&b->sampler->lock);
    b->listened_at = erg_now();
    ergi_sampler_await_current(b->sampler, 0.3);
    b->heard_until = ergi_timeline_reach(&b->sampler->ledger.timeline);
    b->idle_watts = ergi_sampler_idle_watts(b->sampler);
    pthread_mutex_unlock(&b->sampler->lock);
    /* Just after another load, the sensor has not shown the device at rest. */
    if (isnan(b->idle_watts))
        b->idle_watts = ergi_calibration_of(b->device).idle_watts;

    /* As a region, the loop is not taken for idling, and shows in recordings. */
    char label[ERG_NAME_SIZE];
    snprintf(label, sizeof label, "benchmark of %.200s", name);
    erg_span *region;
    ERGI_TRY(erg_region_begin(b->device, label, &region));
    erg_status status = measure(b);
    erg_span_release(region);
    ERGI_TRY(status);
    if (stats)
        ERGI_TRY(ERGI_SIZED_WRITE(stats, &b->stats));
    return ERGI_SIZED_WRITE(per_launch, &b->energy);
}

erg_status erg_benchmark(erg_kernel *kernel, const erg_range *range,
                         const erg_benchmark_options *options, erg_energy *per_launch,
                         erg_benchmark_stats *stats) {
    ERGI_REQUIRE(kernel);
    erg_context *context = erg_kernel_context(kernel);
    benchmark b = {.device = erg_context_device(context),
                   .kernel = kernel,
                   .range = range,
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
    benchmark b = {.device = device, .measuring_from = NAN};
    ERGI_TRY(ERGI_SIZED_READ(&b.work, work));
    ERGI_REQUIRE(b.work.submit);
    ERGI_TRY(read_options(&b.options, options));
    if (b.options.queue &&
        erg_device_compare(erg_context_device(erg_queue_context(b.options.queue)), device) != 0)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the queue belongs to another device");
    return run(&b, b.work.name ? b.work.name : "work", per_launch, stats);
}
