#include "render/metric_labels.h"

#include "common/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *escaped(const char *value) {
    char *valid = text_harmless(value);
    char *text = xalloc(2 * strlen(valid) + 1);
    char *end = text;
    for (const char *byte = valid; *byte; byte++) {
        if (*byte == '"' || *byte == '\\')
            *end++ = '\\';
        *end++ = *byte;
    }
    free(valid);
    return text;
}

static char *joined(const metric_label *labels, size_t count) {
    char *text = xalloc(1);
    for (size_t i = 0; i < count; i++) {
        char *value = escaped(labels[i].value);
        char *longer = text_format("%s%s%s=\"%s\"", text, i ? "," : "", labels[i].name, value);
        free(value);
        free(text);
        text = longer;
    }
    return text;
}

char *metric_labels_known(const metric_label *labels, size_t count) {
    metric_label *known = xalloc(count * sizeof *known);
    size_t known_count = 0;
    for (size_t i = 0; i < count; i++)
        if (labels[i].value && *labels[i].value)
            known[known_count++] = labels[i];
    char *text = joined(known, known_count);
    free(known);
    return text;
}

static char *dcgm_labels(const erg_device_identity *identity, const char *host_label,
                         size_t index) {
    const char *padded_domain = "00000000";
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    char *node = text_format("nvidia%zu", index);
    size_t digits = strcspn(identity->pci, ":");
    char *bus_id =
        text_format("%s%s", digits && digits < 8 ? padded_domain + digits : "", identity->pci);
    for (char *digit = bus_id; *digit; digit++)
        *digit = (char)toupper((unsigned char)*digit);
    const metric_label labels[] = {
        {"gpu", node + strlen("nvidia")},
        {"UUID", identity->unique_id},
        {"pci_bus_id", bus_id},
        {"device", node},
        {"modelName", identity->name},
        {host_label, host},
        {"DCGM_FI_DRIVER_VERSION", identity->driver_version},
    };
    char *text = joined(labels, COUNT_OF(labels));
    free(bus_id);
    free(node);
    return text;
}

metric_labels metric_labels_of(const erg_device_identity *identity, const char *dcgm_host_label,
                               size_t nvidia_index) {
    enum { ON_EVERY_SERIES = 3 };
    const metric_label labels[] = {
        {"hw_id", identity->unique_id},
        {"hw_type", erg_device_kind_name(identity->kind)},
        {"hw_name", identity->name},
        {"hw_vendor", erg_vendor_name(identity->vendor)},
        {"hw_driver_version", identity->driver_version},
        {"pci", identity->pci},
        {"sensor", identity->sensor},
        {"includes_cpu", identity->includes_cpu ? "true" : "false"},
        {"shares_sensor", identity->shares_sensor ? "true" : "false"},
    };
    bool is_nvidia_gpu = identity->vendor == ERG_VENDOR_NVIDIA && identity->kind == ERG_DEVICE_GPU;
    return (metric_labels){
        .hardware = joined(labels, ON_EVERY_SERIES),
        .details = joined(labels, COUNT_OF(labels)),
        .dcgm = dcgm_host_label && is_nvidia_gpu
                    ? dcgm_labels(identity, dcgm_host_label, nvidia_index)
                    : NULL,
    };
}

char *metric_labels_of_cgroup(const cgroup_labels *found) {
    const metric_label labels[] = {
        {"cgroup", found->cgroup},
        {"slurm_job", found->slurm_job},
        {"container_id", found->container_id},
        {"container", found->container},
        {"pod", found->pod},
        {"namespace", found->namespace},
    };
    return joined(labels, COUNT_OF(labels));
}

void metric_labels_free(metric_labels *labels) {
    free(labels->hardware);
    free(labels->details);
    free(labels->dcgm);
}
