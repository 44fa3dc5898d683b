#include "analysis/steps.h"

#include "common/memory.h"

#include <gpuerg/channel.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Labels are numbered as they first come, which one that repeats does early. */
enum { MOST_LABELS = 1 << 16 };

/* Steps hold most of a program's work, and most of them are alike. */
#define LEAST_COVERED 0.5
#define LEAST_ALIKE 0.75
/* A compiler may try out kernels for longer than a short run's steps take, but leaves the GPU idle
 * for nearly all of its time. After such a start, the steps need to hold less. */
#define COMPILING_BUSY_SHARE 0.1
#define LEAST_COVERED_AFTER_COMPILING 0.1
/* The shortest cycle wins, unless a longer one explains this much more of the work: a layer leaves
 * out the loss, but a step leaves out no more than the logging of every tenth. */
#define LAUNCH_MARGIN 0.01
#define SPAN_MARGIN 0.1

typedef struct {
    recording_cursor replays;
    recorded_span next;
    bool has_next;
    double seconds;
} pause_clock;

static pause_clock pause_clock_start(recording_reader *reader, const run_summary *summary) {
    pause_clock clock = {0};
    if (metadata_is_replayed(&summary->metadata)) {
        clock.replays = recording_spans(reader, SPAN_REPLAY, summary->device_count);
        clock.has_next = next_span(&clock.replays, &clock.next);
    }
    return clock;
}

static double paused_before(pause_clock *clock, double time) {
    for (; clock->has_next && clock->next.start < time;
         clock->has_next = next_span(&clock->replays, &clock->next))
        clock->seconds += clock->next.end - clock->next.start;
    return clock->seconds;
}

typedef struct {
    size_t kind;
    int64_t repeats;
    double start;
    double odd_share;
} candidate;

typedef struct {
    candidate *items;
    size_t count;
} candidate_list;

static void add_candidate(candidate_list *list, candidate added) {
    list->items = xgrow(list->items, list->count, sizeof added);
    list->items[list->count++] = added;
}

/* Returns its kind, or SIZE_MAX, and frees the list. Of the events that come equally often, the
 * first is nearest to the step's start. */
static size_t choose(candidate_list list, double margin) {
    double least = INFINITY;
    for (size_t i = 0; i < list.count; i++)
        least = fmin(least, list.items[i].odd_share);
    int64_t most = 0;
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].odd_share <= least + margin && list.items[i].repeats > most)
            most = list.items[i].repeats;
    candidate best = {.kind = SIZE_MAX, .start = INFINITY};
    for (const candidate *each = list.items; each && each < list.items + list.count; each++)
        if (each->odd_share <= least + margin && (double)each->repeats > 0.9 * (double)most &&
            each->start < best.start)
            best = *each;
    free(list.items);
    return best.kind;
}

static uint32_t hash_of(int64_t label) {
    uint64_t mixed = (uint64_t)label * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32);
}

typedef struct {
    double start;
    double end;
} time_extent;

static bool is_counted(const run_summary *summary, size_t device) {
    return summary->devices[device].identity.kind == ERG_DEVICE_GPU;
}

static bool holds_the_work(const cycle_list *cycles, double work_seconds, double start) {
    double before = cycles->work_seconds_before;
    bool has_compiled = before < COMPILING_BUSY_SHARE * (cycles->settled - start) &&
                        cycles->work_seconds > LEAST_COVERED_AFTER_COMPILING * work_seconds;
    return cycles->work_seconds > LEAST_COVERED * (work_seconds - (has_compiled ? before : 0));
}

static cycle_list choose_kernel(const cycle_finder *finder, const recorded_kernel *kernels,
                                size_t device, double work_seconds, double start) {
    candidate_list candidates = {0};
    for (size_t kind = 0; kind < finder->kind_count; kind++) {
        if ((size_t)kernels[kind].device != device)
            continue;
        cycle_list cycles = cycles_marked_by(&finder->kinds[kind], work_seconds);
        /* A loop of one kernel has no step beyond that kernel's row. */
        if (cycles.events > 1 && cycles.typical_share >= LEAST_ALIKE &&
            holds_the_work(&cycles, work_seconds, start))
            add_candidate(&candidates,
                          (candidate){kind, cycles.repeats, finder->kinds[kind].marks->time,
                                      cycles.odd_seconds / work_seconds});
        free(cycles.steady.items);
    }
    size_t kind = choose(candidates, LAUNCH_MARGIN);
    return kind == SIZE_MAX ? (cycle_list){0}
                            : cycles_marked_by(&finder->kinds[kind], work_seconds);
}

/* -1 if there is none. */
static int64_t find_untraced_label(recording_reader *reader, const recorded_kernel *kernels,
                                   size_t count) {
    for (size_t i = 0; i < count; i++)
        if (kernels[i].grid[0] == 0 &&
            strcmp(recording_label(reader, kernels[i].label), ERG_UNTRACED_NAME) == 0)
            return kernels[i].label;
    return -1;
}

/* On the busiest GPU. A kernel marks a step with its launch configuration, but steps are alike by
 * their kernels' names, since a batch's size may vary. */
