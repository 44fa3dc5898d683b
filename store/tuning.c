#include "store/tuning.h"

#include "common/arena.h"
#include "common/json.h"
#include "store/json_file.h"
#include "store/saved_result.h"

#include <string.h>

enum { MOST_CONFIGURATIONS = 1 << 20, OF_SEARCH = OF_KERNEL | OF_PROGRAM };

static const field_spec figures_fields[] = {FIELD(erg_tune_figures, seconds, NUMBER, IN_ANY),
                                            FIELD(erg_tune_figures, seconds_error, NUMBER, IN_ANY),
                                            FIELD(erg_tune_figures, joules, NUMBER, IN_ANY),
                                            FIELD(erg_tune_figures, joules_error, NUMBER, IN_ANY),
                                            {0}};
const record_type figures_type = {sizeof(erg_tune_figures), figures_fields, NULL};

static const field_spec saving_fields[] = {FIELD(measured_saving, energy, NUMBER, IN_ANY),
                                           FIELD(measured_saving, energy_error, NUMBER, IN_ANY),
                                           FIELD(measured_saving, time, NUMBER, IN_ANY),
                                           FIELD(measured_saving, time_error, NUMBER, IN_ANY),
                                           {0}};
const record_type saving_type = {sizeof(measured_saving), saving_fields, NULL};

static const field_spec configuration_fields[] = {
    FIELD(tuning_configuration, grid, SIZES, IN_ANY),
    FIELD(tuning_configuration, block, SIZES, IN_ANY),
    FIELD(tuning_configuration, message, TEXT, IN_ANY),
    FIELD(tuning_configuration, method, METHOD, IN_ANY),
    FIELD(tuning_configuration, runs, COUNT, OF_PROGRAM),
    FIELD(tuning_configuration, work_count, NUMBER, OF_PROGRAM),
    FIELD(tuning_configuration, shard, COUNT, OF_SHARDS),
    {0}};
const record_type tuning_configuration_type = {sizeof(tuning_configuration), configuration_fields,
                                               NULL};

#define STAGE(key, stage)                                                                          \
    { key, FIELD_NUMBER, (stage) * sizeof(double), .shown_in = IN_ANY }

static const field_spec stage_fields[] = {
    STAGE("timed", ERG_TUNE_STAGE_TIMED), STAGE("glance", ERG_TUNE_STAGE_GLANCE),
    STAGE("short", ERG_TUNE_STAGE_SHORT), STAGE("long", ERG_TUNE_STAGE_LONG),
    STAGE("final", ERG_TUNE_STAGE_FINAL), {0}};
static const record_type stages_type = {ERG_TUNE_STAGE_COUNT * sizeof(double), stage_fields, NULL};

#define FACT(...) FIELD(tuning_result, __VA_ARGS__)

static const field_spec tuning_fields[] = {
    FACT(tune_version, COUNT, OF_SEARCH),
    FACT(search_id, TEXT, OF_SEARCH, TAKE_SAME),
    FACT(file, TEXT, OF_SEARCH),
    FACT(kernel, TEXT, OF_KERNEL),
    FACT(framework, TEXT, OF_KERNEL),
    FACT(unit, TEXT, OF_PROGRAM),
    FACT(measured, TEXT, OF_PROGRAM),
    FACT(work, TEXT, OF_PROGRAM),
    FACT(objective, TEXT, OF_SEARCH, TAKE_SAME),
    FACT(max_slowdown, NUMBER, OF_SEARCH, TAKE_SAME),
    FACT(shard, COUNT, IN_ANY),
    FACT(shard_count, COUNT, OF_SEARCH, TAKE_SAME),
    FACT(complete, FLAG, IN_ANY),
    FACT(configuration_count, COUNT, OF_SEARCH, TAKE_SAME),
    FACT(resumed_count, COUNT, OF_KERNEL | OF_SHARDS | AS_SHARD),
    FACT(untried_count, COUNT, IN_ANY),
    FACT(reference_index, COUNT, OF_SEARCH, TAKE_SAME),
    FACT(least_watts, NUMBER, OF_KERNEL | OF_SHARDS | AS_SHARD),
    FACT(stage_seconds, RECORD, OF_KERNEL | OF_SHARDS | AS_SHARD, .nested = &stages_type),
    FACT(device, RECORD, IN_ANY, .nested = &row_type, .nested_shape = IN_IDENTITY),
    FACT(sensor_calibration_error, NUMBER, OF_SEARCH),
    FACT(saving, RECORD, OF_SEARCH, .nested = &saving_type),
    FACT(wall_seconds, NUMBER, IN_ANY),
    FACT(shards, RECORDS, OF_SHARDS, .nested = &tuning_type, .nested_shape = AS_SHARD),
    FACT(warnings, WARNINGS, OF_SEARCH),
    {0}};
const record_type tuning_type = {sizeof(tuning_result), tuning_fields, NULL};

/* Raises `value` to the one of that name, or else to the first that has none. */
#define VALUE_NAMED(value, name_of, name)                                                          \
    while (name_of(value) && strcmp(name_of(value), name) != 0)                                    \
    (value)++

