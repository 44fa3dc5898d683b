/* A sensor's readings under a known load, held against its model. */
#ifndef ERGI_MODEL_SENSOR_CHECK_H
#define ERGI_MODEL_SENSOR_CHECK_H

#include "model/sensor_fit.h"

#include <stdio.h>

typedef struct {
    erg_sensor_model model;
    const erg_reading *readings;
    size_t reading_count;
    const ergi_burst *bursts; /* of one load, with rest before and between them */
    size_t burst_count;
    ergi_burst steady; /* then that load on end, with the counter read once a tick */
    ergi_burst polled; /* and with the counter read all the time */
} ergi_sensor_trial;

enum { ERGI_MAX_FINDINGS = 8 };

typedef struct {
    erg_sensor_finding items[ERGI_MAX_FINDINGS];
    size_t count;
} ergi_findings;

erg_status ergi_sensor_check(const ergi_sensor_trial *trial, ergi_findings *findings);

/* As CSV, with times from the first burst on. The thread has to be in the C locale. */
void ergi_sensor_trial_print(const ergi_sensor_trial *trial, FILE *stream);

#endif
