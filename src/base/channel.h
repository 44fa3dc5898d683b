/* Sends spans to each `gpuerg run --record` that this process runs under; see gpuerg/channel.h.
 * Thread-safe, and nothing here waits for the receiver. A child of fork() gets its own channel. */
#ifndef ERGI_BASE_CHANNEL_H
#define ERGI_BASE_CHANNEL_H

#include <gpuerg/channel.h>

/* The first call announces this process, and the receiver starts to read every tick. */
bool ergi_channel_is_open(void);

/* The receiver can read it on return, even if this process is then killed. Without room for it,
 * it is counted as lost. It closes the open span `id`, unless that is 0. */
void ergi_channel_send_region(uint64_t id, const char *device_unique_id, const char *label,
                              double start, double end);

/* Likewise for a span that has yet to end. `start` is NaN until it is known. */
void ergi_channel_open_span(uint64_t id, const char *device_unique_id, const char *label,
                            double start);

/* Likewise for any record, whose size and kind it fills in. The strings that are not NULL follow
 * it, cut to fit. False if no receiver has it. */
bool ergi_channel_send(erg_channel_kind kind, const void *record, size_t bytes, const char *first,
                       const char *second);

/* For an open span whose times will never be known. */
void ergi_channel_lose_span(uint64_t id);

/* Tells the receiver whether records would be lost if the process ended now. */
void ergi_channel_set_withholding(bool withholds);

/* True while the ring is more than three quarters full. */
bool ergi_channel_is_crowded(void);

/* Repeats the announcement if the receiver was too busy to take it. */
void ergi_channel_flush(void);

#endif
