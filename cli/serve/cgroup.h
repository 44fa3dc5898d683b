/* Whose a process is, by its control group. */
#ifndef CLI_SERVE_CGROUP_H
#define CLI_SERVE_CGROUP_H

#include "render/metric_labels.h"

/* Where the kubelet keeps a link named POD_NAMESPACE_CONTAINER-ID.log for each container. */
#define CLI_CONTAINER_LINKS "/var/log/containers"

/* From the text of /proc/PID/cgroup, which it changes. */
cgroup_labels cli_cgroup_parse(char *text, const char *container_links);

/* Its `cgroup` is empty if the process has gone. */
cgroup_labels cli_cgroup_of(int pid);

#endif
