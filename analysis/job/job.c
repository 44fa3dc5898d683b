#include "analysis/job/job.h"

#include "analysis/fairness.h"
#include "analysis/job/ranks.h"
#include "analysis/job/work.h"
#include "analysis/rows.h"
#include "analysis/run.h"
#include "common/arena.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The devices of one kind. GPUs and processors are never added: on an APU they overlap. */
typedef struct {
    erg_device_kind kind;
    row_table *devices;
    row_table shares; /* what their total takes from each recording, at that one's rates */
    double seconds;   /* of the node that ran longest */
} device_total;

/* When a GPU was last watched, by the wall clock. */
typedef struct {
    const char *uuid;
    double start, end;
} sighting;

typedef struct {
    energy_result *result;
    warning_digest digest;
    void *sightings; /* a search tree */
    device_total gpus, cpus;
} job;

/* Each once, rising. Takes over `ranks`. */
static count_list list_ranks(int64_t *ranks, size_t count) {
    size_t kept = 0;
    qsort(ranks, count, sizeof *ranks, compare_int64);
    for (size_t i = 0; i < count; i++)
        if (ranks[i] >= 0 && (kept == 0 || ranks[i] != ranks[kept - 1]))
            ranks[kept++] = ranks[i];
    return (count_list){arena_keep(ranks), kept};
}

static int by_uuid(const void *a, const void *b) {
    return strcmp(((const sighting *)a)->uuid, ((const sighting *)b)->uuid);
}

/* A sandbox may show a boot id of its own, and its machine then looks like another. */
static void warn_if_seen_elsewhere(job *self, energy_row *row, const node_device *device) {
    if (strncmp(row->tags[TAG_DEVICE], "GPU-", 4) != 0)
        return;
    double start = device->observations->part->summary.metadata.start_unix_seconds;
    sighting *now = xalloc(sizeof *now);
    *now = (sighting){row->tags[TAG_DEVICE], start, start + device->energy.seconds};
    sighting **known = tsearch(now, &self->sightings, by_uuid);
    if (!known)
        out_of_memory();
    if (*known == now)
        return;
    if (now->start < (*known)->end && (*known)->start < now->end)
        warnings_add(&row->warnings, "counted_twice",
                     "another node has a GPU with this UUID at the same time; if they are one "
                     "machine, the total is too high");
    **known = *now;
    free(now);
}

static void add_shares(device_total *total, const node_device *device) {
    for (size_t i = 0; i < device->observation_count; i++) {
        const observation *seen = &device->observations[i];
        if (!(seen->counted_joules > 0) && total->shares.count > 0)
            continue;
        energy_row share = row_of(unknown_energy(0));
        share.energy.joules = fmax(seen->counted_joules, 0);
        carbon_fill_row(&share, &seen->part->summary.metadata, total->kind);
        table_add(&total->shares, &share);
    }
}

static energy_row device_row(const job *self, const char *host, const node_device *device) {
    erg_energy energy = device->energy;
    uint32_t among_ranks = device->observation_count > 1 && !energy_is_shared(&energy)
                               ? energy.warnings & ERG_WARNING_OTHER_PROCESS
                               : 0;
    energy.warnings &= ~among_ranks;
    energy_row row = row_of(energy);
    if (among_ranks)
        warnings_add(&row.warnings, erg_warning_name(ERG_WARNING_OTHER_PROCESS),
                     "each rank saw another process use the device; unless that was another rank, "
                     "the total includes work that is not the job's");
    row_describe_device(&row, device->identity);
    row.tags[TAG_HOST] = host;
    row.tags[TAG_DEVICE] = intern(physical_id(device->identity));
    row.node = (int64_t)self->result->tables[TABLE_NODES].count;
    int64_t *ranks = xresize(NULL, device->observation_count, sizeof *ranks);
    for (size_t i = 0; i < device->observation_count; i++)
        ranks[i] = device->observations[i].part->summary.metadata.rank;
    row.ranks = list_ranks(ranks, device->observation_count);
    return row;
}

static void add_device(job *self, device_total *total, const char *host,
                       const node_device *device) {
    energy_row row = device_row(self, host, device);
    warn_if_seen_elsewhere(self, &row, device);
    digest_add(&self->digest, row.warnings,
               intern_own(text_format("%s on %s", row_short_id(&row), host)));
    table_add(total->devices, &row);
    add_shares(total, device);
}

