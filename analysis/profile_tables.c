#include "analysis/profile_tables.h"

#include "analysis/causes.h"
#include "analysis/counters.h"
#include "analysis/demangle.h"
#include "analysis/names.h"
#include "common/arena.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An account's place in a row. */
typedef struct {
    const recorded_kernel *kernel;
    const char *name; /* the start of a tag */
    size_t name_length;
    work_account *account;
} member;

static int compare_configurations(const recorded_kernel *a, const recorded_kernel *b) {
    return memcmp(a->grid, b->grid,
                  offsetof(recorded_kernel, replay_key) - offsetof(recorded_kernel, grid));
}

static int compare_rows(const member *a, const member *b, bool is_by_launch) {
    if (a->kernel->device != b->kernel->device)
        return a->kernel->device < b->kernel->device ? -1 : 1;
    if (a->name_length != b->name_length)
        return a->name_length < b->name_length ? -1 : 1;
    int order = a->name == b->name ? 0 : memcmp(a->name, b->name, a->name_length);
    return order || !is_by_launch ? order : compare_configurations(a->kernel, b->kernel);
}

static int compare_members(const void *a, const void *b) {
    const member *left = a, *right = b;
    int order = compare_rows(left, right, true);
    size_t one = left->account->number, other = right->account->number;
    return order ? order : (one > other) - (one < other);
}

bool kernel_row_demand(const energy_row *row, const char *architecture, erg_gpu_spec *spec,
                       erg_kernel_demand *demand) {
    double threads = 1;
    for (size_t i = 0; i < row->block.count; i++)
        threads *= (double)row->block.items[i];
    *spec = (erg_gpu_spec)ERG_INIT(erg_gpu_spec);
    *demand = (erg_kernel_demand){.size = sizeof *demand,
                                  .threads_per_block = (int)fmin(threads, INT_MAX),
                                  .registers = (int)fmin((double)row->registers, INT_MAX),
                                  .barriers = -1,
                                  .shared_bytes = row->shared_bytes};
    return row->block.count > 0 && erg_gpu_spec_find(architecture, spec) == ERG_OK;
}

static void describe_launch(energy_row *row, const recorded_kernel *kernel,
                            const char *architecture) {
    row->grid = (count_list){arena_copy(kernel->grid, sizeof kernel->grid), 3};
    row->block = (count_list){arena_copy(kernel->block, sizeof kernel->block), 3};
    row->registers = kernel->registers;
    row->shared_bytes = kernel->static_shared_bytes + kernel->dynamic_shared_bytes;
    erg_gpu_spec spec;
    erg_kernel_demand demand;
    erg_occupancy found = ERG_INIT(erg_occupancy);
    /* It did launch, so no blocks at all would mean that the record misleads. */
    if (!kernel_row_demand(row, architecture, &spec, &demand) ||
        erg_occupancy_compute(&spec, &demand, &found) != ERG_OK || found.blocks_per_unit <= 0)
        return;
    const char *names[CHAR_BIT * sizeof(unsigned)];
    size_t count = 0;
    for (unsigned set = found.limiters; set; set &= set - 1)
        names[count++] = erg_limiter_name(set & -set);
    row->occupancy = found.occupancy;
    row->limiters = (text_list){arena_copy(names, count * sizeof *names), count};
}

static void describe_replays(energy_row *row, const kernel_profile *profile, const member *members,
                             size_t count) {
    erg_attribution *attribution = profile->devices[members->kernel->device].attribution;
    double seconds = 0, replayed_seconds = 0, replayed_joules = 0, remembered_seconds = 0;
    for (size_t i = 0; i < count; i++) {
        const work_account *account = members[i].account;
        double watts = NAN;
        erg_attribution_replay_power(attribution, (size_t)account->kernel, &watts);
        seconds += account->seconds;
        if (!isnan(watts)) {
            replayed_seconds += account->seconds;
            remembered_seconds += profile->is_remembered[account->kernel] ? account->seconds : 0;
            replayed_joules += watts * account->seconds;
        } else if (profile->replay_failures[account->kernel]) {
            row->replay_failure = profile->replay_failures[account->kernel];
        }
    }
    row->replayed_share = replayed_seconds / seconds;
    row->remembered_share = remembered_seconds / seconds;
    row->replay_watts = replayed_joules / replayed_seconds;
}

