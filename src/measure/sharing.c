#include "measure/sharing.h"

#include "base/ancestors.h"
#include "base/array.h"
#include "sensor/sysfs.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool ergi_may_use_cuda(pid_t pid) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "/proc/%d/maps", (int)pid);
    FILE *maps = fopen(line, "re");
    if (!maps)
        return errno == EACCES || errno == EPERM;
    bool has_driver = false;
    while (!has_driver && fgets(line, sizeof line, maps))
        has_driver = strstr(line, "/dev/nvidia") || strstr(line, "/libcuda.so");
    fclose(maps);
    return has_driver;
}

static size_t count_descendants_with_cuda(void) {
    const ergi_path proc = {"/proc"};
    ergi_path_list processes = {0};
    size_t count = 0;
    pid_t self = getpid();
    ergi_sysfs_list(&proc, "[0-9]*", &processes);
    for (size_t i = 0; i < processes.count; i++) {
        pid_t pid = (pid_t)strtol(strrchr(processes.items[i].text, '/') + 1, NULL, 10);
        count += pid != self && ergi_descends_from(pid, self) && ergi_may_use_cuda(pid);
    }
    free(processes.items);
    return count;
}

/* Whether the driver lists more than the program can account for. It is searched only when that
 * list grows. */
static bool exceeds_children(ergi_sharing *sharing, size_t unidentified) {
    size_t known = sharing->own_users > 1 ? sharing->own_users : 1;
    if (unidentified > known && unidentified > sharing->unidentified) {
        size_t found = count_descendants_with_cuda();
        sharing->own_users = known = found > known ? found : known;
    }
    sharing->unidentified = unidentified;
    return unidentified > known;
}

bool ergi_sharing_look(ergi_sharing *sharing, const pid_t *pids, size_t count,
                       ergi_expected_users expected) {
    pid_t self = getpid();
    bool lists_self = false;
    bool lists_other = false;
    /* In a container the driver gives the host's process ids, which cannot be told apart here. */
    size_t unidentified = 0;
    for (size_t i = 0; i < count && i < ERGI_MOST_LISTED; i++) {
        if (pids[i] == self)
            lists_self = true;
        else if (ergi_parent_of(pids[i]) == ERGI_NOT_VISIBLE)
            unidentified++;
        else if (expected == ERGI_USERS_SELF || !ergi_descends_from(pids[i], self))
            lists_other = true;
    }
    if (!sharing->has_looked || unidentified < sharing->strangers)
        sharing->strangers = unidentified;
    sharing->has_looked = true;
    if (expected == ERGI_USERS_CHILDREN)
        return lists_other || sharing->strangers > 0 || exceeds_children(sharing, unidentified);
    return lists_other || unidentified > (lists_self ? 0 : 1);
}

ergi_users ergi_list_users(ergi_sensor *sensor) {
    if (sensor->ops->is_asleep && sensor->ops->is_asleep(sensor))
        return (ergi_users){.utilization = 0};
    pid_t pids[ERGI_MOST_LISTED], self = getpid();
    size_t count = 0;
    const ergi_sensor_ops *ops = sensor->ops;
    erg_status (*list)(ergi_sensor *, pid_t *, size_t, size_t *) =
        ops->list_processes ? ops->list_processes : ops->list_users;
    erg_status status =
        list ? list(sensor, pids, ERGI_COUNT_OF(pids), &count) : ERG_ERROR_UNSUPPORTED;
    ergi_users users = {.is_listed = status == ERG_OK};
    for (size_t i = 0; users.is_listed && i < count && i < ERGI_MOST_LISTED; i++) {
        if (pids[i] == self)
            continue;
        if (ergi_descends_from(pids[i], self))
            users.has_own = true;
        else if (ergi_parent_of(pids[i]) != ERGI_NOT_VISIBLE)
            users.has_other = true;
        else if (users.unidentified_count < ERGI_MOST_UNIDENTIFIED)
            users.unidentified[users.unidentified_count++] = pids[i];
    }
    erg_device_state state = {.size = sizeof state, .utilization = NAN};
    if (sensor->ops->read_load)
        sensor->ops->read_load(sensor, &state);
    users.utilization = state.utilization;
    users.is_blind = status == ERG_ERROR_UNSUPPORTED && isnan(state.utilization);
    return users;
}
