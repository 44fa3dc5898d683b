/* A check of the sensor: a calibration's rest and bursts, and then a steady load. */
#include "base/error.h"
#include "base/text.h"
#include "device/device.h"
#include "measure/calibration_run.h"
#include "measure/launch_loop.h"
#include "model/calibration_file.h"
#include "model/sensor_check.h"

#include <errno.h>
#include <stdlib.h>

/* The stages take 14 s, or less where starting was slow, so as to end by the deadline. */
static const double total_seconds = 18;
static const double idle_seconds = 2;
static const double lag_seconds = 6;
static const double steady_seconds = 3;

typedef struct {
    ergi_calibration_run run; /* first, for run_stages() */
    ergi_step_response seen;
    ergi_sensor_trial trial;
} check;

static void begin_stage(ergi_calibration_run *run, const char *stage, double seconds) {
    run->stage = stage;
    run->stage_deadline = erg_now() + seconds;
}

static erg_status follow_load(ergi_launch_loop *loop, void *user) {
    ergi_calibration_run *run = user;
    loop->is_done = erg_now() >= run->stage_deadline;
    return ergi_calibration_report(run);
}

static erg_status hold_load(ergi_calibration_run *run, double launch_seconds, ergi_burst *held) {
    const ergi_load load = {
        run->device,     "calibration",          run->queue,
        run->fma.kernel, &run->fma.launch.range, .launch_seconds = launch_seconds};
    held->start = erg_now();
    erg_status status = ergi_launch_loop_run(&load, follow_load, run);
    held->end = erg_now();
    return status;
}

static erg_status run_stages(ergi_calibration_run *run, double launch_seconds, double deadline) {
    check *self = (check *)run;
    double planned = idle_seconds + lag_seconds + 2 * steady_seconds;
    double scale = fmax(0.4, fmin(1, (deadline - erg_now()) / planned));
    begin_stage(run, "idle", scale * idle_seconds);
    ERGI_TRY(ergi_calibrate_idle(run));
    ERGI_TRY(ergi_calibration_check_alone(run));
    begin_stage(run, "lag", scale * lag_seconds);
    ERGI_TRY(ergi_calibration_switch_load(run, launch_seconds, &self->seen));
    begin_stage(run, "steady", scale * steady_seconds);
    ERGI_TRY(hold_load(run, launch_seconds, &self->trial.steady));
    begin_stage(run, "polled", scale * steady_seconds);
    pthread_mutex_lock(&run->sampler->lock);
    run->sampler->ledger.timeline.clock.poll_until = run->stage_deadline;
    pthread_mutex_unlock(&run->sampler->lock);
    return hold_load(run, launch_seconds, &self->trial.polled);
}

/* It names the kind of board and the driver, and nothing of this machine. */
static erg_status record(const check *self, const char *path) {
    const ergi_sensor *sensor = self->run.sampler->sensor;
    locale_t callers;
    ERGI_TRY(ergi_enter_c_locale(&callers));
    FILE *stream = fopen(path, "we");
    bool is_whole = stream;
    if (stream) {
        fprintf(stream, "gpuerg sensor check 1: %s; %s %s\n", sensor->id.name, sensor->name,
                sensor->id.driver_version);
        ergi_sensor_trial_print(&self->trial, stream);
        is_whole = !ferror(stream);
        is_whole &= fclose(stream) == 0;
    }
    erg_status status =
        is_whole ? ERG_OK : ERGI_FAIL(ERG_ERROR_IO, "cannot write %s: %s", path, strerror(errno));
    ergi_leave_c_locale(callers);
    return status;
}

erg_status erg_device_check_sensor(erg_device *device, const erg_calibration_options *options,
                                   const char *record_path, erg_sensor_finding *findings,
                                   size_t capacity, size_t *count) {
    double deadline = erg_now() + total_seconds;
    ERGI_REQUIRE(count);
    *count = 0;
    if (capacity)
        ERGI_REQUIRE(findings);
    check self = {.run = {.listener.keeps_readings = true, .result = ergi_unknown_calibration()}};
    ergi_sensor *sensor;
    ERGI_TRY(ergi_calibration_begin(&self.run, device, options));
    ERGI_TRY(ergi_device_sensor(device, &sensor));
    pthread_mutex_lock(&self.run.sampler->lock);
    self.trial.model = self.run.sampler->ledger.timeline.model;
    pthread_mutex_unlock(&self.run.sampler->lock);

    erg_status status = ergi_calibration_measure(&self.run, run_stages, deadline);
    self.trial.readings = self.run.listener.readings.items;
    self.trial.reading_count = self.run.listener.readings.count;
    self.trial.bursts = self.seen.bursts.items;
    self.trial.burst_count = self.seen.bursts.count;
    ergi_findings found = {0};
    if (status == ERG_OK)
        status = ergi_sensor_check(&self.trial, &found);
    if (status == ERG_OK) {
        *count = found.count;
        for (size_t i = 0; i < found.count && i < capacity; i++)
            findings[i] = found.items[i];
        status = record_path ? record(&self, record_path) : ERG_OK;
    }
    free(self.run.listener.readings.items);
    ergi_step_response_free(&self.seen);
    return status;
}
