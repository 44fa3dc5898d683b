#include "merge/result.h"

#include "common/json.h"
#include "common/text.h"
#include "merge/carbon.h"
#include "merge/digest.h"
#include "merge/kernels.h"
#include "render/energy.h"
#include "render/terminal.h"
#include "report/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The devices of one kind. GPUs and processors are never added: on an APU they overlap. */
typedef struct {
    erg_device_kind kind;
    erg_energy energy;
    const char *sensor; /* NULL before the first, and "" if they differ */
    json_t *devices;
    cli_job_carbon carbon;
} total;

typedef struct {
    json_t *digest;
    json_t *nodes;
    json_t *gpu_times; /* when each GPU with a UUID was last watched, by the wall clock */
    total gpus;
    total cpus;
    double seconds;
    double gpu_seconds; /* without replays */
} job;

static int by_value(const void *a, const void *b) {
    return cli_compare_numbers((double)*(const int64_t *)a, (double)*(const int64_t *)b);
}

/* Each once, rising. Frees `ranks`. */
static void set_ranks(json_t *object, int64_t *ranks, size_t count) {
    json_t *list = json_set_array(object, "ranks");
    qsort(ranks, count, sizeof *ranks, by_value);
    for (size_t i = 0; i < count; i++)
        if (ranks[i] >= 0 && (i == 0 || ranks[i] != ranks[i - 1]))
            json_array_append_new(list, json_integer(ranks[i]));
    free(ranks);
}

static const char *host_of(const cli_node *node) {
    return json_get_string(node->parts.items->summary.metadata, "host");
}

/* A sandbox may show a boot id of its own, and its machine then looks like another. */
static void warn_if_seen_elsewhere(job *self, json_t *entry, const cli_node_device *device) {
    const char *id = json_get_string(entry, "unique_id");
    if (strncmp(id, "GPU-", 4) != 0)
        return;
    double start = json_get_number(device->watches->part->summary.metadata, "start_unix_seconds");
    double end = start + device->energy.seconds;
    const json_t *other = json_object_get(self->gpu_times, id);
    if (start < json_get_number(other, "end") && json_get_number(other, "start") < end)
        json_warn(
            entry, "counted_twice",
            "another node has a GPU with this UUID at the same time; if they are one machine, "
            "the total is too high");
    json_t *times = json_set_object(self->gpu_times, id);
    json_set_number(times, "start", start);
    json_set_number(times, "end", end);
}

static void add_device(job *self, total *sum, const cli_node *node, const cli_node_device *device) {
    const erg_device_identity *identity = device->identity;
    json_t *entry = json_append_object(sum->devices);
    json_set_string(entry, "host", host_of(node));
    json_set_count(entry, "node", (int64_t)json_array_size(self->nodes) - 1);
    json_set_identity(entry, identity);
    json_set_string(entry, "unique_id", cli_physical_id(identity));
    json_set_energy(entry, &device->energy);
    json_set_calibration(entry, identity->sensor);
    int64_t *ranks = xresize(NULL, device->watch_count, sizeof *ranks);
    for (size_t i = 0; i < device->watch_count; i++)
        ranks[i] = json_get_count(device->watches[i].part->summary.metadata, "rank");
    set_ranks(entry, ranks, device->watch_count);
    json_set_array(entry, "warnings");
    uint32_t doubtful = device->watch_count > 1 ? ERG_WARNING_OTHER_PROCESS : 0;
    json_warn_energy(entry, &device->energy, ~doubtful, NULL);
    if (device->energy.warnings & doubtful)
        json_warn(entry, erg_warning_name(ERG_WARNING_OTHER_PROCESS),
                  "each rank saw another process use the device; unless that was another rank, the "
                  "total includes work that is not the job's");
    cli_job_carbon_add(&sum->carbon, device);
    warn_if_seen_elsewhere(self, entry, device);
    char *subject = text_format("%s on %s", cli_short_id(entry), host_of(node));
    cli_digest_add(self->digest, entry, subject);
    free(subject);
    sum->sensor =
        !sum->sensor || strcmp(sum->sensor, identity->sensor) == 0 ? identity->sensor : "";
}

/* Devices need not have been watched at the same times. */
static void set_energy_over(json_t *object, erg_energy energy, double seconds) {
    energy.seconds = seconds;
    energy.mean_watts = energy.joules / seconds;
    energy.idle_watts = (energy.joules - energy.dynamic_joules) / seconds;
    json_set_energy(object, &energy);
}

/* Returns the node's energy of that kind. */
static erg_energy add_devices(job *self, total *sum, const cli_node *node) {
    erg_energy energy = unknown_energy(NAN);
    for (size_t i = 0; i < node->device_count; i++) {
        if (node->devices[i].identity->kind == sum->kind) {
            add_device(self, sum, node, &node->devices[i]);
            erg_energy_add(&energy, &node->devices[i].energy);
        }
    }
    erg_energy_add(&sum->energy, &energy);
    return energy;
}

