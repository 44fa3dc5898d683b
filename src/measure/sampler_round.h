/* One round of the sampler's thread: what is due, and reading it. */
#ifndef ERGI_MEASURE_SAMPLER_ROUND_H
#define ERGI_MEASURE_SAMPLER_ROUND_H

#include "measure/sampler_state.h"

enum { ERGI_ROUND_READINGS = 261 + ERG_MOST_PROCESSES };

typedef struct {
    bool reads_counter;
    bool reads_history;
    bool reads_power;
    bool looks;
    double power_spacing; /* until the next power reading */
    ergi_expected_users expected_users;
    /* Results: */
    erg_reading readings[ERGI_ROUND_READINGS];
    size_t count;
} ergi_round;

/* The longest time between rounds that the listeners allow; 0 without any. The caller holds the
 * lock. */
double ergi_round_longest_pause(const ergi_sampler *sampler);

/* Sets what is due now, and returns when the next job is: infinity without demand. The caller
 * holds the lock. */
double ergi_round_plan(ergi_sampler *sampler, ergi_round *round);

/* Calls the driver, so the caller does not hold the lock. */
void ergi_round_read(ergi_sensor *sensor, ergi_sampler_schedule *schedule, ergi_round *round);

#endif
