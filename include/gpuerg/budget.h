/* Budgets in joules. A budget counts all that its devices use, idle power included, and needs a
 * sensor: without one these calls give ERG_ERROR_NO_SENSOR and launch nothing.
 *
 * ERG_ERROR_BUDGET_REFUSED means that nothing ran. ERG_ERROR_OVER_BUDGET means that the work ran,
 * and its result has been written. A NULL queue stands for the context's own.
 * Thread safety: a budget may be shared between threads until it is destroyed. */
#ifndef GPUERG_BUDGET_H
#define GPUERG_BUDGET_H

#include <gpuerg/energy.h>
#include <gpuerg/kernel.h>
#include <gpuerg/monitor.h>

ERG_BEGIN_DECLS

/* The median of the kernel's latest five results with this grid and block, from
 * erg_launch_energy(), erg_benchmark() and the launches below. NaN if there is none. */
ERG_API erg_status erg_launch_predict(erg_kernel *kernel, const erg_range *range, double *joules);

/* erg_launch_energy(), unless the prediction is over `joules`. A launch without one runs. */
ERG_API erg_status erg_launch_within(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                                     double joules, erg_energy *energy);

typedef struct erg_budget erg_budget;

typedef struct erg_budget_options {
    size_t size;
    /* By default every visible GPU, and then each has to have a readable sensor. */
    erg_device *const *devices;
    size_t device_count;
    /* In their place: a running monitor that outlives the budget. Its GPUs count from its start,
     * except those that `finds_used_gpus` rules out. */
    erg_monitor *monitor;
} erg_budget_options;

/* Counts from now on, between launches and regions too. */
ERG_API erg_status erg_budget_start(double joules, const erg_budget_options *options,
                                    erg_budget **budget);

/* Waits for the sensors to catch up, never over 2 s, and tells whether the total went over. */
ERG_API erg_status erg_budget_stop(erg_budget *budget);
ERG_API void erg_budget_destroy(erg_budget *budget);

/* What is left, without waiting; negative once it has gone over. The last moments, which the sensor
 * has yet to report, count at the power before them. `measured` leaves those out, and may be NULL.
 * Time in which a sensor has failed counts at the device's power limit; a sensor that seems to
 * have failed is given 0.25 s, once.
 * NaN while a sensor has given nothing since the start, after 2 s: work is then refused. */
ERG_API erg_status erg_budget_left(erg_budget *budget, double *joules, erg_energy *measured);

/* Refuses unless `joules` more would fit. For a region: NaN, for unknown, needs anything left. */
ERG_API erg_status erg_budget_check(erg_budget *budget, double joules);

/* Launches unless the prediction is over what is left. Waits as erg_launch_energy() does; with a
 * NULL `energy` and a prediction in hand, only for the kernel, which spares the idle joules. */
ERG_API erg_status erg_budget_launch(erg_budget *budget, erg_queue *queue, erg_kernel *kernel,
                                     const erg_range *range, erg_energy *energy);

ERG_END_DECLS

#endif
