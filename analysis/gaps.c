#include "analysis/gaps.h"

#include "analysis/causes.h"
#include "analysis/periods.h"
#include "analysis/profile_tables.h"
#include "analysis/rows.h"
#include "common/arena.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPEN = 256, MOST_PATHS = 200000, MOST_PROCESSES = 256, OTHER_RANGES = -1 };

/* A gap of a few of the sensor's steps is measured. Shorter ones share one power. */
#define LONG_GAP_SECONDS 0.3
#define EDGE_SECONDS 0.05
/* How far the power in one range's short gaps may be from that in others, as by the chip's heat. */
#define POWER_SPREAD 0.05
#define RESOLVED_ERROR 0.15

/* Of one path, without the ranges within it. */
typedef struct {
    int64_t label; /* first, as the key */
    int64_t entries;
    double short_seconds;
    size_t group; /* of its long gaps; or SIZE_MAX */
} range_gaps;

/* One GPU's way through the time. */
typedef struct {
    recording_reader *reader;
    size_t device;
    double busy_until;
    recorded_launch last;
    int64_t pids[MOST_PROCESSES]; /* that launched on it */
    size_t pid_count;
    recording_cursor ranges, replays;
    recorded_span range, replay; /* the next ones, which start at infinity after the last */
    recorded_span open[MOST_OPEN];
    size_t open_count;
    void *tree;
    range_gaps **paths;
    size_t path_count;
    period_list long_gaps;
    size_t group_count;
} gap_sweep;

static range_gaps *gaps_of(gap_sweep *self, int64_t label) {
    range_gaps **found = tfind(&(range_gaps){.label = label}, &self->tree, compare_int64);
    if (found)
        return *found;
    if (self->path_count >= MOST_PATHS && label > 0)
        return gaps_of(self, OTHER_RANGES);
    range_gaps *added = xalloc(sizeof *added);
    *added = (range_gaps){.label = label, .group = SIZE_MAX};
    self->paths = xgrow(self->paths, self->path_count, sizeof(range_gaps *));
    self->paths[self->path_count++] = added;
    if (!tsearch(added, &self->tree, compare_int64))
        out_of_memory();
    return added;
}

static void read_next(recording_cursor *cursor, recorded_span *span) {
    if (!next_span(cursor, span))
        span->start = span->end = INFINITY;
}

static void update_open(gap_sweep *self, double now) {
    size_t kept = 0;
    for (size_t i = 0; i < self->open_count; i++)
        if (self->open[i].end > now)
            self->open[kept++] = self->open[i];
    for (; self->range.start <= now; read_next(&self->ranges, &self->range))
        if (self->range.end > now && kept < MOST_OPEN)
            self->open[kept++] = self->range;
    self->open_count = kept;
    while (self->replay.end <= now ||
           (self->replay.device != self->device && isfinite(self->replay.end)))
        read_next(&self->replays, &self->replay);
}

static bool have_one_root(const char *a, const char *b) {
    size_t length = strcspn(a, "\n");
    return length == strcspn(b, "\n") && memcmp(a, b, length) == 0;
}

static bool is_within(const gap_sweep *self, const recorded_span *a, const recorded_span *b) {
    return a->start > b->start ||
           (a->start == b->start && strlen(recording_label(self->reader, a->label)) >
                                        strlen(recording_label(self->reader, b->label)));
}

/* The GPU waits for the launch that ends the gap, so the gap goes to the innermost range of that
 * process. Of several threads, one in the same outermost range as that launch comes first. */
static int64_t owner_of_gap(const gap_sweep *self, const recorded_launch *awaited) {
    const recorded_span *owner = NULL;
    bool owner_is_related = false;
    for (const recorded_span *range = self->open; range < self->open + self->open_count; range++) {
        if (range->pid != awaited->pid)
            continue;
        bool is_related = owner && owner->thread == range->thread && owner_is_related;
        is_related = is_related || have_one_root(recording_label(self->reader, range->label),
                                                 recording_label(self->reader, awaited->range));
        if (!owner ||
            (is_related == owner_is_related ? is_within(self, range, owner) : is_related)) {
            owner = range;
            owner_is_related = is_related;
        }
    }
    return owner ? owner->label : 0;
}

static void add_piece(gap_sweep *self, int64_t label, double start, double end) {
    range_gaps *gaps = gaps_of(self, label);
    bool is_long = end - start >= LONG_GAP_SECONDS;
    if (is_long && gaps->group == SIZE_MAX && self->group_count < MOST_PERIOD_GROUPS)
        gaps->group = self->group_count++;
    if (is_long && gaps->group != SIZE_MAX)
        periods_add(&self->long_gaps, (time_period){start, end, gaps->group});
    else
        gaps->short_seconds += end - start;
}