static void add_node(job *self, const cli_node *node) {
    json_t *entry = json_append_object(self->nodes);
    size_t earlier_gpus = json_array_size(self->gpus.devices);
    json_set_string(entry, "host", host_of(node));
    double gpu_seconds = node->seconds - node->paused_seconds;
    set_energy_over(entry, add_devices(self, &self->gpus, node), gpu_seconds);
    json_set_count(entry, "gpu_count",
                   (int64_t)(json_array_size(self->gpus.devices) - earlier_gpus));
    erg_energy cpus = add_devices(self, &self->cpus, node);
    if (isnan(cpus.joules))
        json_object_set_new(entry, "cpu", json_null());
    else
        set_energy_over(json_set_object(entry, "cpu"), cpus, node->seconds);
    int64_t *ranks = xresize(NULL, node->parts.count, sizeof *ranks);
    for (size_t i = 0; i < node->parts.count; i++) {
        const cli_part *part = &node->parts.items[i];
        char *name = cli_part_name(part);
        cli_digest_add(self->digest, part->summary.metadata, name);
        free(name);
        ranks[i] = json_get_count(part->summary.metadata, "rank");
    }
    set_ranks(entry, ranks, node->parts.count);
    self->seconds = fmax(self->seconds, node->seconds);
    self->gpu_seconds = fmax(self->gpu_seconds, gpu_seconds);
}

static void set_total(json_t *object, const total *sum, double seconds) {
    set_energy_over(object, sum->energy, seconds);
    json_set_string(object, "sensor", sum->sensor);
    json_set_calibration(object, sum->sensor ? sum->sensor : "");
    cli_set_job_carbon(object, &sum->carbon, sum->kind);
    json_object_set(object, "devices", sum->devices);
}

/* Null unless there are two energies to compare. */
static json_t *imbalance_of(const json_t *rows) {
    const json_t *highest = NULL;
    double least = NAN, sum = 0, count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double joules = json_get_number(row, "joules");
        if (isnan(joules))
            continue;
        highest = joules <= json_get_number(highest, "joules") ? highest : row;
        least = fmin(least, joules);
        sum += joules;
        count++;
    }
    if (count < 2)
        return json_null();
    json_t *imbalance = json_object();
    double most = json_get_number(highest, "joules");
    json_set_number(imbalance, "above_mean", most * count / sum - 1);
    json_set_number(imbalance, "min_joules", least);
    json_set_number(imbalance, "mean_joules", sum / count);
    json_set_number(imbalance, "max_joules", most);
    json_set_string(imbalance, "host", json_get_string(highest, "host"));
    json_set_string(imbalance, "unique_id", json_get_string(highest, "unique_id"));
    json_set_string(imbalance, "pci", json_get_string(highest, "pci"));
    return imbalance;
}

static size_t end_of_machine(const cli_parts *parts, size_t first) {
    size_t end = first;
    while (end < parts->count &&
           strcmp(parts->items[end].machine, parts->items[first].machine) == 0)
        end++;
    return end;
}

static int by_host(const void *a, const void *b) {
    const cli_part *left = ((const cli_part_range *)a)->items;
    const cli_part *right = ((const cli_part_range *)b)->items;
    int order = strverscmp(json_get_string(left->summary.metadata, "host"),
                           json_get_string(right->summary.metadata, "host"));
    return order ? order : strcmp(left->machine, right->machine);
}

static void add_nodes(job *self, const cli_parts *parts, cli_job_kernels *kernels) {
    cli_part_range *machines = xresize(NULL, parts->count, sizeof *machines);
    size_t count = 0;
    for (size_t first = 0; first < parts->count; first += machines[count++].count)
        machines[count] =
            (cli_part_range){&parts->items[first], end_of_machine(parts, first) - first};
    qsort(machines, count, sizeof *machines, by_host);
    for (size_t i = 0; i < count; i++) {
        terminal_progress("merging node %zu of %zu", i + 1, count);
        cli_node node = cli_node_merge(machines[i], kernels->result);
        cli_job_kernels_add(kernels, &node);
        add_node(self, &node);
        cli_node_free(&node);
    }
    free(machines);
}

void cli_set_job_energy(json_t *result, const cli_parts *parts, cli_grouping grouping) {
    job self = {.digest = json_object(),
                .nodes = json_array(),
                .gpu_times = json_object(),
                .gpus = {ERG_DEVICE_GPU, unknown_energy(NAN), .devices = json_array()},
                .cpus = {ERG_DEVICE_CPU, unknown_energy(NAN), .devices = json_array()}};
    cli_job_kernels kernels = cli_job_kernels_start(grouping, result, self.digest);
    add_nodes(&self, parts, &kernels);
    set_total(result, &self.gpus, self.gpu_seconds);
    if (json_array_size(self.cpus.devices) > 0)
        set_total(json_set_object(result, "cpu"), &self.cpus, self.seconds);
    else
        json_object_set_new(result, "cpu", json_null());
    json_object_set_new(result, "nodes", self.nodes);
    json_t *imbalance = json_set_object(result, "imbalance");
    json_object_set_new(imbalance, "gpus", imbalance_of(self.gpus.devices));
    json_object_set_new(imbalance, "nodes", imbalance_of(self.nodes));
    cli_job_kernels_finish(&kernels, parts->count);
    if (json_has_warning(result, "cut_off_ranks"))
        json_object_del(self.digest, "cut_off");
    cli_digest_finish(self.digest, result);
    json_decref(self.gpu_times);
    json_decref(self.gpus.devices);
    json_decref(self.cpus.devices);
}
