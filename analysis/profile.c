#include "analysis/profile.h"

#include "analysis/advice/traits.h"
#include "analysis/counters.h"
#include "analysis/names.h"
#include "analysis/rows.h"
#include "common/arena.h"

#include <gpuerg/channel.h>

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Ranges may be numbered, one for each step of a program. Those past the limit count as one. */
enum { MOST_RANGE_ACCOUNTS = 200000, OTHER_RANGES = -1 };

typedef struct {
    kernel_profile *profile;
    void *tree;
    work_account **latest; /* of each kernel */
    site_cache sites;
} account_index;

static void start_devices(kernel_profile *profile) {
    const run_summary *summary = profile->summary;
    profile->devices = xalloc(summary->device_count * sizeof *profile->devices);
    for (size_t i = 0; i < summary->device_count; i++)
        if (summary->devices[i].identity.kind == ERG_DEVICE_GPU)
            recording_check(profile->reader,
                            erg_attribution_create(
                                &summary->devices[i].model, summary->metadata.start_seconds,
                                summary->metadata.stop_seconds, &profile->devices[i].attribution));
}

static void add_readings(kernel_profile *profile) {
    recording_cursor readings = recording_readings(profile->reader, profile->summary->device_count);
    erg_reading reading;
    for (size_t device; next_reading(&readings, &device, &reading);) {
        profiled_device *own = &profile->devices[device];
        sampling_leave_out(&own->filter, &profile->summary->devices[device], &reading);
        summary_adopt(profile->summary, &reading);
        if (own->attribution)
            recording_check(profile->reader,
                            erg_attribution_add_readings(own->attribution, &reading, 1));
    }
}

/* A loop whose figures make no sense still took its time. */
static void add_replay(kernel_profile *profile, erg_attribution *attribution,
                       const recorded_replay *row) {
    erg_replay replay = {.size = sizeof replay, .start = row->start, .end = row->end};
    if (row->kernel >= 0 && (size_t)row->kernel < profile->recorded_count) {
        erg_replay loop = replay;
        loop.key = (size_t)row->kernel;
        loop.loop_start = row->steady_start;
        loop.loop_end = row->steady_end;
        loop.launches = row->launches;
        loop.launch_seconds = row->looped_seconds;
        if (!*row->failure && erg_attribution_add_replay(attribution, &loop) == ERG_OK)
            return;
        profile->replay_failures[loop.key] =
            *row->failure ? row->failure : intern(erg_last_error());
    }
    if (replay.end > replay.start)
        recording_check(profile->reader, erg_attribution_add_replay(attribution, &replay));
}

static void add_replays(kernel_profile *profile) {
    recording_cursor replays = recording_replays(profile->reader, profile->summary->device_count);
    for (recorded_replay replay; next_replay(&replays, &replay);) {
        profiled_device *device = &profile->devices[replay.device];
        if (!device->attribution)
            continue;
        add_replay(profile, device->attribution, &replay);
        sequence_skip(&device->sequence, replay.start, replay.end);
    }
}

static void add_remembered(kernel_profile *profile) {
    profile->is_remembered = xalloc(profile->kernel_count * sizeof(bool));
    recording_cursor loops = recording_remembered(profile->reader, profile->recorded_count);
    for (remembered_loop loop; next_remembered(&loops, &loop);) {
        erg_attribution *attribution =
            profile->devices[profile->kernels[loop.kernel].device].attribution;
        profile->is_remembered[loop.kernel] =
            attribution && erg_attribution_remember(attribution, loop.kernel, loop.dynamic_watts,
                                                    loop.looped_seconds) == ERG_OK;
    }
}

static void add_counters(kernel_profile *profile) {
    for (size_t i = 0; profile->activities && i < profile->kernel_count; i++) {
        profiled_device *device = &profile->devices[profile->kernels[i].device];
        if (!device->attribution || profile->activities[i].deviation == 0)
            continue;
        device->has_causes = true;
        recording_check(profile->reader,
                        erg_attribution_expect(device->attribution, i, &profile->activities[i]));
    }
}

/* 0 if unknown. A copy over the host's link keeps about as little of the GPU at work as one block.
 */
