#include "analysis/job/parts.h"

#include "analysis/estimate.h"
#include "common/arena.h"
#include "common/times.h"
#include "store/contents.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_met_others(const run_summary *summary) {
    for (size_t i = 0; i < summary->device_count; i++)
        if (summary->devices[i].identity.kind == ERG_DEVICE_GPU &&
            summary->devices[i].energy.warnings & ERG_WARNING_OTHER_PROCESS)
            return true;
    return false;
}

/* The energies that a run stored are those of whole boards. They will do, unless an estimator that
 * has since changed found them, or the readings have to be gone through anyway. */
static char *read_summary(job_part *part, bool needs_regions) {
    recording_reader *reader = recording_open(part->path);
    recording_read_summary(reader, &part->summary);
    const run_metadata *metadata = &part->summary.metadata;
    bool is_current =
        !*metadata->gpuerg_version || strcmp(metadata->gpuerg_version, erg_version()) == 0;
    part->has_totals = is_current && !needs_regions && !*metadata->profile &&
                       recording_read_energies(reader, &part->summary) &&
                       !has_met_others(&part->summary);
    return recording_close(reader);
}

static char *read_part(job_part *part, bool needs_regions) {
    char *failure = read_summary(part, needs_regions);
    const run_metadata *metadata = &part->summary.metadata;
    double offset = isnan(metadata->clock_offset_seconds) ? 0 : metadata->clock_offset_seconds;
    part->machine = *metadata->boot_id ? metadata->boot_id : metadata->host;
    part->start = metadata->start_seconds - offset;
    part->stop = metadata->stop_seconds - offset;
    if (!failure && !is_time_span(part->start, part->stop))
        failure = text_format("it is damaged: its clock's offset makes no sense");
    return failure;
}

/* 0 for two copies of one recording. */
static int compare_runs(const job_part *a, const job_part *b) {
    int order = strcmp(a->machine, b->machine);
    order = order ? order : compare_numbers(a->start, b->start);
    order = order
                ? order
                : compare_numbers((double)a->summary.metadata.pid, (double)b->summary.metadata.pid);
    return order ? order
                 : compare_numbers((double)a->summary.metadata.rank,
                                   (double)b->summary.metadata.rank);
}

/* Of copies, the one that got furthest comes first. */
static int compare_parts(const void *a, const void *b) {
    const job_part *left = a, *right = b;
    int order = compare_runs(left, right);
    order = order ? order : part_is_cut_off(left) - part_is_cut_off(right);
    order = order ? order : compare_numbers(right->stop, left->stop);
    return order ? order : strcmp(left->path, right->path);
}

/* To a rank the others are neighbours, which go by the id of their command or else their program.
 */
static count_list programs_of_machine(const job_part *first, const job_part *end) {
    int64_t *ids = xresize(NULL, 2 * (size_t)(end - first), sizeof *ids);
    size_t count = 0;
    for (const job_part *part = first; part < end && strcmp(part->machine, first->machine) == 0;
         part++) {
        const run_metadata *metadata = &part->summary.metadata;
        if (metadata->gpuerg_pid > 0)
            ids[count++] = metadata->gpuerg_pid;
        if (metadata->pid > 0)
            ids[count++] = metadata->pid;
    }
    count_list programs = {arena_copy(ids, count * sizeof *ids), count};
    free(ids);
    return programs;
}

static char *estimate_part(job_part *part, count_list programs) {
    summary_destroy(&part->summary);
    part->summary = summary_create();
    part->summary.own_programs = programs;
    return estimate_run(part->path, &part->summary);
}

/* Keeps the first readable copy of each recording, and returns the number of later ones. */
static size_t estimate_parts(job_parts *parts, unreadable_files *unreadable) {
    qsort(parts->items, parts->count, sizeof *parts->items, compare_parts);
    const char *machine = NULL;
    count_list programs = {0};
    size_t kept = 0, duplicates = 0;
    for (job_part *part = parts->items, *end = part + parts->count; part < end; part++) {
        if (!machine || strcmp(part->machine, machine) != 0)
            programs = programs_of_machine(part, end);
        machine = part->machine;
        bool is_duplicate = kept > 0 && compare_runs(&parts->items[kept - 1], part) == 0;
        char *failure = is_duplicate || part->has_totals ? NULL : estimate_part(part, programs);
        duplicates += is_duplicate;
        if (is_duplicate || failure)
            summary_destroy(&part->summary);
        else
            parts->items[kept++] = *part;
        unreadable_add(unreadable, part->path, failure);
    }
    parts->count = kept;
    return duplicates;
}

job_parts parts_load(char *const *paths, size_t count, bool needs_regions,
                     unreadable_files *unreadable, size_t *duplicates) {
    job_parts parts = {xresize(NULL, count, sizeof(job_part)), 0};
    for (size_t i = 0; i < count; i++) {
        job_part part = {.path = paths[i], .summary = summary_create()};
        char *failure = read_part(&part, needs_regions);
        if (failure)
            summary_destroy(&part.summary);
        else
            parts.items[parts.count++] = part;
        unreadable_add(unreadable, paths[i], failure);
    }
    *duplicates = estimate_parts(&parts, unreadable);
    return parts;
}

void parts_free(job_parts *parts) {
    for (size_t i = 0; i < parts->count; i++)
        summary_destroy(&parts->items[i].summary);
    free(parts->items);
}

void unreadable_add(unreadable_files *files, const char *path, char *failure) {
    if (!failure)
        return;
    files->items = xgrow(files->items, files->count, sizeof *files->items);
    files->items[files->count++] = (unreadable_file){path, intern_own(failure)};
}

const char *part_name(const job_part *part) {
    int64_t rank = part->summary.metadata.rank;
    return rank < 0 ? part->path : intern_own(text_format("rank %" PRId64, rank));
}

bool part_is_cut_off(const job_part *part) {
    return warnings_find(part->summary.metadata.warnings, "cut_off") != NULL;
}

const char *physical_id(const erg_device_identity *identity) {
    return *identity->board_id ? identity->board_id : identity->unique_id;
}
