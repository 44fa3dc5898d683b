/* Whether replay may go on: its time, and what the program does that rules it out. Thread-safe. */
#ifndef ERGI_TRACE_REPLAY_PERMIT_H
#define ERGI_TRACE_REPLAY_PERMIT_H

#include <gpuerg/core.h>

#define ERGI_OUT_OF_TIME "replay's time ran out"

void ergi_permit_set_budget(double seconds);
void ergi_permit_spend(double seconds);
double ergi_permit_seconds_left(void);

/* What recent replays took beside their loops. */
void ergi_permit_note_overhead(double seconds);
double ergi_permit_overhead(void);

/* For good. The first reason is kept, and sent as a notice. */
void ergi_permit_stop(const char *reason);
const char *ergi_permit_reason_to_stop(void);

/* Stopped, or out of time; neither ever changes back. */
bool ergi_permit_is_over(void);

void ergi_permit_count_capture(int change);

/* Why nothing may be replayed just now, or NULL. The text lasts. */
const char *ergi_permit_obstacle(void);

#endif
