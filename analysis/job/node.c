#include "analysis/job/node.h"

#include "analysis/job/tail.h"
#include "analysis/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Below this, a difference between two times is rounding. */
#define SAME_SECONDS 1e-6
/* The part of a device's time that a rank must have watched to vouch for it. */
#define MOST_OF_THE_TIME 0.9

static const device_summary *device_of(const observation *seen) {
    return &seen->part->summary.devices[seen->device];
}

static double end_of(const observation *seen) {
    return seen->part->start + device_of(seen)->energy.seconds;
}

static int compare_devices(const observation *a, const observation *b) {
    const erg_device_identity *left = &device_of(a)->identity, *right = &device_of(b)->identity;
    int order = compare_numbers(left->kind, right->kind);
    return order ? order : strcmp(physical_id(left), physical_id(right));
}

/* Parts lie in order of their start. */
static int compare_observations(const void *a, const void *b) {
    const observation *left = a, *right = b;
    int order = compare_devices(left, right);
    return order ? order : (left->part > right->part) - (left->part < right->part);
}

/* Takes the first observation whole, and after it as few others as reach the end. */
static erg_energy cover(const node_device *device, unreadable_files *unreadable) {
    erg_energy covered = unknown_energy(0);
    double until = -INFINITY;
    for (size_t next = 0; next < device->observation_count;) {
        double from = fmax(until, device->observations[next].part->start);
        observation *furthest = NULL;
        for (; next < device->observation_count && device->observations[next].part->start <= from;
             next++) {
            observation *seen = &device->observations[next];
            if (!isnan(device_of(seen)->energy.joules) &&
                end_of(seen) > (furthest ? end_of(furthest) : from + SAME_SECONDS))
                furthest = seen;
        }
        if (!furthest)
            continue;
        const job_part *part = furthest->part;
        erg_energy energy = device_of(furthest)->energy;
        if (from > part->start)
            unreadable_add(unreadable, part->path,
                           tail_energy(part, furthest->device, from - part->start, &energy));
        if (!isnan(energy.joules))
            energy_append(&covered, &energy);
        furthest->counted_joules = energy.joules;
        until = end_of(furthest);
    }
    return covered;
}

/* The length of a union of stretches that come in order of their start. */
typedef struct {
    double seconds;
    double until;
} time_union;

static void unite(time_union *self, double start, double end) {
    self->seconds += fmax(0, end - fmax(start, self->until));
    self->until = fmax(self->until, end);
}

/* To each other, ranks are other processes. So a rank that had the device to itself clears it. */
static void take_warnings(const node_device *device, erg_energy *energy) {
    bool was_alone = false;
    for (size_t i = 0; i < device->observation_count; i++) {
        const erg_energy *watched = &device_of(&device->observations[i])->energy;
        energy->warnings |= watched->warnings;
        energy->power_limit_watts = fmax(energy->power_limit_watts, watched->power_limit_watts);
        if (watched->warnings & ERG_WARNING_SENSORS_DISAGREE)
            energy->integrated_joules =
                energy->joules * watched->integrated_joules / watched->joules;
        was_alone |= !(watched->warnings & ERG_WARNING_OTHER_PROCESS) &&
                     watched->seconds >= MOST_OF_THE_TIME * energy->seconds;
    }
    if (was_alone && device->observation_count > 1 && !energy_is_shared(energy))
        energy->warnings &= ~(uint32_t)ERG_WARNING_OTHER_PROCESS;
    energy->warnings &= ~(uint32_t)ERG_WARNING_SENSOR_GAP;
    if (energy->joules_error <= 0.25 * energy->joules)
        energy->warnings &= ~(uint32_t)ERG_WARNING_TOO_SHORT;
}

static erg_energy merged_energy(const node_device *device, unreadable_files *unreadable) {
    time_union watched = {0, -INFINITY};
    for (size_t i = 0; i < device->observation_count; i++)
        unite(&watched, device->observations[i].part->start, end_of(&device->observations[i]));
    erg_energy energy = cover(device, unreadable);
    double unknown_seconds = watched.seconds - energy.seconds;
    double seen_seconds = energy.seconds * energy.coverage;
    energy.seconds = watched.seconds;
    if (!isnan(energy.idle_watts))
        energy.dynamic_joules = fmax(0, energy.joules - energy.idle_watts * seen_seconds);
    take_warnings(device, &energy);
    bool has_gap = watched.seconds - seen_seconds > 1000 * SAME_SECONDS;
    energy.coverage = has_gap ? seen_seconds / watched.seconds : !isnan(energy.joules);
    if (energy.coverage < 1) {
        energy.warnings |= ERG_WARNING_SENSOR_GAP;
        energy.joules_error +=
            fmax(unknown_seconds, 0) * fmax(energy.peak_watts, energy.power_limit_watts);
    }
    return energy;
}

static size_t list_observations(job_node *node) {
    size_t count = 0;
    node->observations = xalloc(sizeof *node->observations);
    for (const job_part *part = node->parts.items; part < node->parts.items + node->parts.count;
         part++) {
        for (size_t i = 0; i < part->summary.device_count; i++) {
            const device_summary *device = &part->summary.devices[i];
            if (device->identity.kind == ERG_DEVICE_OTHER && device->use != ERG_USE_UNUSED)
                continue;
            node->observations = xgrow(node->observations, count, sizeof *node->observations);
            node->observations[count++] = (observation){part, i, 0};
        }
    }
    qsort(node->observations, count, sizeof *node->observations, compare_observations);
    return count;
}

static bool counts_for_a_rank(const observation *seen, const observation *all, size_t count) {
    const char *id = physical_id(&device_of(seen)->identity);
    for (const observation *other = all; other < all + count; other++)
        if (device_of(other)->identity.kind != ERG_DEVICE_OTHER &&
            strcmp(physical_id(&device_of(other)->identity), id) == 0)
            return true;
    return false;
}

job_node node_merge(job_parts parts, unreadable_files *unreadable) {
    job_node node = {.parts = parts};
    time_union ran = {0, -INFINITY};
    for (size_t i = 0; i < parts.count; i++)
        unite(&ran, parts.items[i].start, parts.items[i].stop);
    node.seconds = ran.seconds;

    size_t count = list_observations(&node);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               compare_devices(&node.observations[first], &node.observations[end]) == 0)
            end++;
        node_device device = {.identity = &device_of(&node.observations[first])->identity,
                              .observations = &node.observations[first],
                              .observation_count = end - first};
        bool is_unused = device.identity->kind == ERG_DEVICE_OTHER;
        if (is_unused && counts_for_a_rank(device.observations, node.observations, count))
            continue;
        device.energy = merged_energy(&device, unreadable);
        node_device **list = is_unused ? &node.unused : &node.devices;
        size_t *listed = is_unused ? &node.unused_count : &node.device_count;
        *list = xgrow(*list, *listed, sizeof device);
        (*list)[(*listed)++] = device;
    }
    return node;
}

void node_free(job_node *node) {
    free(node->observations);
    free(node->devices);
    free(node->unused);
}

size_t node_find_device(const job_node *node, const job_part *part, const char *unique_id) {
    const char *id = physical_id(&summary_find_device(&part->summary, unique_id)->identity);
    size_t index = 0;
    while (strcmp(physical_id(node->devices[index].identity), id) != 0)
        index++;
    return index;
}
