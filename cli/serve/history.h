/* A device's latest running totals, from which a counter that never falls is read. */
#ifndef CLI_SERVE_HISTORY_H
#define CLI_SERVE_HISTORY_H

#include <stddef.h>

typedef struct {
    double time;
    double joules;
    double measured_seconds; /* the part of the time so far that `joules` covers */
} cli_total;

enum { CLI_HISTORY_SIZE = 32 };

/* Starts as {0}. */
typedef struct {
    cli_total totals[CLI_HISTORY_SIZE];
    size_t count;
} cli_history;

/* Ignores a total that is unknown or no newer than the last. One that was revised downwards holds
 * the counter until the truth has caught up, so nothing is counted twice. */
void cli_history_add(cli_history *history, cli_total total);

/* Interpolated, and never extrapolated. NaN without a total. */
double cli_history_joules_at(const cli_history *history, double time);

/* The mean over the latest `seconds`; NaN if most of them were not measured. */
double cli_history_watts(const cli_history *history, double seconds);

#endif
