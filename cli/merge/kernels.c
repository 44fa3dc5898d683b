#include "merge/kernels.h"

#include "core/energy.h"
#include "core/result.h"
#include "core/text.h"
#include "merge/digest.h"
#include "profile/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What the ranks' kernels claim of one GPU. Each rank takes the GPU's whole power while one of its
 * kernels runs, so ranks that use it at once claim some energy twice. */
typedef struct {
    double joules;
    size_t ranks;
    double until;
    bool is_contended;
    double scale;
    erg_energy replay;
} claims;

cli_job_kernels cli_job_kernels_start(cli_grouping grouping, json_t *result, json_t *digest) {
    return (cli_job_kernels){grouping, result, digest, json_object(), .ranges = json_object()};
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
    return gpu_of_id(node, part, cli_get_string(row, "unique_id"));
}

static void add_replays(claims *gpus, const cli_node *node, const cli_part *part,
                        const cli_profile *profile) {
    for (size_t i = 0; i < part->summary.device_count; i++) {
        const erg_energy *replay = &profile->devices[i].replay;
        if (!(replay->seconds > 0 && replay->joules >= 0))
            continue;
        const char *id = part->summary.devices[i].identity.unique_id;
        erg_energy *sum = &gpus[gpu_of_id(node, part, id)].replay;
        sum->seconds += replay->seconds;
        sum->joules += replay->joules;
        sum->dynamic_joules += replay->dynamic_joules;
        sum->joules_error = hypot(sum->joules_error, replay->joules_error);
    }
}

/* NULL after a failure. */
static json_t *read_profile(cli_job_kernels *self, const cli_node *node, const cli_part *part,
                            claims *gpus) {
    /* The result takes the replays out of the devices, and the job has its warnings already. */
    cli_summary summary = part->summary;
    summary.metadata = json_copy(summary.metadata);
    summary.devices = cli_resize(NULL, summary.device_count, sizeof *summary.devices);
    summary.region_count = 0;
    for (size_t i = 0; i < summary.device_count; i++) {
        summary.devices[i] = part->summary.devices[i];
        summary.devices[i].energy.warnings = 0;
    }
    cli_set_array(summary.metadata, "warnings");
    json_object_del(summary.metadata, "rank");

    cli_profile profile = cli_profile_open(part->path, &summary, self->grouping == CLI_BY_RANGE);
    json_t *found =
        profile.reader.failure ? NULL : cli_profile_result(&profile, &summary, self->grouping);
    if (found && !profile.reader.failure)
        add_replays(gpus, node, part, &profile);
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

static void add_claims(claims *gpus, const cli_node *node, const cli_part *part,
                       const json_t *rows) {
    bool *is_used = cli_allocate((node->device_count + 1) * sizeof *is_used);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        size_t index = gpu_of_row(node, part, row);
        claims *gpu = &gpus[index];
        gpu->joules += fmax(cli_get_number(row, "joules"), 0);
        if (is_used[index])
            continue;
        is_used[index] = true;
        gpu->is_contended |= gpu->ranks > 0 && part->start < gpu->until;
        gpu->until = gpu->ranks++ ? fmax(gpu->until, part->stop) : part->stop;
    }
    free(is_used);
}

static void add_number(json_t *sum, const char *key, double value) {
    cli_set_number(sum, key, value + (json_object_get(sum, key) ? cli_get_number(sum, key) : 0));
}

