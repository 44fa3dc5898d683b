/* Takes what a device's holds drew out of its readings, so that no figure has it. */
#ifndef ANALYSIS_SAMPLING_H
#define ANALYSIS_SAMPLING_H

#include "store/summary.h"

/* What was added between two times, and the half-width of its 95% interval. */
typedef struct {
    double joules;
    double error;
} sampling_energy;

sampling_energy sampling_between(const device_summary *device, double start, double end);
sampling_energy sampling_total(const device_summary *device);

/* Adds the error of what was left out of an energy to its own. */
void sampling_widen(erg_energy *energy, double error);

/* Of one pass over a device's readings. Starts as {0}. */
typedef struct {
    double counter;
    double left_out; /* up to that reading */
    double base;     /* of that, what came before the counter last restarted */
} sampling_filter;

void sampling_leave_out(sampling_filter *filter, const device_summary *device,
                        erg_reading *reading);

#endif
