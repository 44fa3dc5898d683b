/* Energy per launch of a kernel, from a loop that keeps the device busy with it.
 * Thread safety: callbacks run on the calling thread. Benchmarks that run on one device at once
 * count each other's energy. */
#ifndef GPUERG_BENCHMARK_H
#define GPUERG_BENCHMARK_H

#include <gpuerg/energy.h>
#include <gpuerg/kernel.h>

ERG_BEGIN_DECLS

/* How a benchmark went, or is going. */
typedef struct erg_benchmark_stats {
    size_t size;
    int64_t launches;       /* those measured: the warm-up's are left out */
    int64_t batch_launches; /* submitted at once */
    double seconds_error;   /* 95% half-width of the time per launch */
    double min_seconds;     /* per launch, in the fastest batch */
    double max_seconds;     /* per launch, in the slowest batch */
    double warmup_seconds;
    double measuring_seconds;
} erg_benchmark_stats;

/* Called about ten times a second with the figures so far, which are NaN during the warm-up.
 * Returning false ends the benchmark with those figures, or with ERG_ERROR_CANCELLED if none. */
typedef bool (*erg_benchmark_progress)(const erg_energy *per_launch,
                                       const erg_benchmark_stats *stats, void *user);

typedef struct erg_benchmark_options {
    size_t size;
    double precision;   /* stop at this joules_error / joules; 0.01 by default */
    double min_seconds; /* of measuring; by default the least that the sensor allows */
    double max_seconds; /* of measuring; 10 by default */
    /* By default, until the power stops climbing, and at most 3 s. Whatever it is, work that
     * exceeds the power limit is given up to 3 s to settle there, and measured for 1 s or more. */
    double warmup_seconds;
    erg_queue *queue; /* by default, the context's own */
    erg_benchmark_progress progress;
    void *user;
} erg_benchmark_options;

/* Launches the kernel again and again with the arguments that it holds. `stats` may be NULL. */
ERG_API erg_status erg_benchmark(erg_kernel *kernel, const erg_range *range,
                                 const erg_benchmark_options *options, erg_energy *per_launch,
                                 erg_benchmark_stats *stats);

/* Work that the caller puts on a device, such as a framework's function. A callback that returns
 * anything but ERG_OK ends the benchmark with that status. */
typedef struct erg_work {
    size_t size;
    const char *name;
    erg_status (*submit)(void *user); /* one launch's worth */
    /* Waits for all that was submitted. Used without a queue only; NULL if `submit` waits. */
    erg_status (*finish)(void *user);
    void *user;
} erg_work;

/* The same loop and results, for that work. Name the queue that it goes to in `options`, and the
 * device times it; otherwise the host does. Time in which the device waits for the host counts as
 * the work's. */
ERG_API erg_status erg_benchmark_work(erg_device *device, const erg_work *work,
                                      const erg_benchmark_options *options, erg_energy *per_launch,
                                      erg_benchmark_stats *stats);

ERG_END_DECLS

#endif
