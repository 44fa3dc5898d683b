/* Each rank takes a GPU's whole power while its own work runs, so ranks that use one GPU at once
 * claim some energy twice. */
#include "analysis/job/work.h"

#include "analysis/balance.h"
#include "analysis/gaps.h"
#include "analysis/profile_result.h"
#include "analysis/rows.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    size_t ranks;
    const job_part *last;
    double until;
    bool is_contended;
} contention;

/* What the ranks claim of one GPU. */
typedef struct {
    row_table work, replays;
    energy_row idle; /* as the latest profile saw it */
    double aliasing_joules;
    contention kernels, regions;
    double scale; /* that brings the kernels within the GPU's energy */
} gpu_claims;

/* The parts come in order of their start. */
static void contend(contention *self, const job_part *part) {
    if (part == self->last)
        return;
    self->is_contended |= self->last && part->start < self->until;
    self->until = self->last ? fmax(self->until, part->stop) : part->stop;
    self->last = part;
    self->ranks++;
}

static void discount(erg_energy *energy, const contention *among, double scale) {
    if (!among->is_contended)
        return;
    double doubled = energy->joules * (1 - 1 / (double)among->ranks);
    energy->joules_error += doubled;
    energy->joules_shared_error += doubled;
    energy->joules *= scale;
    energy->dynamic_joules *= scale;
    energy->mean_watts *= scale;
    energy->idle_watts *= scale;
}

/* Empty after a failure. */
static energy_result read_profile(job_work *self, const job_node *node, const job_part *part,
                                  gpu_claims *gpus) {
    kernel_profile profile = profile_open(part->path, &part->summary);
    energy_result own = result_create(IN_RUN);
    if (!recording_has_failed(profile.reader))
        profile_add_to(&own, &profile, self->grouping);
    for (size_t i = 0; i < part->summary.device_count && !recording_has_failed(profile.reader);
         i++) {
        if (!profile.devices[i].attribution)
            continue;
        gpu_claims *gpu =
            &gpus[node_find_device(node, part, part->summary.devices[i].identity.unique_id)];
        gpu_balance balance = balance_of(&profile.devices[i]);
        table_add(&gpu->work, &balance.work);
        table_add(&gpu->replays, &balance.replay);
        gpu->idle = balance.idle;
        gpu->aliasing_joules += balance.aliasing_joules;
        if (balance.work.energy.seconds > 0)
            contend(&gpu->kernels, part);
    }
    char *failure = profile_close(&profile);
    if (failure)
        result_destroy(&own);
    unreadable_add(self->unreadable, part->path, failure);
    return own;
}

/* To a rank, the other ranks' work is idle time, so theirs cannot be added up: it is what the work
 * leaves. How much of the ranks' work overlapped is unknown, and so is the time that it leaves. */
static erg_energy idle_beside(const erg_energy *work, const erg_energy *total, bool is_contended) {
    erg_energy idle = *total;
    idle.peak_watts = NAN;
    idle.warnings = 0;
    idle.method = isnan(total->joules) ? ERG_METHOD_NONE : ERG_METHOD_ATTRIBUTED;
    if (!(work->joules > 0))
        return idle;
    idle.joules -= fmin(work->joules, total->joules);
    idle.joules_error = hypot(total->joules_error, work->joules_error);
    idle.joules_shared_error = work->joules_shared_error;
    idle.seconds = is_contended ? NAN : fmax(total->seconds - work->seconds, 0);
    idle.mean_watts = idle.joules / idle.seconds;
    idle.idle_watts = work->idle_watts;
    double dynamic = idle.joules - idle.idle_watts * idle.seconds;
    idle.dynamic_joules = dynamic < 0 ? 0 : dynamic;
    return idle;
}

/* Returns the seconds of replays that it took out of the GPU. It takes none out of one that is
 * contended: a rank's replay then holds another's work. */
static double settle_gpu(job_work *self, gpu_claims *claims, node_device *gpu) {
    gpu_balance balance = {rows_add(claims->work.rows, claims->work.count, IN_TURN), claims->idle,
                           rows_add(claims->replays.rows, claims->replays.count, IN_TURN),
                           claims->aliasing_joules};
    erg_energy *work = &balance.work.energy, *replay = &balance.replay.energy;
    bool is_contended = claims->kernels.is_contended;
    claims->scale = fmin(1, gpu->energy.joules / work->joules);
    discount(work, &claims->kernels, claims->scale);
    self->contended_gpus += is_contended;
    self->includes_replay |= is_contended && replay->seconds > 0;
    if (is_contended)
        *replay = unknown_energy(NAN);
    for (size_t i = 0; i < gpu->observation_count && replay->seconds > 0; i++)
        gpu->observations[i].counted_joules *= 1 - replay->joules / gpu->energy.joules;
    balance_leave_out_replay(&gpu->energy, replay);
    if (gpu->observation_count > 1)
        balance.idle = row_of(idle_beside(work, &gpu->energy, is_contended));
    balance_refine(&gpu->energy, &balance);
    balance_add(self->result, &balance);
    return fmax(replay->seconds, 0);
}

