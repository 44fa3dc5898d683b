/* Estimates of a kernel's memory bandwidth from its occupancy.
 * Thread safety: these functions keep no state. */
#ifndef GPUERG_BANDWIDTH_H
#define GPUERG_BANDWIDTH_H

#include <gpuerg/core.h>

ERG_BEGIN_DECLS

/* occupancy x peak x intensity, in the unit of `peak`. Occupancy and intensity are clamped to
 * 0..1. */
ERG_API erg_status erg_bandwidth_plain(double occupancy, double peak, double intensity,
                                       double *bandwidth);

typedef struct erg_memory_traffic {
    size_t size;
    double peak_bytes_per_second; /* reads plus writes */
    double latency_seconds;       /* of one warp's load from idle memory */
    double threads;               /* resident on the whole device */
    double bytes_per_thread;      /* read and written per wait for memory: 8 in a copy of floats */
    double intensity; /* the share of a thread's time that it waits for memory, clamped to 0..1 */
} erg_memory_traffic;

/* Bandwidth that grows with the bytes in flight, and saturates once they hide the latency. */
ERG_API erg_status erg_bandwidth_latency_hiding(const erg_memory_traffic *traffic,
                                                double *bytes_per_second);

ERG_END_DECLS

#endif
