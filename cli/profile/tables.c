#include "profile/tables.h"

#include "common/json.h"
#include "common/text.h"
#include "profile/names.h"
#include "render/energy.h"

#include <gpuerg/occupancy.h>

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An account's place in a row. Rows differ in the first four. */
typedef struct {
    int64_t device;
    const char *name;
    size_t name_length;
    int64_t variant;
    cli_account *account;
} member;

typedef struct {
    cli_profile *profile;
    const member *first;
    cli_account **accounts; /* in order of their kernels */
    size_t count;
} group;

typedef void (*describer)(json_t *row, const group *members);

static int compare_rows(const member *a, const member *b) {
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->name_length != b->name_length)
        return a->name_length < b->name_length ? -1 : 1;
    int order = a->name == b->name ? 0 : memcmp(a->name, b->name, a->name_length);
    return order ? order : (a->variant > b->variant) - (a->variant < b->variant);
}

static int compare_members(const void *a, const void *b) {
    int order = compare_rows(a, b);
    int64_t left = ((const member *)a)->account->kernel;
    int64_t right = ((const member *)b)->account->kernel;
    return order ? order : (left > right) - (left < right);
}

static json_t *make_row(const group *members, describer describe, double total_joules) {
    const erg_device_identity *identity =
        &members->profile->summary->devices[members->first->device].identity;
    erg_energy energy = cli_profile_energy(members->profile, members->accounts, members->count);
    int64_t calls = 0;
    double seconds = 0;
    for (size_t i = 0; i < members->count; i++) {
        calls += members->accounts[i]->calls;
        seconds += members->accounts[i]->seconds;
    }
    json_t *row = json_object();
    describe(row, members);
    json_set_string(row, "unique_id", identity->unique_id);
    json_set_string(row, "pci", identity->pci);
    json_set_count(row, "calls", calls);
    json_set_number(row, "launch_seconds", seconds / (double)calls);
    json_set_energy(row, &energy);
    json_set_number(row, "share", energy.joules / total_joules);
    json_set_array(row, "warnings");
    json_warn_energy(row, &energy, UINT32_MAX, NULL);
    return row;
}

/* Frees the members. */
static json_t *make_table(cli_profile *profile, member *members, size_t count, describer describe,
                          double total_joules) {
    qsort(members, count, sizeof *members, compare_members);
    cli_account **accounts = xresize(NULL, count, sizeof(cli_account *));
    json_t *table = json_array();
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && compare_rows(&members[first], &members[end]) == 0; end++)
            accounts[end - first] = members[end].account;
        group found = {profile, &members[first], accounts, end - first};
        json_array_append_new(table, make_row(&found, describe, total_joules));
    }
    json_sort_by_energy(table);
    free(accounts);
    free(members);
    return table;
}

static void set_occupancy(json_t *row, const cli_kernel *kernel, const char *architecture) {
    double threads = (double)kernel->block[0] * (double)kernel->block[1] * (double)kernel->block[2];
    erg_gpu_spec spec = ERG_INIT(erg_gpu_spec);
    erg_occupancy found = ERG_INIT(erg_occupancy);
    erg_kernel_demand demand = {.size = sizeof demand,
                                .threads_per_block = (int)fmin(threads, INT_MAX),
                                .registers = (int)fmin((double)kernel->registers, INT_MAX),
                                .barriers = -1,
                                .shared_bytes =
                                    kernel->static_shared_bytes + kernel->dynamic_shared_bytes};
    /* It did launch, so no blocks at all would mean that the record misleads. */
    bool is_known =
        kernel->kind == CLI_WORK_KERNEL && erg_gpu_spec_find(architecture, &spec) == ERG_OK &&
        erg_occupancy_compute(&spec, &demand, &found) == ERG_OK && found.blocks_per_unit > 0;
    json_set_number(row, "occupancy", is_known ? found.occupancy : NAN);
    json_t *limiters = json_set_array(row, "limiters");
    for (unsigned set = is_known ? found.limiters : 0; set; set &= set - 1)
        json_array_append_new(limiters, json_string(erg_limiter_name(set & -set)));
}

static json_t *dimensions_of(const cli_kernel *kernel, const int64_t sizes[3]) {
    if (kernel->kind != CLI_WORK_KERNEL)
        return json_null();
    return json_pack("[III]", (json_int_t)sizes[0], (json_int_t)sizes[1], (json_int_t)sizes[2]);
}

