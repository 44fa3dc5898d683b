/* Sends what a vendor's tracer has recorded. An adapter brackets each batch of its records with
 * begin and end, which admit one thread at a time, and calls the three after them in between. */
#ifndef ERGI_TRACE_WORK_H
#define ERGI_TRACE_WORK_H

#include <gpuerg/channel.h>

/* Begin waits briefly for a receiver that has fallen behind. End counts what the tracer lost. */
void ergi_work_begin_batch(void);
void ergi_work_end_batch(uint64_t unreadable, uint64_t dropped);

/* Takes work with its times on the clock of erg_now(), and fills in the range that was open at its
 * call. False for unsound times, which may be NaN, and for a record that has come before: `detail`
 * tells apart work of one call that has the same times. */
bool ergi_work_admit(erg_channel_work *work, uint32_t correlation, uint64_t detail);

/* Fills in the name and the key. */
void ergi_work_send_kernel(erg_channel_kernel *kernel, const char *name);
void ergi_work_send_transfer(const erg_channel_transfer *transfer);

/* For a tracer that has stopped recording: each device's time since its last record is sent as one
 * kernel, "(untraced)", so that it counts neither as idle nor as another kernel's. */
void ergi_work_send_untraced(void);

void ergi_work_log_totals(void);

#endif
