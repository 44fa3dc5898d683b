/* Switches a load on and off at timed moments, to see how late the sensor shows it. */
#include "base/clock.h"
#include "base/error.h"
#include "measure/calibration_run.h"
#include "runtime/timing.h"

#include <gpuerg/span.h>

/* Bursts and pauses last from a fraction of NVIDIA's tick to well over one. */
static const double shortest_seconds = 0.03;
static const double longest_seconds = 0.17;
/* For the last edge to show. */
static const double tail_seconds = 0.25;
/* More might fill a driver's queue. */
static const double most_launches = 1000;

static erg_status launch_after(ergi_calibration_run *run, unsigned launches, erg_event **end) {
    const ergi_calibration_load *load = &run->fma;
    for (unsigned i = 0; i < launches; i++)
        ERGI_TRY(erg_launch(run->queue, load->kernel, &load->launch.range));
    return erg_event_record(run->queue, end);
}

erg_status ergi_calibration_burst(ergi_calibration_run *run, unsigned launches, ergi_burst *burst) {
    erg_event *start;
    erg_event *first_end;
    erg_event *end = NULL;
    ERGI_TRY(
        ergi_launch_timed(run->queue, run->fma.kernel, &run->fma.launch.range, &start, &first_end));
    erg_status status = launches > 1 ? launch_after(run, launches - 1, &end) : ERG_OK;
    if (status == ERG_OK)
        status = erg_event_time(end ? end : first_end, &burst->end);
    if (status == ERG_OK)
        status = erg_event_time(start, &burst->start);
    erg_event_destroy(start);
    erg_event_destroy(first_end);
    erg_event_destroy(end);
    return status;
}

/* Multiples of an irrational `stride` never repeat, so edges meet every phase of any tick. */
static double varied_seconds(size_t index, double stride) {
    double fraction = fmod((double)(index + 1) * stride, 1);
    return shortest_seconds + fraction * (longest_seconds - shortest_seconds);
}

static erg_status pause_until(ergi_calibration_run *run, double time, ergi_step_response *seen) {
    ergi_sleep_until(time);
    pthread_mutex_lock(&run->sampler->lock);
    erg_status status = ergi_step_response_update(seen, &run->sampler->ledger.timeline);
    pthread_mutex_unlock(&run->sampler->lock);
    return status == ERG_OK ? ergi_calibration_report(run) : status;
}

static erg_status switch_load(ergi_calibration_run *run, double launch_seconds,
                              ergi_step_response *seen) {
    for (size_t i = 0;; i++) {
        double launches = fmin(ceil(varied_seconds(i, M_SQRT2) / launch_seconds), most_launches);
        if (erg_now() + launches * launch_seconds + tail_seconds > run->stage_deadline)
            return pause_until(run, erg_now() + tail_seconds, seen);
        ergi_burst burst;
        ERGI_TRY(ergi_calibration_burst(run, (unsigned)launches, &burst));
        if (!ERGI_PUSH(&seen->bursts, burst))
            return ERGI_OUT_OF_MEMORY();
        ERGI_TRY(pause_until(run, burst.end + varied_seconds(i, sqrt(3)), seen));
    }
}

erg_status ergi_calibration_switch_load(ergi_calibration_run *run, double launch_seconds,
                                        ergi_step_response *seen) {
    seen->since = erg_now() - tail_seconds;
    /* As a region, the bursts are not taken for idling. */
    erg_span *region;
    ERGI_TRY(erg_region_begin(run->device, "calibration", &region));
    erg_status status = switch_load(run, launch_seconds, seen);
    erg_span_release(region);
    return status;
}

erg_status ergi_calibrate_lag(ergi_calibration_run *run, double launch_seconds) {
    ergi_step_response seen = {0};
    erg_status status = ergi_calibration_switch_load(run, launch_seconds, &seen);
    if (status == ERG_OK) {
        /* The fit is slow, and reads only the clock and the model. */
        pthread_mutex_lock(&run->sampler->lock);
        const ergi_timeline *live = &run->sampler->ledger.timeline;
        ergi_timeline sensor = {.model = live->model, .clock = live->clock};
        pthread_mutex_unlock(&run->sampler->lock);
        ergi_fit_lags(&seen, &sensor, &run->result);
        if (sensor.model.has_counter)
            ergi_fit_period(&sensor.clock, &run->result);
    }
    ergi_step_response_free(&seen);
    return status;
}
