#include "profile/profile.h"

#include "common/json.h"
#include "common/text.h"
#include "recording/format.h"
#include "recording/rows.h"
#include "render/energy.h"

#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Ranges may be numbered, one for each step of a program. */
enum { MOST_RANGE_ACCOUNTS = 200000 };

typedef struct {
    cli_profile *profile;
    void *tree;
    cli_account **latest; /* of each kernel */
} account_index;

bool cli_is_profile(const cli_summary *summary) {
    return *json_get_string(summary->metadata, CLI_PROFILE_KEY);
}

bool cli_is_replayed(const cli_summary *summary) {
    return strcmp(json_get_string(summary->metadata, CLI_PROFILE_KEY), "replay") == 0;
}

static void start_devices(cli_profile *profile) {
    const cli_summary *summary = profile->summary;
    double start = json_get_number(summary->metadata, "start_seconds");
    double stop = json_get_number(summary->metadata, "stop_seconds");
    profile->devices = xalloc(summary->device_count * sizeof *profile->devices);
    for (size_t i = 0; i < summary->device_count; i++)
        if (summary->devices[i].identity.kind == ERG_DEVICE_GPU)
            cli_reader_check(&profile->reader,
                             erg_attribution_create(&summary->devices[i].model, start, stop,
                                                    &profile->devices[i].attribution));
}

static void add_readings(cli_profile *profile) {
    cli_reader *reader = &profile->reader;
    sqlite3_stmt *rows = cli_query_readings(reader);
    erg_reading reading;
    size_t device;
    while (cli_next_reading(reader, rows, profile->summary->device_count, &device, &reading))
        if (profile->devices[device].attribution)
            cli_reader_check(reader, erg_attribution_add_readings(
                                         profile->devices[device].attribution, &reading, 1));
    sqlite3_finalize(rows);
}

/* A loop whose figures make no sense still took its time. */
static void add_replay(cli_profile *profile, erg_attribution *attribution, sqlite3_stmt *row) {
    erg_replay replay = {.size = sizeof replay,
                         .start = cli_column_number(row, 3),
                         .end = cli_column_number(row, 4)};
    double kernel = cli_column_number(row, 1);
    const char *failure = cli_column_text(row, 2);
    if (!cli_reader_check_times(&profile->reader, replay.start, replay.end))
        return;
    if (kernel >= 0 && kernel < (double)profile->kernel_count) {
        erg_replay loop = replay;
        loop.key = (size_t)kernel;
        loop.loop_start = cli_column_number(row, 5);
        loop.loop_end = cli_column_number(row, 6);
        loop.launches = sqlite3_column_int64(row, 7);
        loop.launch_seconds = cli_column_number(row, 8);
        if (!*failure && erg_attribution_add_replay(attribution, &loop) == ERG_OK)
            return;
        free(profile->replay_failures[loop.key]);
        profile->replay_failures[loop.key] =
            text_format("%s", *failure ? failure : erg_last_error());
    }
    if (replay.end > replay.start)
        cli_reader_check(&profile->reader, erg_attribution_add_replay(attribution, &replay));
}

static void add_replays(cli_profile *profile) {
    cli_reader *reader = &profile->reader;
    sqlite3_stmt *rows = cli_reader_query(
        reader, "SELECT device, kernel, failure, start_seconds, end_seconds, steady_start_seconds, "
                "steady_end_seconds, launches, looped_seconds FROM replays LEFT JOIN "
                "(SELECT replay_key, min(id) AS kernel FROM kernels WHERE replay_key != 0 "
                "GROUP BY replay_key) USING (replay_key) ORDER BY replays.rowid");
    size_t device;
    while (cli_reader_next(reader, rows) &&
           cli_column_index(reader, rows, 0, profile->summary->device_count, "device", &device))
        if (profile->devices[device].attribution)
            add_replay(profile, profile->devices[device].attribution, rows);
    sqlite3_finalize(rows);
}

static int compare_accounts(const void *a, const void *b) {
    const cli_account *left = a, *right = b;
    if (left->kernel != right->kernel)
        return left->kernel < right->kernel ? -1 : 1;
    return (left->range > right->range) - (left->range < right->range);
}

static cli_account *add_account(account_index *index, erg_attribution *attribution,
                                cli_account wanted) {
    cli_profile *profile = index->profile;
    cli_account *account = xalloc(sizeof *account);
    *account = wanted;
    profile->accounts = xgrow(profile->accounts, profile->account_count, sizeof(cli_account *));
    profile->accounts[profile->account_count++] = account;
    cli_reader_check(&profile->reader, erg_attribution_add_account(
                                           attribution, (size_t)wanted.kernel, &account->number));
    if (!tsearch(account, &index->tree, compare_accounts))
        out_of_memory();
    return account;
}

