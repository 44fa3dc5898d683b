#include "serve/owners.h"

#include "serve/cgroup.h"

#include <math.h>
#include <stdlib.h>

void cli_owners_free(cli_owners *owners) {
    for (size_t i = 0; i < owners->count; i++)
        free(owners->items[i].labels);
}

/* Takes them over from `known`, if it has them. */
static char *labels_of(cli_owners *known, int pid) {
    for (size_t i = 0; i < known->count; i++) {
        char *labels = known->items[i].labels;
        if (known->items[i].pid == pid && labels) {
            known->items[i].labels = NULL;
            return labels;
        }
    }
    cgroup_labels found = cli_cgroup_of(pid);
    return *found.cgroup ? metric_labels_of_cgroup(&found) : NULL;
}

void cli_owners_update(cli_owners *owners, erg_monitor *monitor, size_t index, double start,
                       double end) {
    erg_process_share lately[ERG_MOST_PROCESSES], then[ERG_MOST_PROCESSES];
    size_t count = 0, then_count = 0;
    erg_monitor_split(monitor, index, start, INFINITY, lately, &count);
    if (count > 0)
        erg_monitor_split(monitor, index, start, end, then, &then_count);
    cli_owners next = {.count = count};
    for (size_t i = 0; i < count; i++) {
        next.items[i].pid = lately[i].pid;
        next.items[i].labels = labels_of(owners, lately[i].pid);
        for (size_t j = 0; j < then_count; j++)
            next.items[i].share += then[j].pid == lately[i].pid ? then[j].share : 0;
    }
    cli_owners_free(owners);
    *owners = next;
}
