#include "sensor/drm_clients.h"

#include "base/ancestors.h"
#include "base/error.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ergi_path proc_folder(void) {
    ergi_path root = ergi_sysfs_root();
    return ergi_path_join(&root, "../proc");
}

typedef struct {
    ergi_hardware_id owner;
    bool has_times;
    double seconds; /* on all engines, roughly */
} client_totals;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* amdgpu and i915 count nanoseconds, and xe counts cycles. */
static client_totals read_fdinfo(ergi_drm_client *client) {
    const double usual_cycles_per_second = 19.2e6;
    ergi_path proc = proc_folder();
    char name[48], text[4096];
    snprintf(name, sizeof name, "%d/fdinfo/%d", (int)client->pid, client->file);
    ergi_sysfs_text(&proc, name, text, sizeof text);
    client_totals totals = {0};
    client->busy = 0;
    client->clock = 1e9 * erg_now();
    for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, ":");
        if (!value)
            continue;
        bool is_cycles = starts_with(key, "drm-cycles-");
        if (is_cycles ||
            (starts_with(key, "drm-engine-") && !starts_with(key, "drm-engine-capacity-"))) {
            totals.has_times = true;
            totals.seconds +=
                (double)strtoull(value, NULL, 10) / (is_cycles ? usual_cycles_per_second : 1e9);
        }
        if (strcmp(key, "drm-pdev") == 0)
            ergi_pci_parse(value + strspn(value, " \t"), &totals.owner.pci);
        else if (strcmp(key, "drm-client-id") == 0)
            client->id = strtoll(value, NULL, 10);
        else if (strcmp(key, "drm-engine-compute") == 0 || strcmp(key, "drm-cycles-ccs") == 0)
            client->busy = (double)strtoull(value, NULL, 10);
        else if (strcmp(key, "drm-total-cycles-ccs") == 0)
            client->clock = (double)strtoull(value, NULL, 10);
    }
    return totals;
}

/* False unless the file is a client of this card that has used a compute engine. */
static bool read_client(const ergi_hardware_id *card, ergi_drm_client *client) {
    client_totals totals = read_fdinfo(client);
    return client->busy > 0 && ergi_same_pci(&totals.owner, card);
}

typedef struct {
    char text[16];
} node_name;

/* Such as "renderD128". Empty unless the descriptor leads into /dev/dri. */
static node_name node_of(const ergi_path *descriptor) {
    static const char folder[] = "/dev/dri/";
    char target[sizeof folder - 1 + sizeof(node_name)] = "";
    node_name node = {""};
    if (readlink(descriptor->text, target, sizeof target - 1) > 0 && starts_with(target, folder))
        memcpy(node.text, target + strlen(folder), sizeof node.text);
    return node;
}

static int number_of(const ergi_path *path) {
    return (int)strtol(strrchr(path->text, '/') + 1, NULL, 10);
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
    ergi_path_list files = {0};
    ergi_sysfs_list(process, "fd/[0-9]*", &files);
    for (size_t i = 0; i < files.count && found->count < ERGI_MOST_DRM_CLIENTS; i++) {
        if (!*node_of(&files.items[i]).text)
            continue;
        ergi_drm_client client = {.pid = number_of(process), .file = number_of(&files.items[i])};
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

/* The process's time on the card. NaN if it has the card open, and the kernel gives no times. */
static double seconds_on(const ergi_hardware_id *card, const ergi_path *device, pid_t pid) {
    char pattern[32];
    snprintf(pattern, sizeof pattern, "%d/fd/[0-9]*", (int)pid);
    ergi_path proc = proc_folder(), nodes = ergi_path_join(device, "drm");
    ergi_path_list files = {0};
    double seconds = ergi_sysfs_list(&proc, pattern, &files) == ERG_OK ? 0 : NAN;
    for (size_t i = 0; i < files.count; i++) {
        node_name node = node_of(&files.items[i]);
        if (!*node.text)
            continue;
        client_totals totals =
            read_fdinfo(&(ergi_drm_client){.pid = pid, .file = number_of(&files.items[i])});
        bool is_on_card = totals.owner.pci.known ? ergi_same_pci(&totals.owner, card)
                                                 : ergi_sysfs_has(&nodes, node.text);
        /* A file that was closed meanwhile has no times either. */
        if (is_on_card && (totals.has_times || *node_of(&files.items[i]).text))
            seconds += totals.has_times ? totals.seconds : NAN;
    }
    free(files.items);
    return seconds;
}

erg_status ergi_drm_clients_list_users(const ergi_hardware_id *card, const ergi_path *device,
                                       pid_t *pids, size_t capacity, size_t *count) {
    /* A runtime opens every GPU that it sees, and may run a little on each to set it up. */
    const double least_work_seconds = 0.02;
    pid_t descendants[4096];
    size_t descendant_count;
    *count = 0;
    bool can_tell =
        ergi_list_descendants(descendants, ERGI_COUNT_OF(descendants), &descendant_count);
    for (size_t i = 0; i < descendant_count; i++) {
        double seconds = seconds_on(card, device, descendants[i]);
        can_tell &= !isnan(seconds);
        if (seconds >= least_work_seconds)
            add_once(descendants[i], pids, capacity, count);
    }
    return can_tell || *count ? ERG_OK
                              : ERGI_FAIL(ERG_ERROR_UNSUPPORTED,
                                          "this kernel does not tell who works on %s", card->name);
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
