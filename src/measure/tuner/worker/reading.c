#include "base/error.h"
#include "measure/launch_loop.h"
#include "measure/meter.h"
#include "measure/tuner/worker/worker.h"
#include "model/tuning/race.h"
#include "model/tuning/step_power.h"

#include <gpuerg/benchmark.h>

/* The least that a stage loops for. The first reading ends as soon as two samples have seen it. */
static const double loop_seconds[ERG_TUNE_STAGE_COUNT] = {
    [ERG_TUNE_STAGE_GLANCE] = 0.02, [ERG_TUNE_STAGE_SHORT] = 0.11, [ERG_TUNE_STAGE_LONG] = 0.24};
/* Shorter than a benchmark's, since those in flight are wasted when a reading ends. */
static const double batch_seconds = 0.002;
static const double sample_patience = 0.3;
/* Three or four ticks of a 100 ms counter. */
static const double benchmark_seconds = 0.4;
static const double benchmark_seconds_without_sensor = 0.15;

erg_status ergi_worker_launch(ergi_worker *worker, const erg_range *range, double *seconds) {
    return ergi_time_one_launch(worker->queue, worker->kernel, range, seconds);
}

/* The first launch also loaded the kernel, so it only sets an upper bound. */
static erg_status time_launches(ergi_worker *worker, const erg_range *range, double first,
                                erg_tune_figures *figures) {
    figures->seconds = first;
    int repeats = first < 0.001 || (worker->target.runs_on_host && first < 0.1) ? 3 : first < 1;
    for (int i = 0; i < repeats; i++) {
        double seconds;
        ERGI_TRY(ergi_worker_launch(worker, range, &seconds));
        figures->seconds = fmin(figures->seconds, seconds);
    }
    /* On a processor, any other program can take a share of the time. */
    figures->seconds_error = worker->target.runs_on_host ? figures->seconds / 2 : 0;
    return ERG_OK;
}

/* Has the sampler read again at once: by itself it would wait for the counter's next tick. */
static bool look_at_samples(ergi_sampler *sampler, double start, double *watts, double *error) {
    const ergi_timeline *timeline = &sampler->ledger.timeline;
    pthread_mutex_lock(&sampler->lock);
    bool is_known =
        ergi_step_power(&timeline->samples, &timeline->model, start, erg_now(), watts, error);
    ergi_sampler_want_ticks(sampler, 0.2);
    sampler->wants_reading_now = true;
    pthread_cond_signal(&sampler->demand_changed);
    pthread_mutex_unlock(&sampler->lock);
    return is_known;
}

typedef struct {
    ergi_sampler *sampler; /* without one, only the time is measured */
    double seconds;
    double next_look;
    bool has_power;
    double watts, watts_error;
    erg_tune_figures *figures;
} brief_reading;

static erg_status follow_loop(ergi_launch_loop *loop, void *user) {
    brief_reading *self = user;
    const ergi_summary *times = &loop->seconds;
    double elapsed = erg_now() - loop->started_at;
    if (self->sampler && elapsed >= self->next_look) {
        self->has_power =
            look_at_samples(self->sampler, loop->started_at, &self->watts, &self->watts_error);
        self->next_look = elapsed + 0.002;
    }
    bool awaits_power =
        self->sampler && !self->has_power && elapsed < self->seconds + sample_patience;
    loop->is_done = elapsed >= self->seconds && times->count >= 2 && !awaits_power;
    if (!loop->is_done)
        return ERG_OK;
    double watts = self->has_power ? self->watts : NAN;
    /* A stall of the host lengthens a batch; the fastest one shows what is possible. */
    double seconds_error = times->mean - times->min;
    *self->figures =
        (erg_tune_figures){times->mean, seconds_error, watts * times->mean,
                           hypot(self->watts_error * times->mean, watts * seconds_error)};
    return ERG_OK;
}

static erg_status read_briefly(ergi_worker *worker, const erg_range *range, ergi_sampler *sampler,
                               double seconds, double launch_seconds, erg_tune_figures *figures) {
    const ergi_load load = {worker->device,
                            "tuning",
                            worker->queue,
                            worker->kernel,
                            range,
                            .launch_seconds = launch_seconds,
                            .batch_seconds = batch_seconds};
    brief_reading reading = {sampler, seconds, .next_look = seconds - 0.005, .figures = figures};
    return ergi_launch_loop_run(&load, follow_loop, &reading);
}

static erg_status benchmark(ergi_worker *worker, const erg_range *range, ergi_reply *reply) {
    erg_benchmark_options options = ERG_INIT(erg_benchmark_options);
    options.queue = worker->queue;
    /* The order of the visits cancels warming, so none of them waits for it to end. */
    options.warmup_seconds = 0.06;
    options.max_seconds =
        worker->target.has_sensor ? benchmark_seconds : benchmark_seconds_without_sensor;
    erg_energy energy = ERG_INIT(erg_energy);
    erg_benchmark_stats stats = ERG_INIT(erg_benchmark_stats);
    ERGI_TRY(erg_benchmark(worker->kernel, range, &options, &energy, &stats));
    reply->figures =
        (erg_tune_figures){energy.seconds, stats.seconds_error, energy.joules, energy.joules_error};
    reply->method = energy.method;
    /* Precision is judged once the visits are pooled. */
    reply->warnings = energy.warnings & ~(uint32_t)ERG_WARNING_IMPRECISE;
    return ERG_OK;
}

erg_status ergi_worker_read(ergi_worker *worker, const ergi_request *request, double launch_seconds,
                            ergi_reply *reply) {
    const erg_range *range = &request->shape.range;
    erg_tune_stage stage = request->stage;
    if (stage == ERG_TUNE_STAGE_TIMED)
        return time_launches(worker, range, launch_seconds, &reply->figures);
    ergi_meter *meter;
    ERGI_TRY(ergi_meter_of(worker->device, &meter));
    ergi_sampler *sampler = worker->target.has_sensor ? &meter->sampler : NULL;
    bool needs_ticks = false;
    double limit_watts = NAN;
    if (sampler) {
        pthread_mutex_lock(&sampler->lock);
        if (sampler->ledger.timeline.samples.count == 0)
            ergi_sampler_await_current(sampler, 0);
        needs_ticks = !ergi_timeline_has_quick_samples(&sampler->ledger.timeline);
        limit_watts = sampler->ledger.timeline.model.power_limit_watts;
        pthread_mutex_unlock(&sampler->lock);
    }
    if (stage == ERG_TUNE_STAGE_FINAL || needs_ticks)
        return benchmark(worker, range, reply);
    /* The launch before may have included the kernel's loading. */
    if (launch_seconds < batch_seconds * 5)
        ERGI_TRY(ergi_worker_launch(worker, range, &launch_seconds));
    ERGI_TRY(
        read_briefly(worker, range, sampler, loop_seconds[stage], launch_seconds, &reply->figures));
    reply->figures = ergi_race_sustain(reply->figures, limit_watts, request->watts);
    return ERG_OK;
}