static void add_gap(gap_sweep *self, double end, const recorded_launch *awaited) {
    double now = self->busy_until, start = now;
    int64_t owner = 0;
    while (now < end) {
        update_open(self, now);
        bool is_replay = self->replay.start <= now;
        int64_t next_owner = owner_of_gap(self, awaited);
        if (now > start && (is_replay || next_owner != owner)) {
            add_piece(self, owner, start, now);
            start = now;
        }
        owner = next_owner;
        if (is_replay) {
            start = now = fmin(self->replay.end, end);
            continue;
        }
        now = fmin(end, fmin(self->range.start, self->replay.start));
        for (size_t i = 0; i < self->open_count; i++)
            now = fmin(now, self->open[i].end);
    }
    if (now > start)
        add_piece(self, owner, start, now);
}

static bool has_launched(const gap_sweep *self, int64_t pid) {
    for (size_t i = self->pid_count; i-- > 0;)
        if (self->pids[i] == pid)
            return true;
    return false;
}

static gap_sweep *sweep_start(const kernel_profile *profile, size_t device) {
    gap_sweep *self = xalloc(sizeof *self);
    self->reader = profile->reader;
    self->device = device;
    self->busy_until = profile->summary->metadata.start_seconds;
    self->ranges = recording_spans(profile->reader, SPAN_RANGE, 1);
    self->replays = recording_spans(profile->reader, SPAN_REPLAY, profile->summary->device_count);
    read_next(&self->ranges, &self->range);
    read_next(&self->replays, &self->replay);
    return self;
}

static void sweep_launch(gap_sweep *self, const recorded_launch *launch, double stop) {
    add_gap(self, fmin(launch->start, stop), launch);
    self->busy_until = fmax(self->busy_until, launch->end);
    self->last = *launch;
    if (self->pid_count < MOST_PROCESSES && !has_launched(self, launch->pid))
        self->pids[self->pid_count++] = launch->pid;
}

static void count_entries(gap_sweep *self) {
    recording_cursor ranges = recording_spans(self->reader, SPAN_RANGE, 1);
    for (recorded_span range; next_span(&ranges, &range);)
        if (self->pid_count == MOST_PROCESSES || has_launched(self, range.pid))
            gaps_of(self, range.label)->entries++;
}

/* The work just before and just after them is fitted apart. Taken to draw the mean power of all
 * work, it would leave the difference to the gap that it shares a reading with. */
static erg_energy *measure_long_gaps(const gap_sweep *self, const run_summary *summary) {
    const size_t before = self->group_count, after = before + 1;
    period_list periods = {0};
    double now = summary->metadata.start_seconds;
    for (size_t i = 0; i < self->long_gaps.count; i++) {
        const time_period *gap = &self->long_gaps.items[i];
        periods_add(&periods,
                    (time_period){fmax(now, gap->start - EDGE_SECONDS), gap->start, before});
        periods_add(&periods, *gap);
        now =
            fmin(gap->end + EDGE_SECONDS, i + 1 < self->long_gaps.count ? gap[1].start : INFINITY);
        periods_add(&periods, (time_period){gap->end, now, after});
    }
    erg_energy *energies =
        periods_measure(self->reader, summary, self->device, &periods, after + 1);
    free(periods.items);
    return energies;
}

/* One second of the short gaps. They have what the long ones leave of the idle energy, unless they
 * are so few that the fitted idle power is known better. */
static erg_energy short_gap_second(const gap_sweep *self, const erg_energy *idle,
                                   const erg_energy *long_gaps) {
    double joules = idle->joules, variance = pow(idle->joules_error, 2), seconds = 0;
    for (size_t group = 0; group < self->group_count; group++) {
        joules -= long_gaps[group].joules;
        variance += pow(long_gaps[group].joules_error, 2);
    }
    for (size_t i = 0; i < self->path_count; i++)
        seconds += self->paths[i]->short_seconds;
    double watts = fmax(0, joules) / seconds, error = sqrt(variance) / seconds;
    if (!isnan(idle->idle_watts) &&
        (!(error <= RESOLVED_ERROR * idle->idle_watts) || isnan(joules))) {
        watts = idle->idle_watts;
        error = RESOLVED_ERROR * watts;
    }
    erg_energy second = *idle;
    second.seconds = 1;
    second.joules = second.mean_watts = isnan(idle->joules) ? NAN : watts;
    second.joules_error = second.joules_shared_error = hypot(error, POWER_SPREAD * watts);
    second.dynamic_joules = fdim(watts, idle->idle_watts);
    return second;
}

static erg_energy energy_of(const range_gaps *gaps, erg_energy second,
                            const erg_energy *long_gaps) {
    erg_energy energy = unknown_energy(0);
    if (gaps->short_seconds > 0) {
        energy = second;
        energy_divide(&energy, 1 / gaps->short_seconds);
    }
    if (gaps->group != SIZE_MAX) {
        erg_energy measured = long_gaps[gaps->group];
        measured.idle_watts = second.idle_watts;
        measured.dynamic_joules = fdim(measured.joules, second.idle_watts * measured.seconds);
        measured.method = measured.method ? second.method : measured.method;
        measured.warnings &= ERG_WARNING_SENSOR_GAP;
        measured.peak_watts = NAN;
        measured.sample_count = -1;
        energy_append(&energy, &measured);
    }
    /* No gap at all is a known energy. */
    if (energy.seconds == 0 && !isnan(second.joules)) {
        energy = second;
        energy_divide(&energy, INFINITY);
        energy.mean_watts = NAN;
    }
    return energy;
}