static cli_account *account_of(account_index *index, erg_attribution *attribution,
                               cli_account wanted) {
    cli_account **latest = &index->latest[wanted.kernel];
    if (*latest && (*latest)->range == wanted.range)
        return *latest;
    cli_account **found = tfind(&wanted, &index->tree, compare_accounts);
    if (!found && wanted.range != 0 && index->profile->account_count >= MOST_RANGE_ACCOUNTS) {
        wanted.range = CLI_OTHER_RANGES;
        index->profile->has_other_ranges = true;
        found = tfind(&wanted, &index->tree, compare_accounts);
    }
    *latest = found ? *found : add_account(index, attribution, wanted);
    return *latest;
}

static void keep_account(void *account) {
    (void)account;
}

static void add_launches(cli_profile *profile, bool keeps_ranges) {
    cli_reader *reader = &profile->reader;
    account_index index = {profile, NULL, xalloc(profile->kernel_count * sizeof(cli_account *))};
    sqlite3_stmt *rows = cli_query_launches(reader, false);
    cli_launch launch;
    while (cli_next_launch(reader, rows, profile->kernel_count, &launch)) {
        erg_attribution *attribution =
            profile->devices[profile->kernels[launch.kernel].device].attribution;
        if (!attribution)
            continue;
        cli_account *account = account_of(
            &index, attribution,
            (cli_account){.kernel = launch.kernel, .range = keeps_ranges ? launch.range : 0});
        profile->last_end = fmax(profile->last_end, launch.end);
        account->calls++;
        account->bytes += (double)launch.bytes;
        account->seconds += launch.end - launch.start;
        cli_reader_check(reader, erg_attribution_add_work(attribution, account->number,
                                                          launch.start, launch.end));
    }
    sqlite3_finalize(rows);
    tdestroy(index.tree, keep_account);
    free(index.latest);
}

static void solve(cli_profile *profile) {
    for (size_t i = 0; i < profile->summary->device_count && !profile->reader.failure; i++) {
        cli_profiled_device *device = &profile->devices[i];
        device->work = device->idle = device->replay = unknown_energy(NAN);
        device->result = (erg_attribution_result){.size = sizeof device->result,
                                                  .work = &device->work,
                                                  .idle = &device->idle,
                                                  .replay = &device->replay};
        if (device->attribution)
            cli_reader_check(&profile->reader,
                             erg_attribution_solve(device->attribution,
                                                   &profile->summary->devices[i].energy,
                                                   &device->result));
    }
}

cli_profile cli_profile_open(const char *path, const cli_summary *summary, bool keeps_ranges) {
    cli_profile profile = {.reader = cli_reader_open(path),
                           .summary = summary,
                           .last_end = NAN,
                           .labels = json_object()};
    start_devices(&profile);
    profile.kernels =
        cli_read_kernels(&profile.reader, summary->device_count, &profile.kernel_count);
    profile.replay_failures = xalloc(profile.kernel_count * sizeof(char *));
    add_readings(&profile);
    add_replays(&profile);
    add_launches(&profile, keeps_ranges);
    solve(&profile);
    return profile;
}

char *cli_profile_close(cli_profile *profile) {
    for (size_t i = 0; i < profile->summary->device_count; i++)
        erg_attribution_destroy(profile->devices[i].attribution);
    for (size_t i = 0; i < profile->kernel_count; i++)
        free(profile->replay_failures[i]);
    for (size_t i = 0; i < profile->account_count; i++)
        free(profile->accounts[i]);
    free(profile->devices);
    free(profile->kernels);
    free(profile->replay_failures);
    free(profile->accounts);
    json_decref(profile->labels);
    sqlite3_finalize(profile->label_query);
    return cli_reader_close(&profile->reader);
}

const char *cli_profile_label(cli_profile *profile, int64_t label) {
    if (label <= 0)
        return label == CLI_OTHER_RANGES ? "(other ranges)" : "";
    char key[24];
    snprintf(key, sizeof key, "%" PRId64, label);
    if (!json_object_get(profile->labels, key)) {
        char *name = cli_read_label(&profile->reader, &profile->label_query, label);
        json_object_set_new(profile->labels, key, json_text(name));
        free(name);
    }
    return json_get_string(profile->labels, key);
}

erg_energy cli_profile_energy(cli_profile *profile, cli_account *const *accounts, size_t count) {
    erg_energy energy = unknown_energy(NAN);
    size_t *numbers = xresize(NULL, count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = accounts[i]->number;
    erg_attribution *attribution =
        profile->devices[cli_kernel_of(profile, accounts[0])->device].attribution;
    cli_reader_check(&profile->reader,
                     erg_attribution_energy(attribution, numbers, count, &energy));
    free(numbers);
    return energy;
}
