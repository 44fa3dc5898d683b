/* The program runs on in a hold, so that time cannot be cut out as a replay's is. Its power is held
 * against that of the stretches around it instead, as far as those ran the same kernels. */
#include "analysis/holds.h"

#include "analysis/periods.h"
#include "analysis/sampling.h"
#include "analysis/statistics.h"
#include "common/arena.h"
#include "common/memory.h"

#include <gpuerg/channel.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STRETCH_SECONDS 0.5
/* These are parts of the power limit. An H100 adds from 3 W under load to 38 W at idle. */
#define USUAL_POWER 0.03
#define USUAL_DEVIATION 0.02
#define MOST_POWER 0.1
#define KERNELS_DEVIATION 0.4 /* between the powers of any two */
#define WANDER 0.01           /* between two stretches of the same work, as the chip warms */

enum { STRETCHES_A_SIDE = 3, MOST_HOLDS = 1000, MIX_SIZE = 256 };

/* A hold, or a stretch beside one. */
typedef struct {
    bool is_held;
    double mix[MIX_SIZE]; /* the parts of its time by kernel; distant ids share a place */
    double untraced;      /* likewise */
} stretch;

/* In order; those of processes that overlap are joined. */
static period_list read_holds(recording_reader *reader, const run_summary *summary, size_t device) {
    period_list holds = {0};
    const run_metadata *run = &summary->metadata;
    recording_cursor cursor = recording_holds(reader, summary->device_count);
    for (recorded_span hold; next_span(&cursor, &hold);) {
        double done = holds.count ? holds.items[holds.count - 1].end : run->start_seconds;
        if (hold.device == device && holds.count < MOST_HOLDS)
            periods_add(&holds, (time_period){fmax(hold.start, done),
                                              fmin(hold.end, run->stop_seconds), 0});
    }
    return holds;
}

static void add_stretch(period_list *all, double start, double end) {
    if (end - start > STRETCH_SECONDS / 3)
        periods_add(all, (time_period){start, end, all->count});
}

/* Each is a group of its own. */
static period_list surround(const period_list *holds, const run_metadata *run) {
    period_list all = {0};
    double now = run->start_seconds;
    for (size_t i = 0; i < holds->count; i++) {
        time_period hold = holds->items[i];
        for (int n = STRETCHES_A_SIDE; n > 0; n--)
            add_stretch(&all, fmax(hold.start - n * STRETCH_SECONDS, now),
                        hold.start - (n - 1) * STRETCH_SECONDS);
        periods_add(&all, (time_period){hold.start, hold.end, all.count});
        double next = i + 1 < holds->count ? holds->items[i + 1].start : run->stop_seconds;
        now = hold.end;
        for (int n = 0; n < STRETCHES_A_SIDE; n++) {
            double end = fmin(now + STRETCH_SECONDS, next);
            add_stretch(&all, now, end);
            now = end;
        }
    }
    return all;
}

static void find_mixes(recording_reader *reader, const run_summary *summary, size_t device,
                       const period_list *periods, stretch *stretches) {
    size_t kernel_count, first = 0;
    recorded_kernel *kernels = recording_read_kernels(reader, summary->device_count, &kernel_count);
    recording_cursor launches = recording_launches(reader, kernel_count, false);
    for (recorded_launch launch; first < periods->count && next_launch(&launches, &launch);) {
        const recorded_kernel *kernel = &kernels[launch.kernel];
        while (first < periods->count && periods->items[first].end <= launch.start)
            first++;
        for (size_t i = first; (size_t)kernel->device == device && i < periods->count &&
                               periods->items[i].start < launch.end;
             i++) {
            const time_period *period = &periods->items[i];
            double part = (fmin(launch.end, period->end) - fmax(launch.start, period->start)) /
                          (period->end - period->start);
            stretches[i].mix[launch.kernel % MIX_SIZE] += part;
            if (strcmp(recording_label(reader, kernel->label), ERG_UNTRACED_NAME) == 0)
                stretches[i].untraced += part;
        }
    }
    free(kernels);
}

