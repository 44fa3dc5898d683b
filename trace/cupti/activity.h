/* Turns CUPTI's activity records into the channel's. */
#ifndef ERGI_TRACE_CUPTI_ACTIVITY_H
#define ERGI_TRACE_CUPTI_ACTIVITY_H

#include <gpuerg/core.h>

/* Gives CUPTI the clock of erg_now(). Its default is the wall clock, which can step. */
void ergi_activity_start_clock(void);

/* Where CUPTI refused that, as it can under WSL, relates its clock to ours anew. */
void ergi_activity_follow_clock(void);

/* One of CUPTI's timestamps, on the clock of erg_now(). */
double ergi_activity_seconds(uint64_t timestamp);

/* Sends a buffer's records, and the count of those that CUPTI lost. Thread-safe. */
void ergi_activity_send(uint8_t *buffer, size_t valid_bytes);

#endif