static void describe_launch(json_t *row, const cli_profile *profile, const cli_kernel *kernel) {
    bool is_kernel = kernel->kind == CLI_WORK_KERNEL;
    json_object_set_new(row, "grid", dimensions_of(kernel, kernel->grid));
    json_object_set_new(row, "block", dimensions_of(kernel, kernel->block));
    json_set_count(row, "registers", is_kernel ? kernel->registers : -1);
    json_set_count(row, "shared_bytes",
                   is_kernel ? kernel->static_shared_bytes + kernel->dynamic_shared_bytes : -1);
    set_occupancy(row, kernel, profile->summary->devices[kernel->device].identity.architecture);
}

/* A row's launch configurations together. */
typedef struct {
    int64_t count;
    int64_t longest; /* the kernel with the most time */
    double longest_seconds;
    double seconds;
    double bytes;
    double replayed_seconds;
    double replayed_joules;
    const char *replay_failure;
} variants;

static variants add_up_variants(const group *members) {
    const cli_profile *profile = members->profile;
    erg_attribution *attribution = profile->devices[members->first->device].attribution;
    variants sum = {.longest_seconds = -1};
    for (size_t i = 0; i < members->count; sum.count++) {
        int64_t kernel = members->accounts[i]->kernel;
        double seconds = 0, watts = NAN;
        for (; i < members->count && members->accounts[i]->kernel == kernel; i++) {
            seconds += members->accounts[i]->seconds;
            sum.bytes += members->accounts[i]->bytes;
        }
        sum.seconds += seconds;
        sum.longest = seconds > sum.longest_seconds ? kernel : sum.longest;
        sum.longest_seconds = fmax(sum.longest_seconds, seconds);
        if (erg_attribution_replay_power(attribution, (size_t)kernel, &watts) == ERG_OK &&
            !isnan(watts)) {
            sum.replayed_seconds += seconds;
            sum.replayed_joules += watts * seconds;
        } else if (profile->replay_failures[kernel]) {
            sum.replay_failure = profile->replay_failures[kernel];
        }
    }
    return sum;
}

static void describe_kernel(json_t *row, const group *members) {
    variants sum = add_up_variants(members);
    const cli_kernel *kernel = &members->profile->kernels[sum.longest];
    char *name = cli_demangle(members->first->name);
    char *short_name = cli_shorten(name);
    json_set_string(row, "name", short_name);
    json_set_string(row, "full_name", name);
    json_set_string(row, "symbol", members->first->name);
    free(short_name);
    free(name);
    json_set_string(row, "kind", cli_work_kinds[kernel->kind]);
    json_set_count(row, "variants", sum.count);
    describe_launch(row, members->profile, kernel);
    bool has_bytes = kernel->kind != CLI_WORK_KERNEL && fabs(sum.bytes) < 0x1p63;
    json_set_count(row, "bytes", has_bytes ? (int64_t)sum.bytes : -1);
    json_set_number(row, "replayed_share", sum.replayed_seconds / sum.seconds);
    json_set_number(row, "replay_watts", sum.replayed_joules / sum.replayed_seconds);
    json_set_string(row, "replay_failure", sum.replay_failure);
}

json_t *cli_kernel_table(cli_profile *profile, bool by_launch, double total_joules) {
    member *members = xresize(NULL, profile->account_count, sizeof *members);
    for (size_t i = 0; i < profile->account_count; i++) {
        cli_account *account = profile->accounts[i];
        const cli_kernel *kernel = cli_kernel_of(profile, account);
        const char *symbol = cli_profile_label(profile, kernel->label);
        members[i] = (member){kernel->device, symbol, strlen(symbol),
                              by_launch ? account->kernel : 0, account};
    }
    return make_table(profile, members, profile->account_count, describe_kernel, total_joules);
}

static void describe_range(json_t *row, const group *members) {
    char *text = text_format("%.*s", (int)members->first->name_length, members->first->name);
    json_t *path = json_array();
    for (char *rest = *text ? text : NULL; rest;)
        json_array_append_new(path, json_text(strsep(&rest, "\n")));
    char *name = json_join(path, " > ");
    json_set_string(row, "name", *name ? name : "(no range)");
    json_object_set_new(row, "path", path);
    free(name);
    free(text);
}

json_t *cli_range_table(cli_profile *profile, double total_joules) {
    const int deepest = 16;
    member *members = xalloc(sizeof *members);
    size_t count = 0;
    for (size_t i = 0; i < profile->account_count; i++) {
        cli_account *account = profile->accounts[i];
        const char *path = cli_profile_label(profile, account->range);
        const char *end = strchrnul(path, '\n');
        for (int depth = 0; depth < deepest && end; depth++) {
            members = xgrow(members, count, sizeof *members);
            members[count++] = (member){cli_kernel_of(profile, account)->device, path,
                                        (size_t)(end - path), 0, account};
            end = *end ? strchrnul(end + 1, '\n') : NULL;
        }
    }
    return make_table(profile, members, count, describe_range, total_joules);
}