static void describe_counts(energy_row *row, const kernel_profile *profile, const member *members,
                            size_t count) {
    energy_causes causes = {0};
    double seconds = 0, launched_seconds = 0, calls = 0, counts[ERG_COUNTERS] = {0};
    for (size_t i = 0; i < count; i++) {
        const work_account *account = members[i].account;
        const erg_activity *activity = &profile->activities[account->kernel];
        launched_seconds += account->seconds;
        calls += (double)account->calls;
        seconds += activity->seconds > 0 ? account->seconds : 0;
        for (int counter = 0; counter < ERG_COUNTERS; counter++)
            counts[counter] += activity->rates[counter] * account->seconds;
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            causes.joules[cause] += account->causes.joules[cause];
    }
    if (profile->devices[members->kernel->device].has_causes)
        causes_set(row, causes);
    if (launched_seconds < calls * COUNTERS_SAMPLE_SECONDS || seconds <= launched_seconds / 2)
        return;
    row->dram_bytes_per_second = counters_dram_bytes(counts) / seconds;
    row->tensor_use = counters_tensor_use(counts);
}

/* The members of one launch configuration lie together. */
static void describe_kernel(energy_row *row, const kernel_profile *profile, const member *members,
                            size_t count) {
    const recorded_kernel *longest = members->kernel;
    double longest_seconds = 0, seconds = 0, bytes = 0;
    row->variants = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_new = i == 0 || compare_configurations(members[i - 1].kernel, members[i].kernel);
        row->variants += is_new;
        seconds = (is_new ? 0 : seconds) + members[i].account->seconds;
        bytes += members[i].account->bytes;
        longest = seconds > longest_seconds ? members[i].kernel : longest;
        longest_seconds = fmax(longest_seconds, seconds);
    }
    row->full_name = intern_own(name_demangle(row->tags[TAG_KERNEL]));
    row->name = intern_own(name_shorten(row->full_name));
    row->kind = work_kind_names[longest->kind];
    if (members->account->is_untraced)
        return;
    if (longest->kind == WORK_KERNEL)
        describe_launch(row, longest,
                        profile->summary->devices[longest->device].identity.architecture);
    else if (bytes >= 0 && bytes < 0x1p63)
        row->bytes = (int64_t)bytes;
    describe_replays(row, profile, members, count);
}

const char *name_of_path(const char *path, const char *separator) {
    text_buffer name;
    text_buffer_open(&name);
    for (; *path; path++)
        if (*path == '\n')
            fputs(separator, name.stream);
        else
            fputc(*path, name.stream);
    return intern_own(text_buffer_close(&name));
}

static double share_in_phase(const kernel_profile *profile, work_account *const *accounts,
                             size_t count, const char *phase, double joules) {
    work_account **chosen = xresize(NULL, count, sizeof(work_account *));
    size_t chosen_count = 0;
    bool has_phase = false;
    for (size_t i = 0; i < count; i++) {
        has_phase |= *accounts[i]->site.phase != '\0';
        if (strcmp(accounts[i]->site.phase, phase) == 0)
            chosen[chosen_count++] = accounts[i];
    }
    double part = chosen_count ? profile_energy(profile, chosen, chosen_count).joules : 0;
    free(chosen);
    return has_phase ? part / joules : NAN;
}

static void describe_line(energy_row *row, const stack_frame *frame) {
    row->file = frame->file;
    row->line = frame->line;
    row->function = frame->function;
    row->source = frame->source;
    row->name = frame_title(frame);
}

static void describe_operator(energy_row *row, const work_site *site) {
    row->name = site->operator_name;
    row->inputs = site->inputs;
}

/* The errors of accounts are added as if they all erred one way. */
static void extrapolate(energy_row *row, const kernel_profile *profile,
                        work_account *const *accounts, size_t count) {
    double calls = 0, joules = 0, error = 0;
    for (size_t i = 0; i < count; i++) {
        const work_account *account = accounts[i];
        if (account->seconds == 0)
            continue;
        double watts = profile_energy(profile, &accounts[i], 1).joules / account->seconds;
        calls += account->sampled.calls;
        joules += watts * account->sampled.seconds;
        error += watts * window_sample_error(&profile->sample, &account->sampled);
    }
    row->extrapolated_calls = llround(fmin(calls, 0x1p53));
    row->extrapolated_joules = joules;
    row->extrapolated_joules_error =
        hypot(error, joules > 0 ? joules * row->energy.joules_error / row->energy.joules : 0);
}

