#include "base/hash.h"

#include <gpuerg_private.h>

#include <math.h>

/* The period doubles after so many windows, so the traced time grows with the run's logarithm. */
enum { WINDOWS_PER_DOUBLING = 32 };

/* From 0 to 1, and the same in every process. */
static double jitter(uint64_t index) {
    uint64_t hash = ergi_hash(ERGI_HASH_START, &index, sizeof index);
    return (double)(ergi_hash(hash, &hash, sizeof hash) >> 16 & 0xffff) / 0x10000;
}

erg_schedule_window erg_schedule_window_at(const erg_schedule *schedule, size_t index) {
    const erg_schedule_window none = {INFINITY, INFINITY, INFINITY};
    if (!(schedule->period > schedule->window))
        return index ? none
                     : (erg_schedule_window){schedule->start, schedule->end, schedule->start};
    size_t doublings = index / WINDOWS_PER_DOUBLING;
    double period = schedule->period * exp2((double)doublings);
    double from = schedule->start + WINDOWS_PER_DOUBLING * (period - schedule->period) +
                  (double)(index % WINDOWS_PER_DOUBLING) * period;
    /* Windows at fixed steps could keep meeting one phase of the program. */
    double start = from + (period - schedule->window) * (0.25 + jitter(index) / 2);
    if (!(start < schedule->end))
        return none;
    return (erg_schedule_window){start, fmin(start + schedule->window, schedule->end), from};
}
