/* When to sample hardware counters. That raises the board's power, so it is done in short windows,
 * and only while kernels that no window has seen take a notable part of the time. Thread-safe. */
#ifndef ERGI_TRACE_WINDOWS_H
#define ERGI_TRACE_WINDOWS_H

#include <gpuerg/channel.h>

enum { ERGI_WINDOWS_MOST_DEVICES = 64 };

/* Samples a device, around one call of ergi_windows_wait(), and sends the counts. After false, it
 * is not asked about that device again. Only one thread calls it. */
typedef bool (*ergi_window_sampler)(uint32_t ordinal);

/* Without this, the rest does nothing. */
void ergi_windows_start(ergi_window_sampler sample);

/* Of a kernel that has been sent. */
void ergi_windows_note_kernel(uint32_t ordinal, const erg_channel_kernel *kernel);

/* For as long as a window lasts. */
void ergi_windows_wait(uint32_t ordinal);

/* After a window that gave no samples, so that its kernels get another. */
void ergi_windows_discard(uint32_t ordinal);

/* Ends the open window, waits up to 3 s until its counts are sent, and allows no more. */
void ergi_windows_finish(void);

/* A vendor's library tears itself down in exit handlers that it registers on first use, and a
 * window that is still open then crashes the program. So call this after each first use. */
void ergi_windows_guard_exit(void);

#endif