static energy_row make_row(const kernel_profile *profile, table_id id, const member *members,
                           size_t count) {
    const table_spec *table = &table_specs[id];
    work_account **accounts = xresize(NULL, count, sizeof(work_account *));
    int64_t calls = 0;
    double seconds = 0, step_joules = 0;
    for (size_t i = 0; i < count; i++) {
        accounts[i] = members[i].account;
        calls += accounts[i]->calls;
        seconds += accounts[i]->seconds;
        step_joules += accounts[i]->step_joules;
    }
    energy_row row = row_of(profile_energy(profile, accounts, count));
    if (profile->sample.count > 0 && !members->account->is_untraced)
        extrapolate(&row, profile, accounts, count);
    if (table->shape & IN_PHASES) {
        row.forward_share = share_in_phase(profile, accounts, count, "forward", row.energy.joules);
        row.backward_share =
            share_in_phase(profile, accounts, count, "backward", row.energy.joules);
    }
    free(accounts);
    row_place_on(&row, &profile->summary->devices[members->kernel->device].identity);
    if (profile->activities)
        describe_counts(&row, profile, members, count);
    row.calls = calls;
    row.step_joules = step_joules;
    row.launch_seconds = seconds / (double)calls;
    const char *value = intern_own(text_format("%.*s", (int)members->name_length, members->name));
    row.tags[table->tag] = value;
    if (id == TABLE_KERNELS)
        describe_kernel(&row, profile, members, count);
    else if (members->account->is_untraced)
        row.name = value;
    else if (!*value)
        row.name = table->untagged;
    else if (id == TABLE_LINES)
        describe_line(&row, members->account->site.line);
    else if (id == TABLE_OPERATORS)
        describe_operator(&row, &members->account->site);
    else
        row.name = name_of_path(value, id == TABLE_RANGES ? " > " : ".");
    return row;
}

/* An account with a path belongs to the row of each of its levels. */
static member *list_members(const kernel_profile *profile, const table_spec *table, size_t *count) {
    member *members = xalloc(sizeof *members);
    char separator = table->tag_type == FIELD_PATH ? '\n' : '\0';
    *count = 0;
    for (size_t i = 0; i < profile->account_count; i++) {
        work_account *account = profile->accounts[i];
        const char *name = account->tags[account->is_untraced ? TAG_KERNEL : table->tag];
        const char *end = strchrnul(name, separator);
        for (int depth = 0; depth < DEEPEST_PATH && end; depth++) {
            members = xgrow(members, *count, sizeof *members);
            members[(*count)++] =
                (member){profile_kernel(profile, account), name, (size_t)(end - name), account};
            end = *end ? strchrnul(end + 1, separator) : NULL;
        }
    }
    qsort(members, *count, sizeof *members, compare_members);
    return members;
}

static bool has_tag(const kernel_profile *profile, row_tag tag) {
    for (size_t i = 0; i < profile->account_count; i++)
        if (*profile->accounts[i]->tags[tag])
            return true;
    return false;
}

void profile_add_rows(const kernel_profile *profile, row_grouping grouping,
                      row_table tables[TABLE_COUNT]) {
    FOR_TABLES (id) {
        const table_spec *table = &table_specs[id];
        if (!(table->shape & IN_WORK) ||
            (id != TABLE_KERNELS && id != grouping.table && !has_tag(profile, table->tag)))
            continue;
        bool is_by_launch = id == grouping.table && grouping.is_by_launch;
        size_t count;
        member *members = list_members(profile, table, &count);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && compare_rows(&members[first], &members[end], is_by_launch) == 0)
                end++;
            energy_row row = make_row(profile, id, &members[first], end - first);
            if (is_by_launch)
                row_tag_launch(&row);
            table_add(&tables[id], &row);
        }
        free(members);
    }
}
