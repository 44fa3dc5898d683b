/* The exporter's pages, in Prometheus's text format. */
#ifndef RENDER_METRICS_H
#define RENDER_METRICS_H

#include "analysis/accounts.h"
#include "render/metric_labels.h"

#include <stdio.h>

/* One device at one moment. What is unknown or out of date is NaN. */
typedef struct {
    double joules;
    double watts;
    double coverage;
    double sensor_up;
    double sensor_counting;
    double sensor_plausible;
    double utilization;
    double memory_used_bytes;
    double memory_free_bytes;
    double memory_total_bytes;
    double temperature_celsius;
    double core_clock_hertz;
    double memory_clock_hertz;
    double power_limit_watts;
    double throttled;
    energy_accounts *accounts; /* of a GPU's `joules`, with labels as their owners; or NULL */
} device_figures;

/* A page of `count` devices. */
typedef void metrics_page(FILE *stream, const metric_labels *labels, const device_figures *figures,
                          size_t count);

metrics_page render_metrics, render_health;

#endif
