/* The labels of a device's series, in Prometheus's text format and without the braces. */
#ifndef CLI_SERVE_LABELS_H
#define CLI_SERVE_LABELS_H

#include <gpuerg/device.h>

typedef struct {
    char *hardware; /* OpenTelemetry's attributes */
    char *details;  /* those, and what else is known of the device */
    char *dcgm;     /* NULL unless they were asked for, and it is an NVIDIA GPU */
} cli_labels;

/* `dcgm_host_label` is NULL without dcgm-exporter's labels. */
cli_labels cli_labels_of(erg_device *device, const char *dcgm_host_label);
void cli_labels_free(cli_labels *labels);

#endif
