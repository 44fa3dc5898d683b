/* The one thread that reads a device's sensor, and the ledger that it fills. It reads as seldom as
 * the present demand allows, and not at all without any. Callers only wait for it, with a deadline,
 * so a driver that blocks holds nobody. */
#ifndef ERGI_MEASURE_SAMPLER_H
#define ERGI_MEASURE_SAMPLER_H

#include "measure/sampler_state.h"

#include <gpuerg/calibration.h>

/* No caller waits for a sensor for longer. */
#define ERGI_SENSOR_PATIENCE 1.8

/* `sensor` may be NULL or unreadable. `calibration` refines its model. */
erg_status ergi_sampler_start(ergi_sampler *sampler, ergi_sensor *sensor,
                              const erg_calibration *calibration);

/* False if the thread is stuck in the driver: then the sampler must not be freed. */
bool ergi_sampler_stop(ergi_sampler *sampler);
void ergi_sampler_free(ergi_sampler *sampler);

/* The caller of the functions below holds the lock. */

void ergi_sampler_listen(ergi_sampler *sampler, ergi_listener *listener);
void ergi_sampler_unlisten(ergi_sampler *sampler, ergi_listener *listener);

/* Reads every tick for the next `seconds`, starting with the one that has just passed. */
void ergi_sampler_want_ticks(ergi_sampler *sampler, double seconds);

/* Soon looks for throttling and for other processes. */
void ergi_sampler_want_look(ergi_sampler *sampler);

/* Tells the ledger and the listeners when a program had work queued. */
void ergi_sampler_add_queued(ergi_sampler *sampler, int program, double start, double end);

/* Tells the ledger that time has passed, if the sensor has been silent. */
void ergi_sampler_note_silence(ergi_sampler *sampler);

/* Waits for the next round of readings. False once the deadline has passed. */
bool ergi_sampler_wait(ergi_sampler *sampler, double deadline);

/* The deadline for an answer. Time for which the driver has held the thread already counts, so that
 * waits for a driver that hangs do not add up. */
double ergi_sampler_deadline(const ergi_sampler *sampler, double patience);

/* Whether work that ended at `end` can be measured, or waiting for that is in vain. */
bool ergi_sampler_has_settled(const ergi_sampler *sampler, double end);

/* Gives up `patience` after `end`, or after ERGI_SENSOR_PATIENCE if that is less. */
void ergi_sampler_await_settled(ergi_sampler *sampler, double end, double patience);

/* Waits until the timeline is current, and holds `seconds` of readings. */
void ergi_sampler_await_current(ergi_sampler *sampler, double seconds);

/* The idle power last seen; NaN if none was. */
double ergi_sampler_idle_watts(ergi_sampler *sampler);

#endif
