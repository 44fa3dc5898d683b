#include "merge/node.h"

#include "common/text.h"
#include "merge/tail.h"
#include "render/energy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Below this, a difference between two times is rounding. */
#define SAME_SECONDS 1e-6
/* The part of a device's time that a rank must have watched to vouch for it. */
#define MOST_OF_THE_TIME 0.9

const char *cli_physical_id(const erg_device_identity *identity) {
    return *identity->board_id ? identity->board_id : identity->unique_id;
}

static const cli_device_summary *device_of(const cli_watch *watch) {
    return &watch->part->summary.devices[watch->device];
}

static double end_of(const cli_watch *watch) {
    return watch->part->start + device_of(watch)->energy.seconds;
}

static int compare_devices(const cli_watch *a, const cli_watch *b) {
    const erg_device_identity *left = &device_of(a)->identity, *right = &device_of(b)->identity;
    int order = cli_compare_numbers(left->kind, right->kind);
    return order ? order : strcmp(cli_physical_id(left), cli_physical_id(right));
}

/* Parts lie in order of their start. */
static int compare_watches(const void *a, const void *b) {
    const cli_watch *left = a, *right = b;
    int order = compare_devices(left, right);
    return order ? order : (left->part > right->part) - (left->part < right->part);
}

/* Consecutive stretches of one device. */
typedef struct {
    erg_energy sum;
    double seen_seconds;
    double idle_joules;
    double idle_seconds;
} sequence;

static void append(sequence *self, const erg_energy *next) {
    erg_energy *sum = &self->sum;
    if (isnan(next->joules))
        return;
    double seen = next->seconds * next->coverage;
    bool is_first = isnan(sum->joules);
    sum->joules = next->joules + (is_first ? 0 : sum->joules);
    sum->joules_error = hypot(next->joules_error, is_first ? 0 : sum->joules_error);
    sum->peak_watts = fmax(sum->peak_watts, next->peak_watts);
    sum->sample_count += next->sample_count;
    sum->method = next->method > sum->method ? next->method : sum->method;
    sum->seconds += next->seconds;
    self->seen_seconds += seen;
    if (!isnan(next->idle_watts)) {
        self->idle_joules += next->idle_watts * seen;
        self->idle_seconds += seen;
    }
}

/* Takes the first watch whole, and after it as few others as reach the end. */
static sequence cover(const cli_node_device *device, json_t *result) {
    sequence covered = {.sum = unknown_energy(0)};
    double until = -INFINITY;
    for (size_t next = 0; next < device->watch_count;) {
        double from = fmax(until, device->watches[next].part->start);
        cli_watch *furthest = NULL;
        for (; next < device->watch_count && device->watches[next].part->start <= from; next++) {
            cli_watch *watch = &device->watches[next];
            if (!isnan(device_of(watch)->energy.joules) &&
                end_of(watch) > (furthest ? end_of(furthest) : from + SAME_SECONDS))
                furthest = watch;
        }
        if (!furthest)
            continue;
        const cli_part *part = furthest->part;
        erg_energy energy = device_of(furthest)->energy;
        if (from > part->start)
            cli_part_failed(result, part->path,
                            cli_tail_energy(part, furthest->device, from - part->start, &energy));
        append(&covered, &energy);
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
static void take_warnings(const cli_node_device *device, erg_energy *energy) {
    bool was_alone = false;
    for (size_t i = 0; i < device->watch_count; i++) {
        const erg_energy *watched = &device_of(&device->watches[i])->energy;
        energy->warnings |= watched->warnings;
        energy->power_limit_watts = fmax(energy->power_limit_watts, watched->power_limit_watts);
        if (watched->warnings & ERG_WARNING_SENSORS_DISAGREE)
            energy->integrated_joules =
                energy->joules * watched->integrated_joules / watched->joules;
        was_alone |= !(watched->warnings & ERG_WARNING_OTHER_PROCESS) &&
                     watched->seconds >= MOST_OF_THE_TIME * energy->seconds;
    }
    if (was_alone && device->watch_count > 1)
        energy->warnings &= ~(uint32_t)ERG_WARNING_OTHER_PROCESS;
    energy->warnings &= ~(uint32_t)ERG_WARNING_SENSOR_GAP;
    if (energy->joules_error <= 0.25 * energy->joules)
        energy->warnings &= ~(uint32_t)ERG_WARNING_TOO_SHORT;
}

static erg_energy merged_energy(const cli_node_device *device, json_t *result) {
    time_union watched = {0, -INFINITY};
    for (size_t i = 0; i < device->watch_count; i++)
        unite(&watched, device->watches[i].part->start, end_of(&device->watches[i]));
    sequence covered = cover(device, result);
    erg_energy energy = covered.sum;
    double unknown_seconds = watched.seconds - energy.seconds;
    energy.seconds = watched.seconds;
    energy.mean_watts = energy.joules / covered.seen_seconds;
    energy.idle_watts = covered.idle_joules / covered.idle_seconds;
    if (!isnan(energy.idle_watts))
        energy.dynamic_joules = fmax(0, energy.joules - energy.idle_watts * covered.seen_seconds);
    take_warnings(device, &energy);
    bool has_gap = watched.seconds - covered.seen_seconds > 1000 * SAME_SECONDS;
    energy.coverage = has_gap ? covered.seen_seconds / watched.seconds : !isnan(energy.joules);
    if (energy.coverage < 1) {
        energy.warnings |= ERG_WARNING_SENSOR_GAP;
        energy.joules_error +=
            fmax(unknown_seconds, 0) * fmax(energy.peak_watts, energy.power_limit_watts);
    }
    return energy;
}

static size_t list_watches(cli_node *node) {
    size_t count = 0;
    node->watches = xalloc(sizeof *node->watches);
    for (const cli_part *part = node->parts.items; part < node->parts.items + node->parts.count;
         part++) {
        for (size_t i = 0; i < part->summary.device_count; i++) {
            node->watches = xgrow(node->watches, count, sizeof *node->watches);
            node->watches[count++] = (cli_watch){part, i, 0};
        }
    }
    qsort(node->watches, count, sizeof *node->watches, compare_watches);
    return count;
}

cli_node cli_node_merge(cli_part_range parts, json_t *result) {
    cli_node node = {.parts = parts};
    time_union ran = {0, -INFINITY};
    for (size_t i = 0; i < parts.count; i++)
        unite(&ran, parts.items[i].start, parts.items[i].stop);
    node.seconds = ran.seconds;

    size_t count = list_watches(&node);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_devices(&node.watches[first], &node.watches[end]) == 0)
            end++;
        cli_node_device device = {.identity = &device_of(&node.watches[first])->identity,
                                  .watches = &node.watches[first],
                                  .watch_count = end - first};
        device.energy = merged_energy(&device, result);
        node.devices = xresize(node.devices, node.device_count + 1, sizeof *node.devices);
        node.devices[node.device_count++] = device;
    }
    return node;
}

void cli_node_free(cli_node *node) {
    free(node->watches);
    free(node->devices);
}
