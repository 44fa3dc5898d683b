/* Switches a vendor's tracer on and off, at the times of ERG_SCHEDULE_VARIABLE. Thread-safe. */
#ifndef ERGI_TRACE_SCHEDULE_H
#define ERGI_TRACE_SCHEDULE_H

#include <gpuerg/core.h>

/* Call it once, with the tracer on. Without a schedule, neither function is ever called.
 * `set_following` is switched on ahead of the other, for what has to have seen a step's start. */
void ergi_schedule_start(void (*set_tracing)(bool is_on), void (*set_following)(bool is_on));

/* Waits for a switch that is under way, and allows no more. */
void ergi_schedule_finish(void);

/* Whether any of the time from `start` until now was to be traced. It needs no start. */
bool ergi_schedule_has_traced_since(double start);

#endif