/* Of the devices from `first` on, which need not have been watched at the same times. */
static energy_row add_up_over(const row_table *devices, size_t first, double seconds) {
    size_t count = devices->count - first;
    energy_row sum = rows_add(count ? devices->rows + first : NULL, count, SIDE_BY_SIDE);
    sum.energy.seconds = seconds;
    sum.energy.mean_watts = sum.energy.joules / seconds;
    sum.energy.idle_watts = (sum.energy.joules - sum.energy.dynamic_joules) / seconds;
    sum.gpu_count = (int64_t)count;
    return sum;
}

static energy_row add_devices(job *self, device_total *total, const job_node *node,
                              double seconds) {
    size_t first = total->devices->count;
    for (size_t i = 0; i < node->device_count; i++)
        if (node->devices[i].identity->kind == total->kind)
            add_device(self, total, node->parts.items->summary.metadata.host, &node->devices[i]);
    total->seconds = fmax(total->seconds, seconds);
    return add_up_over(total->devices, first, seconds);
}

static void add_node(job *self, const job_node *node) {
    energy_row row = add_devices(self, &self->gpus, node, node->seconds - node->paused_seconds);
    energy_row cpu = add_devices(self, &self->cpus, node, node->seconds);
    row.tags[TAG_HOST] = node->parts.items->summary.metadata.host;
    for (size_t i = 0; i < node->unused_count; i++) {
        energy_row unused = device_row(self, row.tags[TAG_HOST], &node->unused[i]);
        table_add(&self->result->tables[TABLE_UNUSED_DEVICES], &unused);
    }
    row.tags[TAG_DEVICE] = row.pci = "";
    row.cpu = isnan(cpu.energy.joules) ? NULL : arena_copy(&cpu, sizeof cpu);
    int64_t *ranks = xresize(NULL, node->parts.count, sizeof *ranks);
    for (size_t i = 0; i < node->parts.count; i++) {
        const job_part *part = &node->parts.items[i];
        digest_add(&self->digest, part->summary.metadata.warnings, part_name(part));
        ranks[i] = part->summary.metadata.rank;
    }
    row.ranks = list_ranks(ranks, node->parts.count);
    table_add(&self->result->tables[TABLE_NODES], &row);
}

static energy_row finish_total(device_total *total) {
    energy_row sum = add_up_over(total->devices, 0, total->seconds);
    energy_row carbon = rows_add(total->shares.rows, total->shares.count, IN_TURN);
    bool is_known = !isnan(sum.energy.joules);
    sum.co2_grams = is_known ? carbon.co2_grams : NAN;
    sum.cost = is_known ? carbon.cost : NAN;
    sum.co2_grams_per_kwh = isnan(carbon.co2_grams) ? NAN : carbon.co2_grams_per_kwh;
    sum.price_per_kwh = isnan(carbon.cost) ? NAN : carbon.price_per_kwh;
    sum.pue = carbon.pue;
    sum.co2_source = carbon.co2_source;
    FOR_ROWS (share, &total->shares)
        if (strcmp(share->co2_source, carbon.co2_source) != 0)
            sum.co2_source = "the mean of the ranks' own, by energy";
    free(total->shares.rows);
    return sum;
}

/* NULL unless there are two energies to compare. */
static const imbalance_facts *imbalance_of(const row_table *table) {
    const energy_row *highest = NULL;
    double least = NAN, sum = 0, count = 0;
    FOR_ROWS (row, table) {
        if (isnan(row->energy.joules))
            continue;
        highest = highest && row->energy.joules <= highest->energy.joules ? highest : row;
        least = fmin(least, row->energy.joules);
        sum += row->energy.joules;
        count++;
    }
    if (!highest || count < 2)
        return NULL;
    double most = highest->energy.joules;
    imbalance_facts found = {
        most * count / sum - 1,    least,       sum / count, most, highest->tags[TAG_HOST],
        highest->tags[TAG_DEVICE], highest->pci};
    return arena_copy(&found, sizeof found);
}