static double blocks_of(kernel_profile *profile, const recorded_kernel *kernel) {
    if (kernel->kind == WORK_KERNEL)
        return (double)kernel->grid[0] * (double)kernel->grid[1] * (double)kernel->grid[2];
    const char *name = recording_label(profile->reader, kernel->label);
    return (traits_of(name) & (TRAIT_TO_DEVICE | TRAIT_TO_HOST)) != 0;
}

static void add_sizes(kernel_profile *profile) {
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const recorded_kernel *kernel = &profile->kernels[i];
        erg_attribution *attribution = profile->devices[kernel->device].attribution;
        const char *architecture = profile->summary->devices[kernel->device].identity.architecture;
        erg_launch_size size = {blocks_of(profile, kernel),
                                tile_side_of(recording_label(profile->reader, kernel->label))};
        if (attribution && size.blocks > 0)
            recording_check(profile->reader,
                            erg_attribution_set_size(attribution, i, size, architecture));
    }
}

static int compare_accounts(const void *a, const void *b) {
    const work_account *left = a, *right = b;
    if (left->kernel != right->kernel)
        return left->kernel < right->kernel ? -1 : 1;
    if (left->site_id != right->site_id)
        return left->site_id < right->site_id ? -1 : 1;
    return (left->range > right->range) - (left->range < right->range);
}

static void tag_account(account_index *index, work_account *account) {
    kernel_profile *profile = index->profile;
    for (int tag = 0; tag < TAG_COUNT; tag++)
        account->tags[tag] = "";
    account->tags[TAG_KERNEL] =
        recording_label(profile->reader, profile_kernel(profile, account)->label);
    account->roles.symbol = account->tags[TAG_KERNEL];
    account->roles.traits = traits_of(account->roles.symbol);
    if (account->range > 0)
        account->tags[TAG_RANGE] = recording_label(profile->reader, account->range);
    else if (account->range == OTHER_RANGES)
        account->tags[TAG_RANGE] = "(other ranges)";
    const work_account *sibling = index->latest[account->kernel];
    account->kernel_name =
        sibling ? sibling->kernel_name : intern_own(name_of_symbol(account->tags[TAG_KERNEL]));
    account->site = site_describe(&index->sites,
                                  account->site_id ? &profile->sites[account->site_id - 1] : NULL,
                                  account->kernel_name);
    site_set_tags(&account->site, account->tags);
    account->roles.is_in_layer = strchr(account->tags[TAG_MODULE], '*');
    account->roles.traits |= traits_of_operator(account->tags[TAG_OPERATOR]);
    account->is_untraced = strcmp(account->tags[TAG_KERNEL], ERG_UNTRACED_NAME) == 0;
    profile->is_partly_traced |= account->is_untraced;
}

static work_account *add_account(account_index *index, erg_attribution *attribution,
                                 const work_account *wanted) {
    kernel_profile *profile = index->profile;
    work_account *account = xalloc(sizeof *account);
    *account = *wanted;
    tag_account(index, account);
    profile->accounts = xgrow(profile->accounts, profile->account_count, sizeof(work_account *));
    profile->accounts[profile->account_count++] = account;
    recording_check(profile->reader, erg_attribution_add_account(
                                         attribution, (size_t)wanted->kernel, &account->number));
    if (account->is_untraced)
        recording_check(profile->reader, erg_attribution_mark_mixed(attribution, account->number));
    if (!tsearch(account, &index->tree, compare_accounts))
        out_of_memory();
    return account;
}

static work_account *account_of(account_index *index, erg_attribution *attribution,
                                const recorded_launch *launch) {
    work_account **latest = &index->latest[launch->kernel];
    int64_t site = (uint64_t)launch->site <= index->profile->site_count ? launch->site : 0;
    if (*latest && (*latest)->range == launch->range && (*latest)->site_id == site)
        return *latest;
    work_account wanted = {.kernel = launch->kernel, .range = launch->range, .site_id = site};
    work_account **found = tfind(&wanted, &index->tree, compare_accounts);
    if (!found && wanted.range != 0 && index->profile->account_count >= MOST_RANGE_ACCOUNTS) {
        wanted.range = OTHER_RANGES;
        index->profile->has_other_ranges = true;
        found = tfind(&wanted, &index->tree, compare_accounts);
    }
    *latest = found ? *found : add_account(index, attribution, &wanted);
    return *latest;
}

