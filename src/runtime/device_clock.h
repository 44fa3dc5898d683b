/* Places a device's events on the host's clock.
 *
 * An anchor is an event on a private queue, recorded and seen to have happened between two readings
 * of the host's clock. Any other event is placed by its distance from a nearby anchor: the clocks
 * drift, and CUDA gives distances with only seven digits. */
#ifndef ERGI_RUNTIME_DEVICE_CLOCK_H
#define ERGI_RUNTIME_DEVICE_CLOCK_H

#include "compute/ops.h"

typedef struct ergi_device_clock ergi_device_clock;

/* `context` and `event` are the back end's handles. Thread-safe. */
erg_status ergi_device_clock_create(const ergi_compute_ops *ops, void *context,
                                    ergi_device_clock **created);
void ergi_device_clock_destroy(ergi_device_clock *clock);

/* The event must have happened. */
erg_status ergi_device_clock_place(ergi_device_clock *clock, void *event, double *seconds);

#endif
