/* What follows from a result's configurations, whether one search or several shards gave them. */
#include "common/json.h"
#include "common/text.h"
#include "render/energy.h"
#include "tune/result.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The value whose name the object has under `key`; the first that has no name, if none. */
#define VALUE_NAMED(value, name_of, object, key)                                                   \
    while (name_of(value) && strcmp(name_of(value), json_get_string(object, key)) != 0)            \
    (value)++

erg_tune_outcome cli_tune_outcome(const json_t *configuration) {
    erg_tune_outcome outcome = ERG_TUNE_OUTCOME_NOT_RUN;
    VALUE_NAMED(outcome, erg_tune_outcome_name, configuration, "outcome");
    return outcome;
}

static erg_tune_entry read_entry(const json_t *configuration) {
    erg_tune_entry entry = {.outcome = cli_tune_outcome(configuration)};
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

static json_t *find_configuration(const json_t *result, int64_t index) {
    size_t i;
    json_t *configuration;
    json_array_foreach(json_object_get(result, "configurations"), i, configuration) {
        if (json_get_count(configuration, "index") == index)
            return configuration;
    }
    return json_null();
}

int cli_tune_judge(json_t *result) {
    json_t *list = json_object_get(result, "configurations");
    size_t count = json_array_size(list);
    erg_tune_entry *entries = xalloc((count + 1) * sizeof *entries);
    int64_t counts[CLI_TUNE_OUTCOME_COUNT + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        entries[i] = read_entry(json_array_get(list, i));
        counts[entries[i].outcome]++;
    }
    erg_tune_objective objective = ERG_TUNE_OBJECTIVE_ENERGY;
    VALUE_NAMED(objective, erg_tune_objective_name, result, "objective");
    int64_t winner;
    erg_status status = erg_tune_rank(objective, fmax(0, json_get_number(result, "max_slowdown")),
                                      entries, count, &winner);
    for (size_t i = 0; i < count; i++) {
        json_set_flag(json_array_get(list, i), "tied", entries[i].is_tied);
        json_set_flag(json_array_get(list, i), "on_front", entries[i].is_on_front);
    }
    free(entries);
    json_t *outcomes = json_set_object(result, "outcomes");
    for (int outcome = ERG_TUNE_OUTCOME_VALID; outcome < CLI_TUNE_OUTCOME_COUNT; outcome++)
        json_set_count(outcomes, erg_tune_outcome_name((erg_tune_outcome)outcome), counts[outcome]);
    json_object_set(result, "winner",
                    winner < 0 ? json_null() : json_array_get(list, (size_t)winner));
    return status == ERG_OK ? CLI_EXIT_OK : cli_library_failure();
}

static void set_fraction_saved(json_t *saving, const char *name, const char *key,
                               const json_t *winner, const json_t *reference) {
    char *error_key = text_format("%s_error", key), *error_name = text_format("%s_error", name);
    double after = json_get_number(winner, key), before = json_get_number(reference, key);
    double error = hypot(json_get_number(winner, error_key) / after,
                         json_get_number(reference, error_key) / before);
    json_set_number(saving, name, 1 - after / before);
    json_set_number(saving, error_name, winner == reference ? 0 * after : error * after / before);
    free(error_key);
    free(error_name);
}

void cli_tune_set_saving(json_t *result, const json_t *measured_in) {
    int64_t index = json_get_count(json_object_get(result, "winner"), "index");
    const json_t *winner = find_configuration(measured_in, index);
    json_t *reference = find_configuration(measured_in, json_get_count(result, "reference_index"));
    json_object_set(result, "reference", reference);
    json_t *saving = json_set_object(result, "saving");
    /* A modelled energy is only the time again. */
    bool is_modelled = *spell_modelled_mark(winner);
    set_fraction_saved(saving, "energy", "joules", is_modelled ? NULL : winner, reference);
    set_fraction_saved(saving, "time", "seconds", winner, reference);
}
