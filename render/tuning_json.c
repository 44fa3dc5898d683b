#include "render/tuning_json.h"

#include "common/json.h"
#include "common/warnings.h"
#include "render/energy.h"
#include "store/tuning.h"
#include "store/tuning_rank.h"

#include <math.h>
#include <stdlib.h>

static void set_figures(json_t *object, const erg_tune_figures *figures) {
    json_set_number(object, "seconds", figures->seconds);
    json_set_number(object, "seconds_error", figures->seconds_error);
    json_set_number(object, "joules", figures->joules);
    json_set_number(object, "joules_error", figures->joules_error);
    json_set_number(object, "mean_watts", figures->joules / figures->seconds);
}

static json_t *value_of(const finished_search *search, size_t parameter, int64_t value) {
    const char *const *const *words = search->problem->parameter_words;
    if (!words || !words[parameter])
        return json_integer(value);
    const char *word = words[parameter][value];
    return search->has_strings[parameter] ? json_text(word) : json_real(strtod(word, NULL));
}

json_t *tuning_add_configuration(json_t *list, const finished_search *search, size_t index,
                                 const erg_tune_configuration *configuration, erg_method method) {
    const erg_tune_problem *problem = search->problem;
    const erg_tune_entry *entry = &configuration->entry;
    json_t *object = json_append_object(list);
    json_set_count(object, "index", (int64_t)index);
    json_t *values = json_set_object(object, "parameters");
    for (size_t i = 0; i < problem->parameter_count; i++)
        json_object_set_new(values, problem->parameters[i].name,
                            value_of(search, i, configuration->values[i]));
    json_set_dimensions(object, "grid", configuration->range.grid);
    json_set_dimensions(object, "block", configuration->range.block);
    json_set_string(object, "outcome", erg_tune_outcome_name(entry->outcome));
    json_set_string(object, "message", configuration->message);
    bool is_valid = entry->outcome == ERG_TUNE_OUTCOME_VALID;
    json_set_string(object, "stage", is_valid ? erg_tune_stage_name(entry->stage) : "");
    const erg_tune_figures unknown = {NAN, NAN, NAN, NAN};
    const erg_tune_figures *latest = is_valid ? &entry->figures[entry->stage] : &unknown;
    set_figures(object, latest);
    /* The short readings' method is the samples', or at worst as good as that. */
    method = entry->stage == ERG_TUNE_STAGE_FINAL ? method : ERG_METHOD_SAMPLES;
    json_set_string(object, "method", isnan(latest->joules) ? "" : erg_method_name(method));
    json_t *stages = json_set_object(object, "stages");
    for (erg_tune_stage stage = ERG_TUNE_STAGE_TIMED; stage <= ERG_TUNE_STAGE_FINAL; stage++)
        if (!isnan(entry->figures[stage].seconds))
            set_figures(json_set_object(stages, erg_tune_stage_name(stage)),
                        &entry->figures[stage]);
    return object;
}

static void add_warnings(json_t *result, const finished_search *search,
                         const erg_tune_summary *summary) {
    if (!summary->is_complete)
        json_warn(result, "interrupted", "interrupted: these are the results so far%s",
                  search->options->resume_path ? "; the same command goes on from here"
                                               : "; with --resume FILE a search can go on");
    else if (summary->untried_count && summary->reference >= 0)
        json_warn(result, "partial_search",
                  "%zu configurations were not tried within the limit, so a better one may exist",
                  summary->untried_count);
    if (summary->zero_constants[0])
        json_warn(result, "zero_constant", ZERO_CONSTANT_MESSAGE, summary->zero_constants);
    if (summary->objective != search->options->objective)
        json_warn(result, "time_only", "no power was measured, so this search went by time alone");
    if (summary->reference >= 0 && !summary->has_output)
        json_warn(result, "no_output",
                  "the reference changed no buffer, so a configuration that does nothing passes");
    erg_energy energy = unknown_energy(NAN);
    const json_t *figures = json_object_get(result, "winner");
    energy.seconds = json_get_number(figures, "seconds");
    energy.joules = json_get_number(figures, "joules");
    energy.joules_error = json_get_number(figures, "joules_error");
    energy.mean_watts = json_get_number(figures, "mean_watts");
    energy.warnings = summary->warnings;
    json_warn_energy(result, &energy, UINT32_MAX, NULL);
}

static void describe_search(json_t *result, const finished_search *search,
                            const erg_tune_summary *summary) {
    json_set_count(result, "tune_version", TUNING_VERSION);
    json_set_string(result, "search_id", summary->search_id);
    json_set_string(result, "file", search->problem->source->name);
    json_set_string(result, "kernel", search->problem->kernel ? search->problem->kernel : "");
    json_set_string(result, "framework", erg_framework_name(summary->framework));
    json_set_string(result, "objective", erg_tune_objective_name(summary->objective));
    json_set_number(
        result, "max_slowdown",
        summary->objective == ERG_TUNE_OBJECTIVE_ENERGY_WITHIN ? search->options->slowdown : NAN);
    json_set_count(result, "shard", search->options->shard);
    json_set_count(result, "shard_count",
                   search->options->shard_count ? search->options->shard_count : 1);
    json_set_flag(result, "complete", summary->is_complete);
    json_set_count(result, "configuration_count", (int64_t)summary->configuration_count);
    json_set_count(result, "resumed_count", (int64_t)summary->resumed_count);
    json_set_count(result, "untried_count", (int64_t)summary->untried_count);
    json_set_count(result, "reference_index", summary->reference);
    json_set_number(result, "least_watts", summary->least_watts);
    json_t *seconds = json_set_object(result, "stage_seconds");
    for (erg_tune_stage stage = ERG_TUNE_STAGE_TIMED; stage <= ERG_TUNE_STAGE_FINAL; stage++)
        json_set_number(seconds, erg_tune_stage_name(stage), summary->stage_seconds[stage]);
}

json_t *tuning_to_json(const finished_search *search) {
    const erg_tuning *tuning = search->tuning;
    json_t *result = json_result_create();
    erg_tune_summary summary = ERG_INIT(erg_tune_summary);
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    erg_tuning_get_summary(tuning, &summary);
    erg_device_get_identity(search->device, &identity);
    describe_search(result, search, &summary);
    json_set_identity(json_set_object(result, "device"), &identity);
    json_set_calibration(result, summary.method == ERG_METHOD_MODELLED ? "" : identity.sensor);
    json_t *list = json_set_array(result, "configurations");
    for (size_t i = 0; i < summary.configuration_count; i++) {
        erg_tune_configuration configuration = ERG_INIT(erg_tune_configuration);
        if (erg_tuning_get_configuration(tuning, i, &configuration) == ERG_OK &&
            configuration.entry.outcome != ERG_TUNE_OUTCOME_NOT_RUN)
            tuning_add_configuration(list, search, i, &configuration, summary.method);
    }
    free(tuning_rank(result));
    tuning_set_saving(result, result);
    add_warnings(result, search, &summary);
    return result;
}
