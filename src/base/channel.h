/* Sends spans to the `gpuerg run --record` that this process runs under; see gpuerg/channel.h.
 * Thread-safe, and nothing here waits for the receiver. A child of fork() gets its own channel. */
#ifndef ERGI_BASE_CHANNEL_H
#define ERGI_BASE_CHANNEL_H

#include <gpuerg/core.h>

/* The first call announces this process, and the receiver starts to read every tick. */
bool ergi_channel_is_open(void);

/* The receiver can read it on return, even if this process is then killed. Without room for it,
 * it is counted as lost. */
void ergi_channel_send_region(const char *device_unique_id, const char *label, double start,
                              double end);

/* Repeats the announcement if the receiver was too busy to take it. */
void ergi_channel_flush(void);

#endif
