#include "merge/kernels.h"

#include "common/json.h"
#include "common/text.h"
#include "merge/claims.h"
#include "merge/digest.h"
#include "render/energy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

cli_job_kernels cli_job_kernels_start(cli_grouping grouping, json_t *result, json_t *digest) {
    return (cli_job_kernels){grouping,
                             result,
                             digest,
                             json_object(),
                             .ranges = json_object(),
                             .balance = cli_balance_create()};
}

static size_t gpu_of_id(const cli_node *node, const cli_part *part, const char *id) {
    for (size_t i = 0; i < part->summary.device_count; i++)
        if (strcmp(part->summary.devices[i].identity.unique_id, id) == 0)
            id = cli_physical_id(&part->summary.devices[i].identity);
    size_t gpu = 0;
    while (gpu < node->device_count &&
           strcmp(cli_physical_id(node->devices[gpu].identity), id) != 0)
        gpu++;
    return gpu;
}

static size_t gpu_of_row(const cli_node *node, const cli_part *part, const json_t *row) {
    return gpu_of_id(node, part, json_get_string(row, "unique_id"));
}

static void add_claims(cli_claims *gpus, const cli_node *node, const cli_part *part,
                       const cli_profile *profile) {
    for (size_t i = 0; i < part->summary.device_count; i++)
        if (profile->devices[i].attribution)
            cli_claims_add(
                &gpus[gpu_of_id(node, part, part->summary.devices[i].identity.unique_id)], part,
                &profile->devices[i]);
}

/* NULL after a failure. */
static json_t *read_profile(cli_job_kernels *self, const cli_node *node, const cli_part *part,
                            cli_claims *gpus) {
    /* The result takes the replays out of the devices, and the job has its warnings already. */
    cli_summary summary = part->summary;
    summary.metadata = json_copy(summary.metadata);
    summary.devices = xresize(NULL, summary.device_count, sizeof *summary.devices);
    summary.region_count = 0;
    for (size_t i = 0; i < summary.device_count; i++) {
        summary.devices[i] = part->summary.devices[i];
        summary.devices[i].energy.warnings = 0;
    }
    json_set_array(summary.metadata, "warnings");
    json_object_del(summary.metadata, "rank");

    cli_profile profile = cli_profile_open(part->path, &summary, self->grouping == CLI_BY_RANGE);
    json_t *found =
        profile.reader.failure ? NULL : cli_profile_result(&profile, &summary, self->grouping);
    if (found && !profile.reader.failure)
        add_claims(gpus, node, part, &profile);
    char *failure = cli_profile_close(&profile);
    if (failure) {
        json_decref(found);
        found = NULL;
    }
    cli_part_failed(self->result, part->path, failure);
    free(summary.devices);
    json_decref(summary.metadata);
    return found;
}

static void add_number(json_t *sum, const char *key, double value) {
    json_set_number(sum, key, value + (json_object_get(sum, key) ? json_get_number(sum, key) : 0));
}

static json_t *sum_for(json_t *sums, const json_t *row, bool is_by_launch) {
    static const char *const kept[] = {"name", "full_name", "symbol", "kind",
                                       "path", "grid",      "block"};
    json_t *fresh = json_object();
    for (size_t i = 0; i < COUNT_OF(kept) - (is_by_launch ? 0 : 2); i++)
        if (json_object_get(row, kept[i]))
            json_object_set(fresh, kept[i], json_object_get(row, kept[i]));
    char *key = json_dumps(fresh, JSON_COMPACT);
    if (!json_object_get(sums, key))
        json_object_set(sums, key, fresh);
    json_t *sum = json_object_get(sums, key);
    free(key);
    json_decref(fresh);
    return sum;
}

/* Ranks run the same kernels beside the same others, so their errors add up in full. */
static void add_row(json_t *sum, const json_t *row, const cli_claims *gpu) {
    double claimed = json_get_number(row, "joules"), joules = gpu->scale * claimed;
    double doubt = cli_claims_doubt(gpu, claimed);
    int64_t calls = json_get_count(sum, "calls");
    json_set_count(sum, "calls", (calls > 0 ? calls : 0) + json_get_count(row, "calls"));
    add_number(sum, "joules", joules);
    add_number(sum, "joules_error", json_get_number(row, "joules_error") + doubt);
    add_number(sum, "dynamic_joules", gpu->scale * json_get_number(row, "dynamic_joules"));
    add_number(sum, "seconds", json_get_number(row, "seconds"));
    json_set_number(sum, "mean_watts",
                    json_get_number(sum, "joules") / json_get_number(sum, "seconds"));
    if (!json_object_get(sum, "method")) {
        json_set_string(sum, "method", json_get_string(row, "method"));
        json_set_array(sum, "warnings");
    }
    json_gather_warnings(sum, row);
}