static void add_launches(kernel_profile *profile) {
    account_index index = {.profile = profile,
                           .latest = xalloc(profile->kernel_count * sizeof(work_account *))};
    recording_cursor launches = recording_launches(profile->reader, profile->recorded_count, false);
    for (recorded_launch launch; profile_next_launch(profile, &launches, &launch);) {
        profiled_device *device = &profile->devices[profile->kernels[launch.kernel].device];
        erg_attribution *attribution = device->attribution;
        if (!attribution)
            continue;
        work_account *account = account_of(&index, attribution, &launch);
        profile->last_end = fmax(profile->last_end, launch.end);
        account->calls++;
        account->bytes += (double)launch.bytes;
        account->seconds += launch.end - launch.start;
        const device_summary *board = &profile->summary->devices[device - profile->devices];
        double sampling_error = sampling_between(board, launch.start, launch.end).error;
        account->sampling_error += sampling_error;
        device->work_sampling_error += sampling_error;
        if (periods_contain(&profile->steps.cycles.steady, launch.start)) {
            account->steady_calls++;
            account->steady_seconds += launch.end - launch.start;
        }
        if (account->is_untraced) {
            sequence_break(&device->sequence, launch.start, launch.end);
        } else {
            sequence_add(&device->sequence, &account->roles, launch.start, launch.end,
                         launch.in_graph);
            device->launch_seconds += launch.end - launch.start;
            if (profile->is_remembered[launch.kernel])
                device->remembered_seconds += launch.end - launch.start;
            window_sample_add(&profile->sample, &account->sampled, launch.start, launch.end);
        }
        recording_check(profile->reader, erg_attribution_add_work(attribution, account->number,
                                                                  launch.start, launch.end));
    }
    tdestroy(index.tree, keep_item);
    free(index.latest);
    site_cache_free(&index.sites);
}

static void solve(kernel_profile *profile) {
    for (size_t i = 0; i < profile->summary->device_count; i++) {
        profiled_device *device = &profile->devices[i];
        sequence_finish(&device->sequence);
        device->work = device->idle = device->replay = unknown_energy(NAN);
        device->result = (erg_attribution_result){.size = sizeof device->result,
                                                  .work = &device->work,
                                                  .idle = &device->idle,
                                                  .replay = &device->replay};
        if (device->attribution && !recording_has_failed(profile->reader))
            recording_check(profile->reader,
                            erg_attribution_solve(device->attribution,
                                                  &profile->summary->devices[i].energy,
                                                  &device->result));
        device->sampling = sampling_total(&profile->summary->devices[i]);
        sampling_widen(&device->work, fmin(device->work_sampling_error, device->sampling.error));
    }
}

static void divide_into_steps(kernel_profile *profile) {
    for (size_t i = 0; i < profile->account_count && !recording_has_failed(profile->reader); i++) {
        work_account *account = profile->accounts[i];
        if (!(account->steady_seconds > 0))
            continue;
        erg_energy energy = profile_energy(profile, &account, 1);
        energy_divide(&energy, account->seconds / account->steady_seconds *
                                   (double)profile->steps.cycles.count);
        account->step_joules = energy.joules;
        profile->step_joules += energy.joules;
        profile->step_seconds += energy.seconds;
    }
}

static void find_untraced(kernel_profile *profile) {
    for (size_t i = 0; i < profile->account_count && !recording_has_failed(profile->reader); i++) {
        work_account *account = profile->accounts[i];
        if (account->is_untraced)
            profile->devices[profile_kernel(profile, account)->device].untraced =
                profile_energy(profile, &account, 1);
    }
}

static void start_sequences(kernel_profile *profile) {
    const period_list *steady = &profile->steps.cycles.steady;
    for (size_t i = 0; i < profile->summary->device_count; i++) {
        launch_sequence *sequence = &profile->devices[i].sequence;
        sequence->edges = (window_edges){metadata_schedule(&profile->summary->metadata),
                                         .window_count = profile->sample.count};
        if (steady->count > 0) {
            sequence->steps_start = profile->steps.cycles.settled;
            sequence->steps_end = steady->items[steady->count - 1].end;
        }
    }
}

