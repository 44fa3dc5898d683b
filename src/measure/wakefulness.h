/* When a process runs on a processor, by its CPU clock, which any user may read.
 *
 * A CUDA program runs to queue work, and by default spins while it waits for it. So one that sleeps
 * usually has none, and that can be seen from outside. Asking inside would put it at risk: CUPTI
 * serves one profiler at a time, and a query of a whole context spoils a graph's capture. */
#ifndef ERGI_MEASURE_WAKEFULNESS_H
#define ERGI_MEASURE_WAKEFULNESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Starts as {0}. */
typedef struct {
    double watched_at;
    double cpu_seconds;
    double awake_since; /* equal to `watched_at` while there is nothing to tell */
} ergi_wakefulness;

/* Returns whether the process was awake from *start to *end, which is told once: when it falls
 * asleep, or as far as it goes if `is_urgent`. */
bool ergi_wakefulness_watch(ergi_wakefulness *self, pid_t pid, double now, bool is_urgent,
                            double *start, double *end);

#endif
