/* Cuts a counter's steps into stretches, and finds those that no board can have drawn. */
#ifndef ERGI_MODEL_COUNTER_CHECK_H
#define ERGI_MODEL_COUNTER_CHECK_H

#include "model/drain_check.h"

typedef struct {
    ergi_stretch open;
    double impossible_at; /* the end of the latest stretch above the board's ceiling */
    double false_until;
} ergi_counter_check;

ergi_counter_check ergi_counter_check_start(void);

/* Takes a step of so many joules, or NaN, and hands a stretch that is sharp and possible to
 * `drain`. Returns the time from which the counter has turned out to be false: infinity if it has
 * not. */
double ergi_counter_check_step(ergi_counter_check *check, ergi_bracket step, double joules,
                               double ceiling_watts, ergi_drain_check *drain);

#endif