static void add_profile(cli_job_kernels *self, const cli_node *node, const cli_part *part,
                        const json_t *profile, const cli_claims *gpus) {
    const char *keys[] = {"kernels", "ranges"};
    json_t *sums[] = {self->kernels, self->ranges};
    for (size_t table = 0; table < COUNT_OF(keys); table++) {
        const json_t *rows = json_object_get(profile, keys[table]);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            add_row(sum_for(sums[table], row, self->grouping == CLI_BY_LAUNCH), row,
                    &gpus[gpu_of_row(node, part, row)]);
        }
    }
    self->profile_count++;
    self->is_replayed |= cli_is_replayed(&part->summary);
    char *name = cli_part_name(part);
    cli_digest_add(self->digest, profile, name);
    free(name);
}

static void settle_gpus(cli_job_kernels *self, cli_node *node, cli_claims *gpus) {
    double paused_seconds = NAN;
    for (size_t i = 0; i < node->device_count; i++) {
        if (node->devices[i].identity->kind != ERG_DEVICE_GPU)
            continue;
        cli_balance balance = cli_claims_settle(&gpus[i], &node->devices[i]);
        cli_balance_add(&self->balance, &balance);
        paused_seconds = fmin(paused_seconds, fmax(balance.replay.seconds, 0));
        self->contended_gpus += gpus[i].is_contended;
        self->includes_replay |= gpus[i].is_contended && gpus[i].balance.replay.seconds > 0;
    }
    node->paused_seconds = fmax(paused_seconds, 0);
}

void cli_job_kernels_add(cli_job_kernels *self, cli_node *node) {
    const cli_part *parts = node->parts.items;
    json_t **profiles = xalloc(node->parts.count * sizeof(json_t *));
    /* The last is for rows whose device has an id that is not text. */
    cli_claims *gpus = xresize(NULL, node->device_count + 1, sizeof *gpus);
    for (size_t i = 0; i <= node->device_count; i++)
        gpus[i] = cli_claims_create();
    for (size_t i = 0; i < node->parts.count; i++)
        if (cli_is_profile(&parts[i].summary))
            profiles[i] = read_profile(self, node, &parts[i], gpus);
    settle_gpus(self, node, gpus);
    for (size_t i = 0; i < node->parts.count; i++) {
        if (profiles[i])
            add_profile(self, node, &parts[i], profiles[i], gpus);
        json_decref(profiles[i]);
    }
    free(gpus);
    free(profiles);
}

static void set_table(json_t *result, const char *name, json_t *sums) {
    json_t *rows = json_set_array(result, name), *row;
    const char *key;
    json_object_foreach(sums, key, row) {
        json_set_number(row, "share",
                        json_get_number(row, "joules") / json_get_number(result, "joules"));
        json_array_append(rows, row);
    }
    json_sort_by_energy(rows);
}

void cli_job_kernels_finish(cli_job_kernels *self, size_t part_count) {
    json_t *result = self->result;
    if (self->profile_count > 0) {
        bool has_work = json_object_size(self->kernels) > 0;
        cli_set_balance(result, &self->balance, has_work, self->is_replayed);
        /* A rank has that warning for the other ranks' work too. */
        json_object_del(self->digest, CLI_UNTRACED_WORK);
        if (has_work)
            cli_warn_of_untraced_work(result, &self->balance);
        json_set_string(result, "grouping", cli_grouping_name(self->grouping));
        set_table(result, "kernels", self->kernels);
        if (self->grouping == CLI_BY_RANGE)
            set_table(result, "ranges", self->ranges);
    }
    if (self->profile_count > 0 && self->profile_count < part_count)
        json_warn(result, "some_profiled",
                  "the kernels are those of %zu of the %zu recordings; the others have none, and "
                  "their work counts as idle on GPUs that those watched",
                  self->profile_count, part_count);
    if (self->contended_gpus > 0)
        json_warn(
            result, "kernels_contended",
            "on %zu of the GPUs several ranks ran kernels in the same period, and each took "
            "the GPU's whole power for its own; their energies are limited to the GPU's total "
            "and have wide errors; give each rank a GPU of its own",
            self->contended_gpus);
    if (self->includes_replay)
        json_warn(result, "includes_replay",
                  "the job's total includes what --replay used on GPUs that ranks shared, and it "
                  "counts as idle");
    json_decref(self->kernels);
    json_decref(self->ranges);
}