static json_t *sum_for(json_t *sums, const json_t *row, bool is_by_launch) {
    static const char *const kept[] = {"name", "full_name", "symbol", "kind",
                                       "path", "grid",      "block"};
    json_t *fresh = json_object();
    for (size_t i = 0; i < CLI_COUNT_OF(kept) - (is_by_launch ? 0 : 2); i++)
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
static void add_row(json_t *sum, const json_t *row, const claims *gpu) {
    double claimed = cli_get_number(row, "joules"), joules = gpu->scale * claimed;
    double doubt = gpu->is_contended ? claimed * (1 - 1 / (double)gpu->ranks) : 0;
    int64_t calls = cli_get_count(sum, "calls");
    cli_set_count(sum, "calls", (calls > 0 ? calls : 0) + cli_get_count(row, "calls"));
    add_number(sum, "joules", joules);
    add_number(sum, "joules_error", cli_get_number(row, "joules_error") + doubt);
    add_number(sum, "dynamic_joules", gpu->scale * cli_get_number(row, "dynamic_joules"));
    add_number(sum, "seconds", cli_get_number(row, "seconds"));
    cli_set_number(sum, "mean_watts",
                   cli_get_number(sum, "joules") / cli_get_number(sum, "seconds"));
    if (!json_object_get(sum, "method")) {
        cli_set_string(sum, "method", cli_get_string(row, "method"));
        cli_set_array(sum, "warnings");
    }
    const json_t *warnings = json_object_get(row, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (!cli_has_warning(sum, cli_get_string(json_array_get(warnings, i), "code")))
            json_array_append(json_object_get(sum, "warnings"), json_array_get(warnings, i));
}

static void add_profile(cli_job_kernels *self, const cli_node *node, const cli_part *part,
                        const json_t *profile, const claims *gpus) {
    const char *keys[] = {"kernels", "ranges"};
    json_t *sums[] = {self->kernels, self->ranges};
    for (size_t table = 0; table < CLI_COUNT_OF(keys); table++) {
        const json_t *rows = json_object_get(profile, keys[table]);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            add_row(sum_for(sums[table], row, self->grouping == CLI_BY_LAUNCH), row,
                    &gpus[gpu_of_row(node, part, row)]);
        }
    }
    self->profile_count++;
    char *name = cli_part_name(part);
    cli_digest_add(self->digest, profile, name);
    free(name);
}

/* On a GPU that ranks used at once, one's replay holds another's work, so it has to stay in. */
static void leave_out_replays(cli_job_kernels *self, cli_node *node, const claims *gpus) {
    double paused_seconds = NAN;
    for (size_t i = 0; i < node->device_count; i++) {
        cli_node_device *device = &node->devices[i];
        const erg_energy *replay = &gpus[i].replay;
        bool is_left_out = !gpus[i].is_contended && replay->seconds > 0;
        if (device->identity->kind == ERG_DEVICE_GPU)
            paused_seconds = fmin(paused_seconds, is_left_out ? replay->seconds : 0);
        if (!is_left_out) {
            self->includes_replay |= replay->seconds > 0;
            continue;
        }
        for (size_t w = 0; w < device->watch_count; w++)
            device->watches[w].counted_joules *= 1 - replay->joules / device->energy.joules;
        cli_leave_out_replay(&device->energy, replay);
    }
    node->paused_seconds = fmax(paused_seconds, 0);
}

void cli_job_kernels_add(cli_job_kernels *self, cli_node *node) {
    const cli_part *parts = node->parts.items;
    json_t **profiles = cli_allocate(node->parts.count * sizeof(json_t *));
    /* The last is for rows whose device has an id that is not text. */
    claims *gpus = cli_allocate((node->device_count + 1) * sizeof *gpus);
    for (size_t i = 0; i < node->parts.count; i++) {
        profiles[i] =
            cli_is_profile(&parts[i].summary) ? read_profile(self, node, &parts[i], gpus) : NULL;
        add_claims(gpus, node, &parts[i], json_object_get(profiles[i], "kernels"));
    }
    leave_out_replays(self, node, gpus);
    for (size_t i = 0; i <= node->device_count; i++) {
        bool is_limited = gpus[i].is_contended && i < node->device_count;
        gpus[i].scale = is_limited ? fmin(1, node->devices[i].energy.joules / gpus[i].joules) : 1;
        self->contended_gpus += gpus[i].is_contended;
    }
    for (size_t i = 0; i < node->parts.count; i++) {
        if (profiles[i])
            add_profile(self, node, &parts[i], profiles[i], gpus);
        json_decref(profiles[i]);
    }
    free(gpus);
    free(profiles);
}

static void set_table(json_t *result, const char *name, json_t *sums) {
    json_t **rows = cli_resize(NULL, json_object_size(sums), sizeof(json_t *)), *row;
    size_t count = 0;
    const char *key;
    json_object_foreach(sums, key, row) {
        cli_set_number(row, "share",
                       cli_get_number(row, "joules") / cli_get_number(result, "joules"));
        rows[count++] = json_incref(row);
    }
    json_object_set_new(result, name, cli_sorted_table(rows, count));
    free(rows);
}

void cli_job_kernels_finish(cli_job_kernels *self, size_t part_count) {
    json_t *result = self->result;
    if (self->profile_count > 0) {
        cli_set_string(result, "grouping", cli_grouping_name(self->grouping));
        set_table(result, "kernels", self->kernels);
        if (self->grouping == CLI_BY_RANGE)
            set_table(result, "ranges", self->ranges);
    }
    if (self->profile_count > 0 && self->profile_count < part_count)
        cli_warn(result, "some_profiled",
                 "the kernels are those of %zu of the %zu recordings; the others have none",
                 self->profile_count, part_count);
    if (self->contended_gpus > 0)
        cli_warn(result, "kernels_contended",
                 "on %zu of the GPUs several ranks ran kernels in the same period, and each took "
                 "the GPU's whole power for its own; their energies are limited to the GPU's total "
                 "and have wide errors; give each rank a GPU of its own",
                 self->contended_gpus);
    if (self->includes_replay)
        cli_warn(result, "includes_replay",
                 "the job's total includes what --replay used on GPUs that ranks shared");
    json_decref(self->kernels);
    json_decref(self->ranges);
}