static void add_profile(job_work *self, const job_node *node, const job_part *part,
                        const energy_result *own, const gpu_claims *gpus) {
    energy_result *result = self->result;
    FOR_TABLES (id) {
        if (!(table_specs[id].shape & IN_WORK))
            continue;
        FOR_ROWS (row, &own->tables[id]) {
            const gpu_claims *gpu = &gpus[node_find_device(node, part, row->tags[TAG_DEVICE])];
            energy_row *added = table_add(&result->tables[id], row);
            /* One rank's gaps may hold another's work. */
            if (id == TABLE_RANGES && gpu->kernels.is_contended)
                gaps_leave_out(added);
            discount(&added->energy, &gpu->kernels, gpu->scale);
            added->kernel_joules *= gpu->kernels.is_contended ? gpu->scale : 1;
            added->extrapolated_joules *= gpu->kernels.is_contended ? gpu->scale : 1;
        }
    }
    bool is_first = self->profile_count++ == 0;
    result->dropped_records = own->dropped_records + (is_first ? 0 : result->dropped_records);
    result->skipped_records = own->skipped_records + (is_first ? 0 : result->skipped_records);
    self->is_replayed |= metadata_is_replayed(&part->summary.metadata);
    /* A rank has that warning for the other ranks' work too. */
    digest_add(self->digest, warnings_without(own->warnings, UNTRACED_WORK), part_name(part));
}

static void add_profiles(job_work *self, job_node *node, gpu_claims *gpus) {
    const job_part *parts = node->parts.items;
    energy_result *profiles = xalloc(node->parts.count * sizeof *profiles);
    for (size_t i = 0; i < node->parts.count; i++)
        if (*parts[i].summary.metadata.profile)
            profiles[i] = read_profile(self, node, &parts[i], gpus);
    double paused_seconds = NAN;
    for (size_t i = 0; i < node->device_count; i++)
        if (node->devices[i].identity->kind == ERG_DEVICE_GPU)
            paused_seconds =
                fmin(paused_seconds,
                     gpus[i].work.count > 0 ? settle_gpu(self, &gpus[i], &node->devices[i]) : 0);
    node->paused_seconds = fmax(paused_seconds, 0);
    for (size_t i = 0; i < node->parts.count; i++) {
        if (profiles[i].shape & IN_PROFILE)
            add_profile(self, node, &parts[i], &profiles[i], gpus);
        result_destroy(&profiles[i]);
    }
    free(profiles);
}

static void add_regions(job_work *self, const job_node *node, gpu_claims *gpus) {
    row_table *boards = xalloc(node->device_count * sizeof *boards);
    for (const job_part *part = node->parts.items; part < node->parts.items + node->parts.count;
         part++) {
        FOR_ROWS (row, &part->summary.regions) {
            size_t board = node_find_device(node, part, row->tags[TAG_DEVICE]);
            contend(&gpus[board].regions, part);
            table_add(&boards[board], row);
        }
    }
    for (size_t i = 0; i < node->device_count; i++) {
        table_group(&boards[i], TAG_BIT(TAG_REGION), NULL, NULL);
        FOR_ROWS (row, &boards[i])
            discount(&table_add(&self->result->tables[TABLE_REGIONS], row)->energy,
                     &gpus[i].regions,
                     fmin(1, node->devices[i].energy.joules / row->energy.joules));
        self->has_contended_regions |= gpus[i].regions.is_contended;
        free(boards[i].rows);
    }
    free(boards);
}

/* Whenever a table has grown by that factor, so that memory follows the number of names. */
static void group_across_devices(job_work *self, size_t growth) {
    FOR_TABLES (id) {
        row_table *table = &self->result->tables[id];
        if (!table_specs[id].heading || table->count <= growth * self->grouped_counts[id])
            continue;
        table_group(table, TAG_BIT(table_specs[id].tag) | TAG_BIT(TAG_LAUNCH), NULL, NULL);
        self->grouped_counts[id] = table->count;
    }
}

void job_work_add(job_work *self, job_node *node) {
    gpu_claims *gpus = xalloc(node->device_count * sizeof *gpus);
    add_profiles(self, node, gpus);
    if (self->grouping.table == TABLE_REGIONS)
        add_regions(self, node, gpus);
    for (size_t i = 0; i < node->device_count; i++) {
        free(gpus[i].work.rows);
        free(gpus[i].replays.rows);
    }
    free(gpus);
    group_across_devices(self, 2);
}

void job_work_finish(job_work *self, size_t part_count) {
    warning_list *warnings = &self->result->warnings;
    group_across_devices(self, 1);
    table_sort(&self->result->tables[TABLE_REGIONS]);
    if (self->profile_count > 0)
        balance_finish(self->result, self->grouping, self->is_replayed);
    if (self->profile_count > 0 && self->profile_count < part_count)
        warnings_add(
            warnings, "some_profiled",
            "the kernels are those of %zu of the %zu recordings; the others have none, and "
            "their work counts as idle on GPUs that those watched",
            self->profile_count, part_count);
    if (self->contended_gpus > 0)
        warnings_add(warnings, "kernels_contended",
                     "on %zu of the GPUs several ranks ran kernels in the same period, and each "
                     "took the GPU's whole power for its own; their energies are limited to the "
                     "GPU's total and have wide errors; give each rank a GPU of its own",
                     self->contended_gpus);
    if (self->has_contended_regions)
        warnings_add(warnings, "regions_contended",
                     "several ranks had regions on one GPU in the same period, and each took its "
                     "whole power; their energies are limited to the GPU's total and have wide "
                     "errors; have each rank measure a GPU of its own");
    if (self->includes_replay)
        warnings_add(
            warnings, "includes_replay",
            "the job's total includes what --replay used on GPUs that ranks shared, and it "
            "counts as idle");
}