static int by_host(const void *a, const void *b) {
    const job_part *left = ((const job_parts *)a)->items, *right = ((const job_parts *)b)->items;
    int order = strverscmp(left->summary.metadata.host, right->summary.metadata.host);
    return order ? order : strcmp(left->machine, right->machine);
}

static void add_nodes(job *self, const job_parts *parts, const job_options *options,
                      job_work *work) {
    job_parts *machines = xresize(NULL, parts->count, sizeof *machines);
    size_t count = 0;
    for (size_t i = 0; i < parts->count; i++) {
        if (i == 0 || strcmp(parts->items[i].machine, parts->items[i - 1].machine) != 0)
            machines[count++] = (job_parts){&parts->items[i], 0};
        machines[count - 1].count++;
    }
    qsort(machines, count, sizeof *machines, by_host);
    for (size_t i = 0; i < count; i++) {
        options->progress("merging node %zu of %zu", i + 1, count);
        job_node node = node_merge(machines[i], work->unreadable);
        job_work_add(work, &node);
        add_node(self, &node);
        node_free(&node);
    }
    free(machines);
}

static void set_start(energy_result *result, const job_parts *parts) {
    const run_metadata *first = &parts->items[0].summary.metadata;
    for (size_t i = 1; i < parts->count; i++)
        if (parts->items[i].summary.metadata.start_unix_seconds < first->start_unix_seconds)
            first = &parts->items[i].summary.metadata;
    result->metadata.command = first->command;
    result_total(result)->started = spell_utc(first->start_unix_seconds);
}

static void merge(energy_result *result, const job_parts *parts, const job_options *options,
                  unreadable_files *unreadable) {
    job self = {result, .gpus = {ERG_DEVICE_GPU, .devices = &result->tables[TABLE_DEVICES]},
                .cpus = {ERG_DEVICE_CPU, .devices = &result->tables[TABLE_CPUS]}};
    job_work work = {options->grouping, result, &self.digest, .unreadable = unreadable};
    add_nodes(&self, parts, options, &work);
    tdestroy(self.sightings, free);
    *result_total(result) = finish_total(&self.gpus);
    energy_row cpu = finish_total(&self.cpus);
    if (self.cpus.devices->count > 0)
        table_add(&result->tables[TABLE_CPU], &cpu);
    job_imbalance imbalance = {imbalance_of(self.gpus.devices),
                               imbalance_of(&result->tables[TABLE_NODES])};
    result->job.imbalance = arena_copy(&imbalance, sizeof imbalance);
    set_start(result, parts);
    job_work_finish(&work, parts->count);
    warning_list digested = digest_warnings(&self.digest);
    warnings_add_all(&result->warnings, result->job.cut_off_ranks.count > 0
                                            ? warnings_without(digested, "cut_off")
                                            : digested);
}

char *job_result(char *const *paths, size_t count, const job_options *options,
                 energy_result *result) {
    *result = result_create(IN_JOB);
    unreadable_files unreadable = {0};
    size_t duplicates;
    options->progress("reading %zu recordings", count);
    job_parts parts = parts_load(paths, count, options->grouping.table == TABLE_REGIONS,
                                 &unreadable, &duplicates);
    char *conflict = parts.count > 0 ? ranks_check(&parts, result) : NULL;
    char *failure = conflict && !options->mixes_jobs
                        ? text_format("%s; --mix-jobs merges them anyway", conflict)
                        : NULL;
    free(conflict);
    for (size_t i = 0; i < parts.count && !failure; i++)
        failure = carbon_describe_recording(options->carbon, parts.items[i].path,
                                            &parts.items[i].summary);
    if (!failure && parts.count > 0)
        merge(result, &parts, options, &unreadable);
    parts_free(&parts);
    result->job.unreadable = (record_list){arena_keep(unreadable.items), unreadable.count};
    if (unreadable.count > 0)
        warnings_add(&result->warnings, "unreadable",
                     "the figures lack what could not be read of %s%s", unreadable.items->file,
                     unreadable.count > 1 ? " and others" : "");
    result->job.complete =
        !find_loss(result->warnings) && !warnings_find(result->warnings, "sensor_gap");
    if (duplicates > 0)
        warnings_add(&result->warnings, "duplicates",
                     "%zu of the files repeat a recording, which counts once", duplicates);
    return failure;
}