erg_tune_objective tuning_objective(const tuning_result *result) {
    erg_tune_objective objective = ERG_TUNE_OBJECTIVE_ENERGY;
    VALUE_NAMED(objective, erg_tune_objective_name, result->objective);
    return objective;
}

static erg_tune_outcome outcome_of(const json_t *configuration) {
    erg_tune_outcome outcome = ERG_TUNE_OUTCOME_NOT_RUN;
    VALUE_NAMED(outcome, erg_tune_outcome_name, json_get_string(configuration, "outcome"));
    return outcome;
}

static void read_settings(json_t *parameters, tuning_configuration *self) {
    self->setting_count = json_object_size(parameters);
    tuning_setting *next = arena_keep(xalloc(self->setting_count * sizeof *next));
    self->settings = next;
    const char *name;
    json_t *value;
    json_object_foreach(parameters, name, value) {
        *next =
            (tuning_setting){intern(name), SETTING_WORD, .word = intern(json_string_value(value))};
        if (json_is_integer(value))
            *next =
                (tuning_setting){next->name, SETTING_INTEGER, .integer = json_integer_value(value)};
        if (json_is_real(value))
            *next = (tuning_setting){next->name, SETTING_REAL, .real = json_real_value(value)};
        next++;
    }
}

static const erg_tune_figures *read_stages(const json_t *object) {
    if (json_object_size(object) == 0)
        return NULL;
    erg_tune_figures stages[ERG_TUNE_STAGE_COUNT];
    for (erg_tune_stage stage = ERG_TUNE_STAGE_TIMED; stage <= ERG_TUNE_STAGE_FINAL; stage++)
        saved_record(json_object_get(object, erg_tune_stage_name(stage)), 0, &figures_type, 0,
                     &stages[stage]);
    return arena_copy(stages, sizeof stages);
}

static tuning_configuration read_configuration(const json_t *object, unsigned shape) {
    tuning_configuration self;
    saved_record(object, 0, &tuning_configuration_type, shape, &self);
    saved_record(object, 0, &figures_type, 0, &self.figures);
    self.index = json_get_count(object, "index");
    self.outcome = outcome_of(object);
    if (self.outcome == ERG_TUNE_OUTCOME_VALID)
        VALUE_NAMED(self.stage, erg_tune_stage_name, json_get_string(object, "stage"));
    self.is_tied = json_is_true(json_object_get(object, "tied"));
    self.is_on_front = json_is_true(json_object_get(object, "on_front"));
    self.stages = read_stages(json_object_get(object, "stages"));
    read_settings(json_object_get(object, "parameters"), &self);
    return self;
}

static bool is_whole(const json_t *root, const tuning_result *result) {
    int64_t total = result->configuration_count;
    json_t *list = json_object_get(root, "configurations"), *configuration;
    size_t i;
    json_array_foreach(list, i, configuration) {
        int64_t index = json_get_count(configuration, "index");
        if (index < 0 || index >= total || !erg_tune_outcome_name(outcome_of(configuration)))
            return false;
    }
    return json_is_array(list) && json_is_array(json_object_get(root, "warnings")) && total > 0 &&
           total <= MOST_CONFIGURATIONS &&
           (result->shape & OF_SHARDS ||
            (result->shard >= 0 && result->shard < result->shard_count));
}

static char *read_search(const char *path, const json_t *root, size_t bytes,
                         tuning_result *result) {
    bool is_merged = json_is_array(json_object_get(root, "shards")) &&
                     json_is_null(json_object_get(root, "shard"));
    unsigned shape =
        (json_object_get(root, "unit") ? OF_PROGRAM : OF_KERNEL) | (is_merged ? OF_SHARDS : 0);
    bool fits = saved_record(root, bytes, &tuning_type, shape, result);
    result->shape = shape;
    if (result->tune_version < 0)
        return text_format("%s is neither a recording nor a result of run, profile, bench or tune",
                           path);
    if (result->tune_version != TUNING_VERSION)
        return text_format("%s comes from another version of gpuerg", path);
    if (!fits || !is_whole(root, result))
        return text_format("%s is damaged", path);
    const json_t *list = json_object_get(root, "configurations");
    const json_t *reference = json_object_get(root, "reference");
    result->count = json_array_size(list);
    tuning_configuration *all = arena_keep(xalloc((result->count + 1) * sizeof *all));
    for (size_t i = 0; i < result->count; i++)
        all[i] = read_configuration(json_array_get(list, i), shape);
    all[result->count] = read_configuration(reference, shape);
    result->configurations = all;
    result->reference = json_is_object(reference) ? &all[result->count] : NULL;
    return NULL;
}

char *tuning_read(const char *path, tuning_result *result) {
    json_t *root;
    size_t bytes;
    char *failure = json_file_read(path, &root, &bytes);
    failure = failure ? failure : read_search(path, root, bytes, result);
    json_decref(root);
    return failure;
}
