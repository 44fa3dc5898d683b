/* The labels of a series, in Prometheus's text format and without the braces. */
#ifndef RENDER_METRIC_LABELS_H
#define RENDER_METRIC_LABELS_H

#include <gpuerg/device.h>

typedef struct {
    const char *name, *value;
} metric_label;

/* Those that have a value. The caller frees the text. */
char *metric_labels_known(const metric_label *labels, size_t count);

typedef struct {
    char *hardware; /* OpenTelemetry's attributes */
    char *details;  /* those, and what else is known of the device */
    char *dcgm;     /* NULL unless they were asked for, and it is an NVIDIA GPU */
} metric_labels;

/* `dcgm_host_label` is NULL without dcgm-exporter's labels. */
metric_labels metric_labels_of(const erg_device_identity *identity, const char *dcgm_host_label,
                               size_t nvidia_index);
void metric_labels_free(metric_labels *labels);

/* What is unknown is empty. */
typedef struct {
    char cgroup[512];
    char slurm_job[24];
    char container_id[65];
    char container[64], pod[254], namespace[64];
} cgroup_labels;

/* The caller frees the text. */
char *metric_labels_of_cgroup(const cgroup_labels *found);

#endif
