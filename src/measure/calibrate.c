/* A calibration: rest, bursts, and then a benchmark of each built-in kernel. */
#include "base/clock.h"
#include "base/error.h"
#include "base/sized.h"
#include "measure/calibration_run.h"
#include "measure/calibration_store.h"
#include "measure/meter.h"
#include "model/calibration_file.h"
#include "runtime/timing.h"

#include <gpuerg/benchmark.h>

/* The stages end by then. The rest of the 10 s is for starting the drivers, and for closing. */
static const double total_seconds = 8.8;
/* Where compiling the kernels took most of that, the stages still get this much. */
static const double least_total_seconds = 3;
static const double lag_seconds = 3.2;
static const double warmup_seconds = 0.3;
static const double least_measuring_seconds = 0.8;

/* The stage may take this share of the time that is left. */
static void begin_stage(ergi_calibration_run *run, const char *stage, double deadline,
                        double share) {
    double now = erg_now();
    run->stage = stage;
    run->stage_deadline = now + share * (deadline - now);
}

static bool continues(const erg_energy *per_launch, const erg_benchmark_stats *stats, void *user) {
    (void)per_launch;
    (void)stats;
    ergi_calibration_run *run = user;
    return ergi_calibration_report(run) == ERG_OK && erg_now() < run->stage_deadline;
}

typedef struct {
    double watts;
    double peak_watts;
    double per_second;
    double per_joule;
    double per_joule_error;
} load_figures;

static erg_status measure_load(ergi_calibration_run *run, const ergi_calibration_load *load,
                               double work, load_figures *figures) {
    /* The sampler's model may have a shorter lag than the one just fitted. */
    double lag = fmax(run->result.counter_lag_seconds, run->result.power_lag_seconds);
    erg_benchmark_options options = {
        .size = sizeof options,
        .min_seconds = least_measuring_seconds,
        .warmup_seconds =
            fmax(fmin(warmup_seconds, (run->stage_deadline - erg_now()) / 3), 5 * lag),
        .progress = continues,
        .user = run,
    };
    erg_energy energy = ERG_INIT(erg_energy);
    erg_status status = erg_benchmark(load->kernel, &load->launch.range, &options, &energy, NULL);
    *figures = (load_figures){NAN, NAN, NAN, NAN, NAN};
    if (status == ERG_ERROR_CANCELLED || status == ERG_OK)
        ERGI_TRY(ergi_calibration_report(run));
    if (status == ERG_ERROR_CANCELLED)
        return ERG_OK;
    ERGI_TRY(status);
    run->result.warnings |= energy.warnings & ~(uint32_t)ERG_WARNING_MODELLED;
    figures->per_second = work / energy.seconds;
    figures->watts = ergi_measured_watts(&energy);
    if (isnan(figures->watts))
        return ERG_OK;
    figures->peak_watts = fmax(energy.peak_watts, figures->watts);
    figures->per_joule = work / energy.joules;
    figures->per_joule_error = figures->per_joule * energy.joules_error / energy.joules;
    return ERG_OK;
}

static void combine(erg_calibration *result, const load_figures *fma, const load_figures *copy) {
    result->flops_per_second = fma->per_second;
    result->flops_per_joule = fma->per_joule;
    result->flops_per_joule_error = fma->per_joule_error;
    result->bytes_per_second = copy->per_second;
    result->bytes_per_joule = copy->per_joule;
    result->bytes_per_joule_error = copy->per_joule_error;
    result->active_watts = (fma->watts + copy->watts) / 2;
    result->peak_watts = fmax(fma->peak_watts, copy->peak_watts);
    /* Beyond the noise, something else drew power while the device rested. */
    if (result->idle_watts > 1.05 * result->active_watts)
        result->idle_watts = NAN;
    else if (result->idle_watts > result->active_watts)
        result->idle_watts = result->active_watts;
}

/* Without a sensor only the throughput is at stake, and a warning will do. */
erg_status ergi_calibration_check_alone(const ergi_calibration_run *run) {
    if ((run->result.warnings & ERG_WARNING_OTHER_PROCESS) && run->sampler->sensor &&
        !run->options.force)
        return ERGI_FAIL(ERG_ERROR_NOT_READY,
                         "the device is busy with other work, whose power would be counted; wait "
                         "until that has ended, or use --force");
    return ERG_OK;
}

