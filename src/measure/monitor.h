/* What a budget needs from a monitor. */
#ifndef ERGI_MEASURE_MONITOR_H
#define ERGI_MEASURE_MONITOR_H

#include <gpuerg/monitor.h>

/* Whether its default devices lack a GPU that is unreadable or lost. */
bool ergi_monitor_leaves_gpus_out(const erg_monitor *monitor);

/* False for a device whose sensor an earlier one has too. */
bool ergi_monitor_is_first_on_sensor(const erg_monitor *monitor, size_t index);

/* Whether the sensor is further behind than a healthy one gets. The sampler may only have been held
 * up, as in a process that was stopped, so it has `patience` seconds to catch up. */
bool ergi_monitor_is_silent(erg_monitor *monitor, size_t index, double patience);

#endif