static void find_causes(kernel_profile *profile, work_account *account) {
    profiled_device *device = &profile->devices[profile_kernel(profile, account)->device];
    if (!device->has_causes)
        return;
    const erg_activity *activity = &profile->activities[account->kernel];
    const double *watts = activity->watts;
    double dynamic = fmax(profile_energy(profile, &account, 1).dynamic_joules, 0);
    double all = activity->seconds > 0 ? erg_activity_watts(activity) : 0;
    for (int cause = 0; cause < ERG_CAUSES && all > 0; cause++)
        account->causes.joules[CAUSE_TENSOR + cause] = dynamic * watts[cause] / all;
    account->causes.joules[CAUSE_UNKNOWN] = all > 0 ? 0 : dynamic;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        device->causes.joules[cause] += account->causes.joules[cause];
}

kernel_profile profile_open(const char *path, const run_summary *summary) {
    kernel_profile profile = {.reader = recording_open(path), .summary = summary, .last_end = NAN};
    start_devices(&profile);
    profile.kernels =
        recording_read_kernels(profile.reader, summary->device_count, &profile.kernel_count);
    profile.sites = recording_read_sites(profile.reader, &profile.site_count);
    profile.recorded_count = profile.kernel_count;
    profile.steps = steps_find(profile.reader, summary, profile.kernels, profile.kernel_count);
    profile.forms = xalloc(profile.recorded_count * sizeof *profile.forms);
    profile.activities = counters_read(profile.reader, summary, &profile.kernels,
                                       &profile.kernel_count, profile.forms);
    profile.replay_failures = xalloc(profile.kernel_count * sizeof(char *));
    profile.sample = window_sample_create(&summary->metadata);
    start_sequences(&profile);
    add_readings(&profile);
    add_remembered(&profile);
    add_replays(&profile);
    add_counters(&profile);
    add_sizes(&profile);
    add_launches(&profile);
    solve(&profile);
    divide_into_steps(&profile);
    find_untraced(&profile);
    for (size_t i = 0; i < profile.account_count && !recording_has_failed(profile.reader); i++)
        find_causes(&profile, profile.accounts[i]);
    return profile;
}

char *profile_close(kernel_profile *profile) {
    for (size_t i = 0; i < profile->summary->device_count; i++)
        erg_attribution_destroy(profile->devices[i].attribution);
    for (size_t i = 0; i < profile->account_count; i++)
        free(profile->accounts[i]);
    for (size_t i = 0; i < profile->recorded_count; i++)
        free(profile->forms[i].items);
    free(profile->forms);
    free(profile->devices);
    free(profile->kernels);
    free(profile->sites);
    free(profile->activities);
    free(profile->replay_failures);
    free(profile->is_remembered);
    free(profile->accounts);
    free(profile->sample.windows);
    free(profile->steps.cycles.steady.items);
    return recording_close(profile->reader);
}

bool profile_next_launch(const kernel_profile *profile, recording_cursor *launches,
                         recorded_launch *launch) {
    if (!next_launch(launches, launch))
        return false;
    form_list forms = profile->forms[launch->kernel];
    const launch_form *form =
        forms.count > 1 ? forms_find(forms, launch->end - launch->start) : NULL;
    if (form && form->part > 0)
        launch->kernel = (int64_t)(forms.second_kernel + form->part - 1);
    return true;
}

erg_energy profile_energy(const kernel_profile *profile, work_account *const *accounts,
                          size_t count) {
    erg_energy energy = unknown_energy(NAN);
    size_t *numbers = xresize(NULL, count, sizeof *numbers);
    double sampling_error = 0;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = accounts[i]->number;
        sampling_error += accounts[i]->sampling_error;
    }
    erg_attribution *attribution =
        profile->devices[profile_kernel(profile, accounts[0])->device].attribution;
    recording_check(profile->reader, erg_attribution_energy(attribution, numbers, count, &energy));
    sampling_widen(&energy, sampling_error);
    free(numbers);
    return energy;
}
