#include "analysis/sampling.h"

#include <math.h>

static sampling_energy until(const device_summary *device, double time) {
    size_t begun = 0;
    for (size_t end = device->hold_count; begun < end;) {
        size_t middle = (begun + end) / 2;
        if (device->holds[middle].start < time)
            begun = middle + 1;
        else
            end = middle;
    }
    if (begun == 0)
        return (sampling_energy){0};
    const sampling_hold *hold = &device->holds[begun - 1];
    double seconds = (time < hold->end ? time : hold->end) - hold->start;
    return (sampling_energy){hold->joules_before + hold->watts * seconds,
                             hold->error_before + hold->watts_error * seconds};
}

sampling_energy sampling_between(const device_summary *device, double start, double end) {
    sampling_energy before = until(device, start), after = until(device, end);
    return (sampling_energy){after.joules - before.joules, after.error - before.error};
}

sampling_energy sampling_total(const device_summary *device) {
    return until(device, INFINITY);
}

void sampling_widen(erg_energy *energy, double error) {
    if (!(error > 0))
        return;
    energy->joules_error = hypot(energy->joules_error, error);
    energy->joules_shared_error = hypot(energy->joules_shared_error, error);
}

void sampling_leave_out(sampling_filter *filter, const device_summary *device,
                        erg_reading *reading) {
    const erg_sensor_model *model = &device->model;
    if (device->hold_count == 0)
        return;
    if (reading->kind == ERG_READING_POWER) {
        /* A lag weighs the past as a window of twice its length does. */
        double seconds =
            fmax(fmax(model->power_window_seconds, 2 * model->power_lag_seconds), 0.01);
        double end = reading->start - model->power_delay_seconds;
        double watts = sampling_between(device, end - seconds, end).joules / seconds;
        reading->value -= fmin(watts, reading->value);
    } else if (reading->kind == ERG_READING_COUNTER) {
        /* A counter that stands still between its ticks has to go on doing so. */
        if (reading->value > filter->counter)
            filter->left_out =
                fmin(until(device, reading->start - model->counter_lag_seconds).joules,
                     filter->left_out + (reading->value - filter->counter) / 2);
        if (reading->value < filter->counter)
            filter->base = filter->left_out;
        filter->counter = reading->value;
        reading->value -= filter->left_out - filter->base;
    }
}