static erg_status run_stages(ergi_calibration_run *run, double launch_seconds, double deadline) {
    deadline = fmax(deadline, erg_now() + least_total_seconds);
    /* A sensor that averages over a second has no lag to fit, and needs the time for its means. */
    const ergi_sensor *sensor = run->sampler->sensor;
    bool has_lag = sensor && (sensor->model.has_counter || sensor->model.power_window_seconds == 0);

    begin_stage(run, "idle", deadline, has_lag ? 0.25 : 0.3);
    ERGI_TRY(ergi_calibrate_idle(run));
    ERGI_TRY(ergi_calibration_check_alone(run));
    if (has_lag) {
        begin_stage(run, "lag", fmin(deadline, erg_now() + 2 * lag_seconds), 0.5);
        ERGI_TRY(ergi_calibrate_lag(run, launch_seconds));
    }
    load_figures fma;
    load_figures copy;
    begin_stage(run, "fma", deadline, 0.5);
    ERGI_TRY(measure_load(run, &run->fma, run->fma.launch.flops, &fma));
    begin_stage(run, "copy", deadline, 1);
    ERGI_TRY(measure_load(run, &run->copy, run->copy.launch.bytes, &copy));
    ERGI_TRY(ergi_calibration_check_alone(run));
    if (sensor && isnan(fma.watts) && isnan(copy.watts))
        return ERGI_FAIL(ERG_ERROR_DRIVER, "the %s sensor gave no believable power under load",
                         sensor->name);
    if (isnan(fma.per_second) && isnan(copy.per_second))
        return ERGI_FAIL(ERG_ERROR_TIMEOUT, "the built-in kernels ran too slowly to be timed");
    combine(&run->result, &fma, &copy);
    return ERG_OK;
}

static erg_status prepare_loads(ergi_calibration_run *run, erg_context *context,
                                ergi_burst *launch) {
    run->fma.launch = run->copy.launch = ERG_INIT(erg_builtin_launch);
    ERGI_TRY(ergi_context_queue(context, &run->queue));
    ERGI_TRY(erg_builtin_create(context, "fma", 1, &run->fma.kernel, &run->fma.launch));
    ERGI_TRY(erg_builtin_create(context, "copy", 1, &run->copy.kernel, &run->copy.launch));
    /* Some drivers finish compiling at the first launch. */
    ERGI_TRY(erg_launch(NULL, run->copy.kernel, &run->copy.launch.range));
    /* The first launch also loads the kernel. */
    ERGI_TRY(ergi_calibration_burst(run, 1, launch));
    return ergi_calibration_burst(run, 1, launch);
}

erg_status ergi_calibration_measure(ergi_calibration_run *run, ergi_calibration_stages stages,
                                    double deadline) {
    erg_framework framework;
    erg_context *context;
    ERGI_TRY(erg_builtin_framework(run->device, &framework));
    ERGI_TRY(erg_context_create(run->device, framework, &context));
    run->listener.wants_every_tick = true;
    pthread_mutex_lock(&run->sampler->lock);
    ergi_sampler_listen(run->sampler, &run->listener);
    pthread_mutex_unlock(&run->sampler->lock);
    ergi_burst launch;
    erg_status status = prepare_loads(run, context, &launch);
    if (status == ERG_OK)
        status = stages(run, fmax(launch.end - launch.start, 1e-6), deadline);
    pthread_mutex_lock(&run->sampler->lock);
    ergi_sampler_unlisten(run->sampler, &run->listener);
    pthread_mutex_unlock(&run->sampler->lock);
    erg_kernel_destroy(run->fma.kernel);
    erg_kernel_destroy(run->copy.kernel);
    erg_context_destroy(context);
    return status;
}

erg_status ergi_calibration_begin(ergi_calibration_run *run, erg_device *device,
                                  const erg_calibration_options *options) {
    ERGI_TRY(ERGI_SIZED_READ(&run->options, options));
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    ERGI_TRY(erg_device_get_identity(device, &identity));
    ergi_meter *meter;
    ERGI_TRY(ergi_meter_of(device, &meter));
    run->device = device;
    run->kind = identity.kind;
    run->sampler = &meter->sampler;
    run->result.warnings = run->sampler->sensor ? 0 : ERG_WARNING_NO_SENSOR;
    return ERG_OK;
}

static erg_status check_replaceable(const ergi_calibration_run *run) {
    return run->options.force ? ERG_OK : ergi_calibration_check_replaceable(run->device);
}

erg_status erg_calibrate(erg_device *device, const erg_calibration_options *options,
                         erg_calibration *calibration) {
    double deadline = erg_now() + total_seconds;
    ergi_calibration_run run = {.result = ergi_unknown_calibration()};
    ERGI_TRY(ERGI_SIZED_WRITE(calibration, &run.result));
    ERGI_TRY(ergi_calibration_begin(&run, device, options));
    ERGI_TRY(check_replaceable(&run));
    ERGI_TRY(ergi_calibration_measure(&run, run_stages, deadline));

    run.result.unix_seconds = floor(ergi_wall_clock());
    run.result.power_limit_watts = ergi_power_limit(device);
    ERGI_TRY(ERGI_SIZED_WRITE(calibration, &run.result));
    ERGI_TRY(check_replaceable(&run));
    return ergi_calibration_store(device, &run.result);
}
