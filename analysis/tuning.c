#include "analysis/tuning.h"

#include "common/arena.h"

#include <gpuerg_private.h>

#include <inttypes.h>
#include <stdlib.h>

static const erg_tune_figures unknown = {NAN, NAN, NAN, NAN};

char *tuning_rank(tuning_result *result) {
    tuning_configuration *all = result->configurations;
    erg_tune_entry *entries = xalloc(result->count * sizeof *entries);
    for (size_t i = 0; i < result->count; i++) {
        entries[i] = (erg_tune_entry){all[i].outcome, .stage = all[i].stage};
        if (all[i].stage <= ERG_TUNE_STAGE_FINAL)
            entries[i].figures[all[i].stage] = all[i].figures;
    }
    int64_t winner = -1;
    erg_status status = erg_tune_rank(tuning_objective(result), fmax(0, result->max_slowdown),
                                      entries, result->count, &winner);
    for (size_t i = 0; i < result->count; i++) {
        all[i].is_tied = entries[i].is_tied;
        all[i].is_on_front = entries[i].is_on_front;
    }
    free(entries);
    result->winner = winner < 0 ? NULL : &all[winner];
    return status == ERG_OK ? NULL : text_format("%s", erg_last_error());
}

measured_saving saving_between(const erg_tune_figures *before, const erg_tune_figures *after,
                               erg_method method) {
    /* A modelled energy is only the time again. */
    double energy = method == ERG_METHOD_MODELLED ? NAN : after->joules / before->joules;
    double time = after->seconds / before->seconds;
    double energy_error =
        hypot(after->joules_error / after->joules, before->joules_error / before->joules);
    double time_error =
        hypot(after->seconds_error / after->seconds, before->seconds_error / before->seconds);
    if (before == after)
        energy_error = time_error = 0;
    return (measured_saving){1 - energy, energy * energy_error, 1 - time, time * time_error};
}

static const tuning_configuration *find(const tuning_result *result, int64_t index) {
    for (size_t i = 0; i < result->count; i++)
        if (result->configurations[i].index == index)
            return &result->configurations[i];
    return NULL;
}

void tuning_set_saving(tuning_result *result, const tuning_result *measured_in) {
    const tuning_configuration *winner =
        result->winner ? find(measured_in, result->winner->index) : NULL;
    result->reference = find(measured_in, result->reference_index);
    measured_saving saving = {NAN, NAN, NAN, NAN};
    if (winner && result->reference)
        saving = saving_between(&result->reference->figures, &winner->figures, winner->method);
    result->saving = arena_copy(&saving, sizeof saving);
}

tuning_result tuning_start(unsigned shape, const tuning_space *space, erg_tune_objective objective,
                           size_t configuration_count) {
    const erg_tune_options *options = space->options;
    tuning_result result;
    record_clear(&tuning_type, &result);
    result.shape = shape;
    result.tune_version = TUNING_VERSION;
    result.objective = erg_tune_objective_name(objective);
    result.max_slowdown = objective == ERG_TUNE_OBJECTIVE_ENERGY_WITHIN ? options->slowdown : NAN;
    result.shard = options->shard;
    result.shard_count = options->shard_count ? options->shard_count : 1;
    result.configuration_count = (int64_t)configuration_count;
    result.configurations = arena_keep(xalloc(configuration_count * sizeof *result.configurations));
    return result;
}

static tuning_setting setting_of(const tuning_space *space, size_t parameter, int64_t value) {
    const char *name = space->problem->parameters[parameter].name;
    const char *const *const *words = space->problem->parameter_words;
    if (!words || !words[parameter])
        return (tuning_setting){name, SETTING_INTEGER, .integer = value};
    const char *word = words[parameter][value];
    return space->has_strings[parameter]
               ? (tuning_setting){name, SETTING_WORD, .word = word}
               : (tuning_setting){name, SETTING_REAL, .real = strtod(word, NULL)};
}

