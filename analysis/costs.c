#include "analysis/costs.h"

#include "analysis/estimate.h"
#include "analysis/profile.h"

#include <stdlib.h>
#include <string.h>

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

char *costs_fit_to_recording(const char *record, erg_count_costs *costs) {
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
