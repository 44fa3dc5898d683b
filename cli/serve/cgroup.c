#include "serve/cgroup.h"

#include "common/file.h"
#include "common/text.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { CONTAINER_ID_DIGITS = 64 };

#define COPY(target, text) snprintf(target, sizeof(target), "%s", text)

/* Where both versions are mounted, Slurm and the container runtimes confine devices with the first.
 * From inside a container's namespace, other groups lie under "/..". */
static const char *path_in(char *text) {
    const char *unified = "", *devices = "";
    for (char *line; (line = strsep(&text, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && !*controllers)
            unified = line;
        else if (line && strcmp(controllers, "devices") == 0)
            devices = line;
    }
    const char *path = strlen(devices) > 1 || !*unified ? devices : unified;
    while (strncmp(path, "/../", 4) == 0)
        path += 3;
    return path;
}

/* Users can name groups of their own below the scheduler's or the runtime's, so the first counts.
 */
static void find_slurm_job(cgroup_labels *labels, const char *path) {
    const char *slurm = strstr(path, "slurm"), *job = slurm ? strstr(slurm, "/job_") : NULL;
    if (job && !strstr(path, "/user.slice/"))
        sscanf(job, "/job_%23[0-9]", labels->slurm_job);
}

static void find_container(cgroup_labels *labels, const char *path) {
    for (size_t digits = 0; *path && !*labels->container_id; path += digits ? digits : 1) {
        digits = strspn(path, "0123456789abcdef");
        if (digits == CONTAINER_ID_DIGITS)
            memcpy(labels->container_id, path, digits);
    }
}

/* Kubernetes allows no underscore in these names. */
static void find_pod(cgroup_labels *labels, const char *links) {
    char *pattern = text_format("%s/*_*_*-%s.log", links, labels->container_id);
    glob_t found = {0};
    if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0) {
        char *rest = strrchr(found.gl_pathv[0], '/') + 1;
        *strrchr(rest, '-') = '\0';
        COPY(labels->pod, strsep(&rest, "_"));
        COPY(labels->namespace, strsep(&rest, "_"));
        COPY(labels->container, rest);
    }
    globfree(&found);
    free(pattern);
}

cgroup_labels cli_cgroup_parse(char *text, const char *container_links) {
    cgroup_labels labels = {0};
    const char *path = path_in(text);
    COPY(labels.cgroup, path);
    find_slurm_job(&labels, path);
    find_container(&labels, path);
    if (*labels.container_id)
        find_pod(&labels, container_links);
    return labels;
}

cgroup_labels cli_cgroup_of(int pid) {
    char *path = text_format("/proc/%d/cgroup", pid), *text = NULL;
    size_t bytes;
    char *failure = file_read(path, 1, &text, &bytes);
    cgroup_labels labels =
        failure ? (cgroup_labels){0} : cli_cgroup_parse(text, CLI_CONTAINER_LINKS);
    free(failure);
    free(text);
    free(path);
    return labels;
}
