#include "calibrate/costs.h"

#include "analysis/estimate.h"
#include "analysis/profile.h"
#include "common/text.h"
#include "core/message.h"
#include "run/scratch.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

bool cli_costs_are_learnable(const erg_device_identity *identity) {
    const long oldest = 80;
    const char *architecture = identity->architecture;
    return strncmp(architecture, "sm_", 3) == 0 && strtol(architecture + 3, NULL, 10) >= oldest &&
           *identity->sensor && !identity->shares_sensor &&
           !erg_costs_built_in(identity->name, architecture, &(erg_count_costs){0});
}

static char *record_loads(const char *device, const char *record) {
    char *self = realpath("/proc/self/exe", NULL);
    /* clang-format off */
    const char *const words[] = {
        self, "profile", "--counters", "on", "--no-names", "--device", device, "--record", record,
        "--json", "-o", "/dev/null", "--",
        self, "calibrate", ("--" CLI_LOADS_OPTION), "--device", device, NULL};
    /* clang-format on */
    pid_t child = 0;
    int status = 0;
    int error = self ? posix_spawn(&child, self, NULL, NULL, (char *const *)words, environ) : errno;
    while (!error && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    free(self);
    if (error)
        return text_format("cannot start the loads: %s", strerror(error));
    return status ? text_format("the loads did not run to their end") : NULL;
}

static char *fit(const kernel_profile *profile, erg_count_costs *costs) {
    const double least_seconds = 0.3; /* which leaves out the copies that prepare the loads */
    const warning_list *warnings = &profile->summary->metadata.warnings;
    if (!profile->activities)
        return text_format("%s", warnings->count > 0 ? warnings->items[warnings->count - 1].message
                                                     : "no counters were sampled");
    erg_counted_load *loads = xalloc(profile->account_count * sizeof *loads);
    size_t count = 0;
    for (size_t i = 0; i < profile->account_count; i++) {
        const erg_activity *activity = &profile->activities[profile->accounts[i]->kernel];
        erg_energy energy = profile_energy(profile, &profile->accounts[i], 1);
        if (energy.seconds > least_seconds && activity->seconds > 0) {
            memcpy(loads[count].rates, activity->rates, sizeof activity->rates);
            loads[count++].watts = energy.dynamic_joules / energy.seconds;
        }
    }
    erg_status status = erg_costs_fit(loads, count, costs);
    free(loads);
    return status == ERG_OK ? NULL : text_format("%s", erg_last_error());
}

static char *fit_to_recording(const char *record, erg_count_costs *costs) {
    run_summary summary = summary_create();
    char *failure = estimate_run(record, &summary);
    if (!failure) {
        kernel_profile profile = profile_open(record, &summary);
        char *misfit = recording_has_failed(profile.reader) ? NULL : fit(&profile, costs);
        failure = profile_close(&profile);
        free(failure ? misfit : NULL);
        failure = failure ? failure : misfit;
    }
    summary_destroy(&summary);
    return failure;
}

char *cli_costs_learn(const erg_device_identity *identity, erg_count_costs *costs) {
    const char *record;
    if (cli_scratch_create(&record) != CLI_EXIT_OK)
        return text_format("there is no place for a temporary recording");
    char *failure = record_loads(identity->unique_id, record);
    if (!failure)
        failure = fit_to_recording(record, costs);
    cli_scratch_remove();
    if (!failure && erg_costs_store(identity->name, costs) != ERG_OK)
        failure = text_format("%s", erg_last_error());
    return failure;
}