/* A program's part of a shared board's idle power follows from when it held the board, which a
 * measurement of the gaps alone cannot tell. So they only divide the idle energy. */
static double scale_of_gaps(const gap_sweep *self, const kernel_profile *profile, erg_energy second,
                            const erg_energy *long_gaps) {
    if (!energy_is_shared(&profile->summary->devices[self->device].energy))
        return 1;
    double joules = 0;
    for (size_t i = 0; i < self->path_count; i++)
        joules += energy_of(self->paths[i], second, long_gaps).joules;
    return joules > 0 ? fmax(profile->devices[self->device].idle.joules, 0) / joules : 1;
}

static erg_energy scaled(erg_energy energy, double scale) {
    energy.joules *= scale;
    energy.dynamic_joules *= scale;
    energy.mean_watts *= scale;
    energy.idle_watts *= scale;
    return energy;
}

/* One for each level of the path, as a range includes those within it. */
static void add_rows(row_table *ranges, const char *path, energy_row row, int64_t entries) {
    const char *end = strchrnul(path, '\n');
    for (int depth = 0; depth < DEEPEST_PATH && end; depth++) {
        row.tags[TAG_RANGE] = intern_own(text_format("%.*s", (int)(end - path), path));
        row.name =
            *path ? name_of_path(row.tags[TAG_RANGE], " > ") : table_specs[TABLE_RANGES].untagged;
        row.count = *end ? 0 : entries;
        table_add(ranges, &row);
        end = *end ? strchrnul(end + 1, '\n') : NULL;
    }
}

static void sweep_finish(gap_sweep *self, const kernel_profile *profile, row_table *ranges) {
    const run_summary *summary = profile->summary;
    add_gap(self, summary->metadata.stop_seconds, &self->last);
    count_entries(self);
    erg_energy *long_gaps = measure_long_gaps(self, summary);
    erg_energy second = short_gap_second(self, &profile->devices[self->device].idle, long_gaps);
    double scale = scale_of_gaps(self, profile, second, long_gaps);
    tdestroy(self->tree, keep_item);
    size_t grouped = ranges->count;
    for (size_t i = 0; i < self->path_count; i++) {
        range_gaps *gaps = self->paths[i];
        energy_row row = row_of(scaled(energy_of(gaps, second, long_gaps), scale));
        row_place_on(&row, &summary->devices[self->device].identity);
        row.calls = 0;
        row.kernel_joules = row.kernel_seconds = 0;
        add_rows(ranges,
                 gaps->label == OTHER_RANGES ? "(other ranges)"
                                             : recording_label(self->reader, gaps->label),
                 row, gaps->entries);
        /* So that memory follows the number of paths, and not that of their levels. */
        if (ranges->count > 2 * grouped + MOST_OPEN || i + 1 == self->path_count) {
            table_group(ranges, TAG_BIT(TAG_DEVICE) | TAG_BIT(TAG_RANGE), NULL, NULL);
            grouped = ranges->count;
        }
        free(gaps);
    }
    free(long_gaps);
    free(self->long_gaps.items);
    free(self->paths);
    free(self);
}

void gaps_add_to(row_table *ranges, const kernel_profile *profile) {
    if (ranges->count == 0)
        return;
    FOR_ROWS (row, ranges) {
        row->kernel_joules = row->energy.joules;
        row->kernel_seconds = row->energy.seconds;
        row->count = 0;
    }
    const run_summary *summary = profile->summary;
    gap_sweep **sweeps = xalloc(summary->device_count * sizeof(gap_sweep *));
    recording_cursor launches = recording_launches(profile->reader, profile->recorded_count, true);
    for (recorded_launch launch; next_launch(&launches, &launch);) {
        size_t device = (size_t)profile->kernels[launch.kernel].device;
        if (!profile->devices[device].attribution)
            continue;
        sweeps[device] = sweeps[device] ? sweeps[device] : sweep_start(profile, device);
        sweep_launch(sweeps[device], &launch, summary->metadata.stop_seconds);
    }
    for (size_t i = 0; i < summary->device_count; i++)
        if (sweeps[i])
            sweep_finish(sweeps[i], profile, ranges);
    free(sweeps);
    FOR_ROWS (row, ranges) {
        /* One that was still open at the end is in no list of ranges. */
        row->count = !*row->tags[TAG_RANGE] ? -1 : row->count > 0 ? row->count : 1;
        if (row->energy.joules_error <= RESOLVED_ERROR * row->energy.joules) {
            row->energy.warnings &= ~(uint32_t)ERG_WARNING_TIME_SHARED;
            row->warnings = warnings_without(row->warnings, "time_shared");
        }
    }
}

void gaps_leave_out(energy_row *range) {
    erg_energy *energy = &range->energy;
    energy->joules = range->kernel_joules;
    energy->seconds = range->kernel_seconds;
    energy->mean_watts = energy->joules / energy->seconds;
    energy->dynamic_joules = fdim(energy->joules, energy->idle_watts * energy->seconds);
    causes_rescale(range);
}