/* The part of the time in which two stretches ran different work, or may have. */
static double unlikeness(const stretch *a, const stretch *b) {
    double more = 0, less = 0;
    for (size_t k = 0; k < MIX_SIZE; k++) {
        more += fdim(a->mix[k], b->mix[k]);
        less += fdim(b->mix[k], a->mix[k]);
    }
    return fmax(more, less) + fmin(a->untraced, b->untraced);
}

static double watts_deviation(const erg_energy *energy) {
    return energy->joules_error / energy->seconds / Z95;
}

static sampling_hold measure_hold(const period_list *periods, const stretch *stretches,
                                  const erg_energy *energies, size_t index, double limit) {
    const time_period *hold = &periods->items[index];
    const erg_energy *held = &energies[index];
    limit = limit > 0 ? limit : fmax(held->mean_watts, 1);
    double sum = 0, weight = 0, least_variance = INFINITY;
    for (size_t i = index > STRETCHES_A_SIDE ? index - STRETCHES_A_SIDE : 0;
         i <= index + STRETCHES_A_SIDE && i < periods->count; i++) {
        double added = held->mean_watts - energies[i].mean_watts;
        double variance =
            pow(watts_deviation(&energies[i]), 2) + pow(WANDER * limit, 2) +
            pow(KERNELS_DEVIATION * limit * unlikeness(&stretches[index], &stretches[i]), 2);
        if (stretches[i].is_held || energies[i].coverage < 1 || !isfinite(added + variance))
            continue;
        sum += added / variance;
        weight += 1 / variance;
        least_variance = fmin(least_variance, variance);
    }
    double watts = USUAL_POWER * limit, variance = pow(USUAL_DEVIATION * limit, 2);
    /* The stretches differ from the hold in much the same way, so they count as the best one. */
    double found_variance = least_variance + pow(watts_deviation(held), 2);
    if (weight > 0 && isfinite(found_variance)) {
        double gain = variance / (variance + found_variance);
        watts += gain * (sum / weight - watts);
        variance *= 1 - gain;
    }
    return (sampling_hold){.start = hold->start,
                           .end = hold->end,
                           .watts = fmin(fmax(watts, 0), MOST_POWER * limit),
                           .watts_error = Z95 * sqrt(variance)};
}

static void measure_holds(recording_reader *reader, run_summary *summary, size_t id,
                          const period_list *holds) {
    device_summary *device = &summary->devices[id];
    period_list periods = surround(holds, &summary->metadata);
    stretch *stretches = xalloc(periods.count * sizeof *stretches);
    for (size_t i = 0; i < periods.count; i++)
        stretches[i].is_held = periods_contain(holds, periods.items[i].start);
    find_mixes(reader, summary, id, &periods, stretches);
    erg_energy *energies = periods_measure(reader, summary, id, &periods, periods.count);
    sampling_hold *found = xalloc(holds->count * sizeof *found);
    sampling_energy before = {0};
    size_t count = 0;
    for (size_t i = 0; i < periods.count && count < holds->count; i++) {
        if (!stretches[i].is_held || isnan(energies[i].joules))
            continue;
        sampling_hold *hold = &found[count++];
        *hold = measure_hold(&periods, stretches, energies, i, device->model.power_limit_watts);
        hold->joules_before = before.joules;
        hold->error_before = before.error;
        before.joules += hold->watts * (hold->end - hold->start);
        before.error += hold->watts_error * (hold->end - hold->start);
    }
    device->holds = count ? arena_copy(found, count * sizeof *found) : NULL;
    device->hold_count = count;
    free(found);
    free(energies);
    free(stretches);
    free(periods.items);
}

void holds_find(recording_reader *reader, run_summary *summary) {
    for (size_t id = 0; id < summary->device_count && *summary->metadata.profile; id++) {
        period_list holds = read_holds(reader, summary, id);
        if (holds.count > 0)
            measure_holds(reader, summary, id, &holds);
        free(holds.items);
    }
}
