/* A result in Prometheus's text format, for a Pushgateway or node_exporter's text files. */
#ifndef RENDER_RESULT_METRICS_H
#define RENDER_RESULT_METRICS_H

#include "store/result.h"

#include <stdio.h>

void render_result_metrics(FILE *stream, const energy_result *result);

#endif
