#include "sensor/drm_clients.h"

#include "base/error.h"
#include "sensor/sysfs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ergi_path proc_folder(void) {
    ergi_path root = ergi_sysfs_root();
    return ergi_path_join(&root, "../proc");
}

/* False unless the file is a client of this card that has used a compute engine. amdgpu and i915
 * count nanoseconds, and xe counts cycles. */
static bool read_client(const ergi_hardware_id *card, ergi_drm_client *client) {
    ergi_path proc = proc_folder();
    char name[48], text[4096];
    snprintf(name, sizeof name, "%d/fdinfo/%d", (int)client->pid, client->file);
    ergi_sysfs_text(&proc, name, text, sizeof text);
    ergi_hardware_id owner = {0};
    client->busy = 0;
    client->clock = 1e9 * erg_now();
    for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, ":");
        if (!value)
            continue;
        if (strcmp(key, "drm-pdev") == 0)
            ergi_pci_parse(value + strspn(value, " \t"), &owner.pci);
        else if (strcmp(key, "drm-client-id") == 0)
            client->id = strtoll(value, NULL, 10);
        else if (strcmp(key, "drm-engine-compute") == 0 || strcmp(key, "drm-cycles-ccs") == 0)
            client->busy = (double)strtoull(value, NULL, 10);
        else if (strcmp(key, "drm-total-cycles-ccs") == 0)
            client->clock = (double)strtoull(value, NULL, 10);
    }
    return client->busy > 0 && ergi_same_pci(&owner, card);
}

static const ergi_drm_client *find(const ergi_drm_clients *clients, long long id) {
    for (size_t i = 0; i < clients->count; i++)
        if (clients->items[i].id == id)
            return &clients->items[i];
    return NULL;
}

/* A client that was duplicated or inherited counts once. */
static void add_clients(ergi_drm_clients *found, const ergi_drm_clients *known,
                        const ergi_hardware_id *card, const ergi_path *process) {
    const char *prefix = "/dev/dri/";
    ergi_path_list files = {0};
    ergi_sysfs_list(process, "fd/[0-9]*", &files);
    for (size_t i = 0; i < files.count && found->count < ERGI_MOST_DRM_CLIENTS; i++) {
        char target[16] = "";
        if (readlink(files.items[i].text, target, sizeof target - 1) < 0 ||
            strncmp(target, prefix, strlen(prefix)) != 0)
            continue;
        ergi_drm_client client = {.pid = (pid_t)strtol(strrchr(process->text, '/') + 1, NULL, 10),
                                  .file =
                                      (int)strtol(strrchr(files.items[i].text, '/') + 1, NULL, 10)};
        if (!read_client(card, &client) || find(found, client.id))
            continue;
        const ergi_drm_client *before = find(known, client.id);
        client.busy = before ? before->busy : client.busy;
        client.clock = before ? before->clock : client.clock;
        found->items[found->count++] = client;
    }
    free(files.items);
}

static void add_once(pid_t pid, pid_t *pids, size_t capacity, size_t *count) {
    if (*count < capacity && (*count == 0 || pids[*count - 1] != pid))
        pids[(*count)++] = pid;
}

erg_status ergi_drm_clients_list(ergi_drm_clients *clients, const ergi_hardware_id *card,
                                 pid_t *pids, size_t capacity, size_t *count) {
    *count = 0;
    ergi_path proc = proc_folder();
    ergi_path_list processes = {0};
    ergi_drm_clients found = {0};
    erg_status status = ergi_sysfs_list(&proc, "[0-9]*", &processes);
    for (size_t i = 0; i < processes.count; i++)
        add_clients(&found, clients, card, &processes.items[i]);
    free(processes.items);
    *clients = found;
    for (size_t i = 0; i < found.count; i++)
        add_once(found.items[i].pid, pids, capacity, count);
    if (found.count == ERGI_MOST_DRM_CLIENTS)
        add_once(0, pids, capacity, count);
    return status;
}

static int by_falling_use(const void *a, const void *b) {
    double left = ((const ergi_holder *)a)->use, right = ((const ergi_holder *)b)->use;
    return (left < right) - (left > right);
}

void ergi_drm_clients_poll(ergi_drm_clients *clients, const ergi_hardware_id *card,
                           ergi_holder *holders, size_t capacity, size_t *count) {
    ergi_holder all[ERGI_MOST_DRM_CLIENTS];
    double now = erg_now();
    *count = 0;
    for (ergi_drm_client *each = clients->items; each < clients->items + clients->count; each++) {
        ergi_drm_client latest = *each;
        if (!read_client(card, &latest) || latest.id != each->id || !(latest.clock > each->clock))
            continue;
        /* A figure may fall back for a moment, and then catches up. */
        latest.busy = fmax(latest.busy, each->busy);
        double use = (latest.busy - each->busy) / (latest.clock - each->clock);
        all[(*count)++] = (ergi_holder){now, each->pid, fmin(use, 1), NAN};
        *each = latest;
    }
    qsort(all, *count, sizeof *all, by_falling_use);
    *count = *count < capacity ? *count : capacity;
    memcpy(holders, all, *count * sizeof *holders);
}
