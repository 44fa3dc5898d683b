#include "analysis/load.h"

#include "analysis/estimate.h"
#include "analysis/profile_result.h"
#include "analysis/run.h"
#include "analysis/stages.h"
#include "common/file.h"
#include "store/saved_result.h"

char *result_load(const char *path, energy_result *result) {
    if (!file_is_database(path))
        return saved_result_read(path, result);
    *result = (energy_result){0};
    run_summary summary = summary_create();
    char *failure = estimate_run(path, &summary);
    if (!failure && *summary.metadata.profile) {
        kernel_profile profile = profile_open(path, &summary);
        if (!recording_has_failed(profile.reader))
            *result = profile_result(&profile, DEFAULT_GROUPING);
        failure = profile_close(&profile);
    } else if (!failure) {
        *result = run_result(&summary);
        failure = stages_add_from_regions(result, path, &summary);
    }
    summary_destroy(&summary);
    return recording_blame(path, failure);
}