static cycle_list find_in_launches(recording_reader *reader, const run_summary *summary,
                                   const recorded_kernel *kernels, size_t kernel_count,
                                   time_extent *extent) {
    cycle_finder finder = cycle_finder_create(kernel_count);
    cycle_mark *sums = xalloc(summary->device_count * sizeof *sums);
    pause_clock pauses = pause_clock_start(reader, summary);
    recording_cursor launches = recording_launches(reader, kernel_count, false);
    size_t busiest = 0;
    int64_t untraced = find_untraced_label(reader, kernels, kernel_count);
    size_t site_count = 0;
    recorded_site *sites = recording_read_sites(reader, &site_count);
    for (recorded_launch launch; next_launch(&launches, &launch);) {
        const recorded_kernel *kernel = &kernels[launch.kernel];
        if (kernel->kind != WORK_KERNEL || !is_counted(summary, (size_t)kernel->device))
            continue;
        /* Its trials can outweigh all the steps of a short run. */
        if ((uint64_t)launch.site - 1 < site_count &&
            strcmp(sites[launch.site - 1].module, ERG_COMPILING_NAME) == 0)
            continue;
        cycle_mark *sum = &sums[kernel->device];
        if (kernel->label == untraced) {
            sum->breaks++;
            continue;
        }
        sum->time = launch.start;
        sum->paused_seconds = paused_before(&pauses, launch.start);
        cycle_finder_add(&finder, (size_t)launch.kernel, *sum);
        sum->work_seconds += launch.end - launch.start;
        sum->events++;
        sum->hash += hash_of(kernel->label);
        busiest = sum->work_seconds > sums[busiest].work_seconds ? (size_t)kernel->device : busiest;
        *extent = (time_extent){fmin(extent->start, launch.start), fmax(extent->end, launch.end)};
    }
    cycle_list cycles =
        isnan(extent->start)
            ? (cycle_list){0}
            : choose_kernel(&finder, kernels, busiest, sums[busiest].work_seconds, extent->start);
    free(sites);
    free(sums);
    cycle_finder_destroy(&finder);
    return cycles;
}

/* The spans of one label on the first device that has any. One within another is no new step. */
typedef struct {
    size_t device;
    double end;
    double seconds;
} label_spans;

/* A label says nothing of what was done, so its steps have to come at a steady pace. They also have
 * to last as long as the GPU's work, which a host may queue far ahead. */
static program_steps find_in_spans(recording_reader *reader, const run_summary *summary,
                                   span_kind kind, time_extent extent) {
    cycle_finder finder = cycle_finder_create(MOST_LABELS);
    label_spans *labels = xalloc(MOST_LABELS * sizeof *labels);
    pause_clock pauses = pause_clock_start(reader, summary);
    recording_cursor spans = recording_spans(reader, kind, summary->device_count);
    for (recorded_span span; next_span(&spans, &span);) {
        if (kind == SPAN_REGION && !is_counted(summary, span.device))
            continue;
        if (kind == SPAN_REGION)
            extent = (time_extent){fmin(extent.start, span.start), fmax(extent.end, span.end)};
        if ((uint64_t)span.label >= MOST_LABELS)
            continue;
        label_spans *label = &labels[span.label];
        if (label->seconds > 0 && (label->device != span.device || span.end <= label->end))
            continue;
        cycle_finder_add(
            &finder, (size_t)span.label,
            (cycle_mark){.time = span.start, .paused_seconds = paused_before(&pauses, span.start)});
        *label = (label_spans){span.device, span.end, label->seconds + span.end - span.start};
    }
    candidate_list candidates = {0};
    double seconds = extent.end - extent.start;
    for (size_t label = 0; label < MOST_LABELS; label++) {
        cycle_list cycles = cycles_marked_by(&finder.kinds[label], 0);
        if (cycles.punctual_share >= LEAST_ALIKE && cycles.seconds > LEAST_COVERED * seconds)
            add_candidate(&candidates,
                          (candidate){label, cycles.repeats, finder.kinds[label].marks->time,
                                      1 - labels[label].seconds / seconds});
        free(cycles.steady.items);
    }
    program_steps steps = {.found_in = kind == SPAN_REGION ? "regions" : "ranges", .label = ""};
    size_t label = choose(candidates, SPAN_MARGIN);
    if (label != SIZE_MAX) {
        steps.cycles = cycles_marked_by(&finder.kinds[label], 0);
        steps.label = recording_label(reader, (int64_t)label);
    }
    free(labels);
    cycle_finder_destroy(&finder);
    return steps;
}

program_steps steps_find(recording_reader *reader, const run_summary *summary,
                         const recorded_kernel *kernels, size_t kernel_count) {
    program_steps steps = {.found_in = "launches", .label = ""};
    time_extent work = {NAN, NAN};
    if (kernels)
        steps.cycles = find_in_launches(reader, summary, kernels, kernel_count, &work);
    if (steps.cycles.count == 0 && summary->regions.count > 0)
        steps = find_in_spans(reader, summary, SPAN_REGION, work);
    /* Between two windows, ranges are missing without a trace. */
    erg_schedule schedule = metadata_schedule(&summary->metadata);
    if (steps.cycles.count == 0 && !isnan(work.start) && !(schedule.period > 0))
        steps = find_in_spans(reader, summary, SPAN_RANGE, work);
    steps.misses_start =
        strcmp(steps.found_in, "regions") != 0 &&
        erg_schedule_window_at(&schedule, 0).start > summary->metadata.start_seconds;
    return steps;
}