tuning_configuration *tuning_add(tuning_result *result, const tuning_space *space, size_t index,
                                 const erg_tune_configuration *configuration) {
    const erg_tune_entry *entry = &configuration->entry;
    size_t count = space->problem->parameter_count;
    tuning_setting *settings = arena_keep(xalloc(count * sizeof *settings));
    for (size_t i = 0; i < count; i++)
        settings[i] = setting_of(space, i, configuration->values[i]);
    result->configurations[result->count] = (tuning_configuration){
        .index = (int64_t)index,
        .settings = settings,
        .setting_count = count,
        .outcome = entry->outcome,
        .stage = entry->stage,
        .message = intern(configuration->message),
        .figures =
            entry->outcome == ERG_TUNE_OUTCOME_VALID ? entry->figures[entry->stage] : unknown,
        .stages = arena_copy(entry->figures, sizeof entry->figures),
    };
    return &result->configurations[result->count++];
}

void tuning_finish(tuning_result *result, const char *advice) {
    free(tuning_rank(result));
    tuning_set_saving(result, result);
    if (!result->complete)
        warnings_add(&result->warnings, "interrupted",
                     "interrupted: these are the results so far%s", advice);
    else if (result->untried_count && result->reference_index >= 0)
        warnings_add(&result->warnings, "partial_search",
                     "%" PRId64
                     " configurations were not tried within the limit, so a better one may exist",
                     result->untried_count);
}

static void add_launches(tuning_result *result, const tuning_space *space, const erg_tuning *tuning,
                         erg_method final_method) {
    for (size_t i = 0; i < (size_t)result->configuration_count; i++) {
        erg_tune_configuration tried = ERG_INIT(erg_tune_configuration);
        if (erg_tuning_get_configuration(tuning, i, &tried) != ERG_OK ||
            tried.entry.outcome == ERG_TUNE_OUTCOME_NOT_RUN)
            continue;
        tuning_configuration *added = tuning_add(result, space, i, &tried);
        added->grid = dimensions_of(tried.range.grid);
        added->block = dimensions_of(tried.range.block);
        /* The short readings' method is the samples', or at worst as good as that. */
        if (!isnan(added->figures.joules))
            added->method =
                added->stage == ERG_TUNE_STAGE_FINAL ? final_method : ERG_METHOD_SAMPLES;
    }
}

static void warn(tuning_result *result, const tuning_space *space,
                 const erg_tune_summary *summary) {
    warning_list *list = &result->warnings;
    if (summary->zero_constants[0])
        warnings_add(list, "zero_constant", ZERO_CONSTANT_MESSAGE, summary->zero_constants);
    if (summary->objective != space->options->objective)
        warnings_add(list, "time_only", "no power was measured, so this search went by time alone");
    if (summary->reference >= 0 && !summary->has_output)
        warnings_add(
            list, "no_output",
            "the reference changed no buffer, so a configuration that does nothing passes");
    const erg_tune_figures *best = result->winner ? &result->winner->figures : &unknown;
    erg_energy energy = unknown_energy(best->seconds);
    energy.joules = best->joules;
    energy.joules_error = best->joules_error;
    energy.mean_watts = best->joules / best->seconds;
    energy.warnings = summary->warnings;
    warnings_add_energy(list, &energy, UINT32_MAX, NULL);
}

tuning_result tuning_of_kernel(const tuning_space *space, const erg_device_identity *device,
                               const erg_tuning *tuning) {
    erg_tune_summary summary = ERG_INIT(erg_tune_summary);
    erg_tuning_get_summary(tuning, &summary);
    tuning_result result =
        tuning_start(OF_KERNEL, space, summary.objective, summary.configuration_count);
    result.search_id = intern(summary.search_id);
    result.file = intern(space->problem->source->name);
    result.kernel = intern(space->problem->kernel);
    result.framework = erg_framework_name(summary.framework);
    result.complete = summary.is_complete;
    result.resumed_count = (int64_t)summary.resumed_count;
    result.untried_count = (int64_t)summary.untried_count;
    result.reference_index = summary.reference;
    result.least_watts = summary.least_watts;
    result.stage_seconds = arena_copy(summary.stage_seconds, sizeof summary.stage_seconds);
    energy_row row = row_of(unknown_energy(NAN));
    row_describe_device(&row, device);
    result.device = arena_copy(&row, sizeof row);
    if (summary.method != ERG_METHOD_MODELLED)
        result.sensor_calibration_error = row.sensor_calibration_error;
    add_launches(&result, space, tuning, summary.method);
    tuning_finish(&result, space->options->resume_path ? "; the same command goes on from here"
                                                       : "; with --resume FILE a search can go on");
    warn(&result, space, &summary);
    return result;
}
