#include "compare/compare.h"

#include "common/json.h"
#include "core/input.h"
#include "core/result_file.h"
#include "profile/result.h"
#include "recording/replay.h"
#include "report/result.h"

#include <stdlib.h>

static json_t *load_recording(const char *path) {
    cli_summary summary = cli_summary_create();
    json_t *result = NULL;
    char *failure = cli_replay(path, &summary);
    if (!failure && cli_is_profile(&summary)) {
        cli_profile profile = cli_profile_open(path, &summary, false);
        if (!profile.reader.failure)
            result = cli_profile_result(&profile, &summary, CLI_BY_KERNEL);
        failure = cli_profile_close(&profile);
    } else if (!failure) {
        result = cli_run_result(&summary);
    }
    if (failure) {
        cli_note("cannot read %s: %s", path, failure);
        json_decref(result);
        result = NULL;
    }
    free(failure);
    cli_summary_destroy(&summary);
    return result;
}

static bool check(const json_t *result, const char *path) {
    if (json_get_count(result, "schema") != RESULT_SCHEMA_VERSION ||
        !json_object_get(result, "joules"))
        cli_note("%s is not a result of `gpuerg run`, `profile`, `report` or `bench`", path);
    else if (!(json_get_number(result, "joules") > 0))
        cli_note("%s has no energy to compare; its warnings say why", path);
    else
        return true;
    return false;
}

json_t *cli_load_result(const char *path) {
    json_t *result = file_is_database(path) ? load_recording(path) : cli_read_result_file(path);
    if (!result || check(result, path))
        return result;
    json_decref(result);
    return NULL;
}
