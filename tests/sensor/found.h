/* The sensors that one back end found, for the length of a test. */
#ifndef TESTS_SENSOR_FOUND_H
#define TESTS_SENSOR_FOUND_H

#include "sensor/sensor.h"
#include "support/test.h"

extern ergi_sensor_list found;

/* Replaces `found`. */
erg_status discover(const char *backend);

/* Asserts that there is exactly one. */
ergi_sensor *discover_one(const char *backend);

/* A cmocka teardown. */
int forget_found(void **state);

double joules_of(ergi_sensor *sensor);
double watts_of(ergi_sensor *sensor);

/* With unknown for what the sensor does not report. */
erg_device_state state_of(ergi_sensor *sensor);

void assert_pci(const ergi_sensor *sensor, const char *address);

#endif
