#include "measure/tuner/reading.h"

#include "base/error.h"
#include "measure/meter.h"
#include "model/tuning/race.h"
#include "model/tuning/step_power.h"

/* The least that a stage loops for. The first reading ends as soon as two samples have seen it. */
static const double loop_seconds[ERG_TUNE_STAGE_COUNT] = {
    [ERG_TUNE_STAGE_GLANCE] = 0.02, [ERG_TUNE_STAGE_SHORT] = 0.11, [ERG_TUNE_STAGE_LONG] = 0.24};
/* Shorter than a benchmark's, since those in flight are wasted when a reading ends. */
static const double batch_seconds = 0.002;
static const double sample_patience = 0.3;
/* Three or four ticks of a 100 ms counter. */
static const double benchmark_seconds = 0.4;
static const double benchmark_seconds_without_sensor = 0.15;
/* A call may wait for the host between its kernels, so its power takes several to show. */
static const double fewest_calls = 4;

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

static erg_status read_briefly(ergi_load load, ergi_sampler *sampler, double seconds,
                               erg_tune_figures *figures) {
    /* The launch before may have included the kernel's loading. */
    if (load.kernel && load.launch_seconds < batch_seconds * 5)
        ERGI_TRY(ergi_time_one_launch(load.queue, load.kernel, load.range, &load.launch_seconds));
    load.batch_seconds = batch_seconds;
    brief_reading reading = {sampler, seconds, .next_look = seconds - 0.005, .figures = figures};
    return ergi_launch_loop_run(&load, follow_loop, &reading);
}

static erg_status benchmark(const ergi_load *load, double seconds, erg_tune_reading *reading) {
    erg_benchmark_options options = ERG_INIT(erg_benchmark_options);
    options.queue = load->queue;
    /* The order of the visits cancels warming, so none of them waits for it to end. */
    options.warmup_seconds = 0.06;
    options.max_seconds = seconds;
    erg_energy energy = ERG_INIT(erg_energy);
    erg_benchmark_stats stats = ERG_INIT(erg_benchmark_stats);
    ERGI_TRY(load->work ? erg_benchmark_work(load->device, load->work, &options, &energy, &stats)
                        : erg_benchmark(load->kernel, load->range, &options, &energy, &stats));
    /* Precision is judged once the visits are pooled. */
    energy.warnings &= ~(uint32_t)ERG_WARNING_IMPRECISE;
    *reading = (erg_tune_reading){
        {energy.seconds, stats.seconds_error, energy.joules, energy.joules_error}, energy};
    return ERG_OK;
}

erg_status ergi_read_load(const ergi_load *load, erg_tune_stage stage, double earlier_watts,
                          erg_tune_reading *reading) {
    ergi_meter *meter;
    ERGI_TRY(ergi_meter_of(load->device, &meter));
    ergi_sampler *sampler = meter->sampler.sensor ? &meter->sampler : NULL;
    double least_seconds = load->work ? fewest_calls * load->launch_seconds : 0, limit_watts = NAN;
    bool needs_ticks = least_seconds > benchmark_seconds;
    if (sampler) {
        pthread_mutex_lock(&sampler->lock);
        if (sampler->ledger.timeline.samples.count == 0)
            ergi_sampler_await_current(sampler, 0);
        needs_ticks |= !ergi_timeline_has_quick_samples(&sampler->ledger.timeline);
        limit_watts = sampler->ledger.timeline.model.power_limit_watts;
        pthread_mutex_unlock(&sampler->lock);
    }
    double seconds = sampler ? benchmark_seconds : benchmark_seconds_without_sensor;
    if (stage == ERG_TUNE_STAGE_FINAL || needs_ticks)
        return benchmark(load, fmax(seconds, least_seconds), reading);
    *reading = (erg_tune_reading){0};
    ERGI_TRY(
        read_briefly(*load, sampler, fmax(loop_seconds[stage], least_seconds), &reading->figures));
    reading->figures = ergi_race_sustain(reading->figures, limit_watts, earlier_watts);
    return ERG_OK;
}

erg_status erg_tune_read(erg_device *device, erg_queue *queue, const erg_work *work,
                         erg_tune_stage stage, double launch_seconds, double watts,
                         erg_tune_reading *reading) {
    ERGI_REQUIRE(device);
    ERGI_REQUIRE(work);
    ERGI_REQUIRE(reading);
    if (stage == ERG_TUNE_STAGE_TIMED || !erg_tune_stage_name(stage))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "stage %d reads no power", (int)stage);
    const ergi_load load = {device, "tuning", queue, .work = work,
                            .launch_seconds = launch_seconds};
    return ergi_read_load(&load, stage, watts, reading);
}
