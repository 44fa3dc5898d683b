/* A device's latest running totals, from which a counter that never falls is read. */
#ifndef ANALYSIS_HISTORY_H
#define ANALYSIS_HISTORY_H

#include <stddef.h>

typedef struct {
    double time;
    double joules;
    double measured_seconds; /* the part of the time so far that `joules` covers */
} running_total;

enum { HISTORY_SIZE = 32 };

/* Starts as {0}. */
typedef struct {
    running_total totals[HISTORY_SIZE];
    size_t count;
} energy_history;

/* Ignores a total that is unknown or no newer than the last. One that was revised downwards holds
 * the counter until the truth has caught up, so nothing is counted twice. */
void history_add(energy_history *history, running_total total);

/* Interpolated, and never extrapolated. NaN without a total. */
double history_joules_at(const energy_history *history, double time);

/* The mean over the latest `seconds`; NaN if most of them were not measured. */
double history_watts(const energy_history *history, double seconds);

#endif
