#include "store/tuning.h"

#include "common/json.h"
#include "store/json_file.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_CONFIGURATIONS = 1 << 20 };

/* The value whose name the object has under `key`; the first that has no name, if none. */
#define VALUE_NAMED(value, name_of, object, key)                                                   \
    while (name_of(value) && strcmp(name_of(value), json_get_string(object, key)) != 0)            \
    (value)++

erg_tune_objective tuning_objective(const json_t *result) {
    erg_tune_objective objective = ERG_TUNE_OBJECTIVE_ENERGY;
    VALUE_NAMED(objective, erg_tune_objective_name, result, "objective");
    return objective;
}

erg_tune_outcome tuning_outcome(const json_t *configuration) {
    erg_tune_outcome outcome = ERG_TUNE_OUTCOME_NOT_RUN;
    VALUE_NAMED(outcome, erg_tune_outcome_name, configuration, "outcome");
    return outcome;
}

erg_tune_entry tuning_entry(const json_t *configuration) {
    erg_tune_entry entry = {.outcome = tuning_outcome(configuration)};
    if (entry.outcome == ERG_TUNE_OUTCOME_VALID)
        VALUE_NAMED(entry.stage, erg_tune_stage_name, configuration, "stage");
    if (entry.stage <= ERG_TUNE_STAGE_FINAL)
        entry.figures[entry.stage] =
            (erg_tune_figures){json_get_number(configuration, "seconds"),
                               json_get_number(configuration, "seconds_error"),
                               json_get_number(configuration, "joules"),
                               json_get_number(configuration, "joules_error")};
    return entry;
}

bool tuning_is_merged(const json_t *result) {
    return json_is_array(json_object_get(result, "shards")) &&
           json_is_null(json_object_get(result, "shard"));
}

static bool is_whole(const json_t *part) {
    int64_t total = json_get_count(part, "configuration_count"),
            shard = json_get_count(part, "shard");
    json_t *list = json_object_get(part, "configurations"), *configuration;
    size_t i;
    json_array_foreach(list, i, configuration) {
        int64_t index = json_get_count(configuration, "index");
        if (index < 0 || index >= total || !erg_tune_outcome_name(tuning_outcome(configuration)))
            return false;
    }
    return json_is_array(list) && json_is_array(json_object_get(part, "warnings")) && total > 0 &&
           total <= MOST_CONFIGURATIONS &&
           (tuning_is_merged(part) || (shard >= 0 && shard < json_get_count(part, "shard_count")));
}

char *tuning_read_shard(const char *path, json_t *shards) {
    json_t *part;
    char *failure = json_file_read(path, &part, &(size_t){0});
    if (failure)
        return failure;
    json_array_append_new(shards, part);
    if (json_get_count(part, "tune_version") < 0)
        return text_format("%s is neither a recording nor a result of run, profile, bench or tune",
                           path);
    if (json_get_count(part, "tune_version") != TUNING_VERSION)
        return text_format("%s comes from another version of gpuerg", path);
    if (!is_whole(part))
        return text_format("%s is damaged", path);
    static const char *const keys[] = {"search_id",   "objective",           "max_slowdown",
                                       "shard_count", "configuration_count", "reference_index"};
    const json_t *first = json_array_get(shards, 0);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!json_equal(json_object_get(part, keys[i]), json_object_get(first, keys[i])))
            return text_format("%s is from a different search than the first file: its %s differs",
                               path, keys[i]);
    int64_t shard = json_get_count(part, "shard");
    for (size_t i = 0; i + 1 < json_array_size(shards); i++)
        if (json_get_count(json_array_get(shards, i), "shard") == shard)
            return text_format("%s repeats shard %" PRId64, path, shard);
    return NULL;
}
