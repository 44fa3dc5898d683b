#include "base/error.h"
#include "measure/meter.h"

#include <gpuerg/power.h>

static erg_status sampler_of(erg_device *device, ergi_sampler **sampler) {
    ergi_meter *meter;
    ergi_sensor *sensor;
    ERGI_TRY(ergi_device_check(device));
    ERGI_TRY(ergi_device_sensor(device, &sensor));
    ERGI_TRY(ergi_meter_of(device, &meter));
    *sampler = &meter->sampler;
    return ERG_OK;
}

static erg_status implausible(const ergi_sampler *sampler) {
    return ERGI_FAIL(ERG_ERROR_DRIVER, "the %s sensor reports far more than the board can draw",
                     sampler->sensor->name);
}

static erg_status no_answer(const ergi_sampler *sampler) {
    if (sampler->warnings & ERG_WARNING_ASLEEP)
        return ERGI_FAIL(ERG_ERROR_NOT_READY, "the device is suspended, and was not woken");
    if (!sampler->sensor->model.has_power &&
        sampler->ledger.timeline.clock.state == ERGI_CLOCK_FROZEN)
        return ERGI_FAIL(ERG_ERROR_TIMEOUT, "the %s sensor's energy counter stands still",
                         sampler->sensor->name);
    return ERGI_FAIL(ERG_ERROR_TIMEOUT, "the %s sensor gave no reading", sampler->sensor->name);
}

static erg_status power_from_reading(ergi_sampler *sampler, double *watts) {
    double deadline = ergi_sampler_deadline(sampler, ERGI_SENSOR_PATIENCE);
    sampler->wants_power = true;
    pthread_cond_signal(&sampler->demand_changed);
    /* Counted, since another thread may ask anew before this one sees the answer. */
    uint64_t earlier = sampler->power_answers;
    while (sampler->power_answers == earlier && !sampler->has_stopped &&
           ergi_sampler_wait(sampler, deadline))
        continue;
    if (sampler->power_answers == earlier)
        return no_answer(sampler);
    if (sampler->power_status != ERG_OK)
        return ERGI_FAIL(sampler->power_status, "%s", sampler->power_error);
    *watts = sampler->power_watts;
    return ERG_OK;
}

/* The counter's latest step, once there is a fresh one. */
static erg_status power_from_counter(ergi_sampler *sampler, double *watts) {
    const ergi_timeline *timeline = &sampler->ledger.timeline;
    double start = erg_now();
    double deadline = ergi_sampler_deadline(sampler, ERGI_SENSOR_PATIENCE);
    ergi_sampler_want_ticks(sampler, ERGI_SENSOR_PATIENCE);
    do {
        if (timeline->ticks.count < 2)
            continue;
        const ergi_tick *last = &timeline->ticks.items[timeline->ticks.count - 1];
        *watts = last->joules / (last->time - last[-1].time);
        if (last[-1].time > start - 3 * ergi_timeline_resolution(timeline) && !isnan(*watts))
            return ERG_OK;
        if (timeline->check.false_until > start)
            return implausible(sampler);
    } while (!(sampler->warnings & ERG_WARNING_ASLEEP) && !sampler->has_stopped &&
             timeline->clock.state != ERGI_CLOCK_FROZEN && ergi_sampler_wait(sampler, deadline));
    return no_answer(sampler);
}

erg_status erg_device_power(erg_device *device, double *watts) {
    ERGI_REQUIRE(watts);
    ergi_sampler *sampler;
    double found = NAN;
    *watts = NAN;
    ERGI_TRY(sampler_of(device, &sampler));
    pthread_mutex_lock(&sampler->lock);
    erg_status status = sampler->sensor->model.has_power ? power_from_reading(sampler, &found)
                                                         : power_from_counter(sampler, &found);
    const ergi_timeline *timeline = &sampler->ledger.timeline;
    if (status == ERG_OK && !ergi_timeline_is_plausible(timeline, found))
        status = timeline->model.has_power && ergi_timeline_uses_counter(timeline)
                     ? power_from_counter(sampler, &found)
                     : implausible(sampler);
    pthread_mutex_unlock(&sampler->lock);
    if (status == ERG_OK)
        *watts = found;
    return status;
}

erg_status erg_kernel_power(const erg_kernel *kernel, double *watts) {
    ERGI_REQUIRE(kernel);
    return erg_device_power(erg_context_device(erg_kernel_context(kernel)), watts);
}

erg_status erg_device_idle_power(erg_device *device, double *watts) {
    ERGI_REQUIRE(watts);
    ergi_sampler *sampler;
    *watts = NAN;
    ERGI_TRY(sampler_of(device, &sampler));
    pthread_mutex_lock(&sampler->lock);
    ergi_sampler_await_current(sampler, 0.4);
    *watts = ergi_sampler_idle_watts(sampler);
    pthread_mutex_unlock(&sampler->lock);
    if (isnan(*watts))
        return ERGI_FAIL(ERG_ERROR_NOT_READY, "the sensor has not shown the device at rest: "
                                              "leave it idle for half a second");
    return ERG_OK;
}
