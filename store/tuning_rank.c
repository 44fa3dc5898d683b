#include "store/tuning_rank.h"

#include "common/json.h"
#include "store/tuning.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *find_configuration(const json_t *result, int64_t index) {
    size_t i;
    json_t *configuration;
    json_array_foreach(json_object_get(result, "configurations"), i, configuration) {
        if (json_get_count(configuration, "index") == index)
            return configuration;
    }
    return json_null();
}

char *tuning_rank(json_t *result) {
    json_t *list = json_object_get(result, "configurations");
    size_t count = json_array_size(list);
    erg_tune_entry *entries = xalloc((count + 1) * sizeof *entries);
    int64_t counts[TUNING_OUTCOME_COUNT + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        entries[i] = tuning_entry(json_array_get(list, i));
        counts[entries[i].outcome]++;
    }
    int64_t winner;
    erg_status status =
        erg_tune_rank(tuning_objective(result), fmax(0, json_get_number(result, "max_slowdown")),
                      entries, count, &winner);
    for (size_t i = 0; i < count; i++) {
        json_set_flag(json_array_get(list, i), "tied", entries[i].is_tied);
        json_set_flag(json_array_get(list, i), "on_front", entries[i].is_on_front);
    }
    free(entries);
    json_t *outcomes = json_set_object(result, "outcomes");
    for (int outcome = ERG_TUNE_OUTCOME_VALID; outcome < TUNING_OUTCOME_COUNT; outcome++)
        json_set_count(outcomes, erg_tune_outcome_name((erg_tune_outcome)outcome), counts[outcome]);
    json_object_set(result, "winner",
                    winner < 0 ? json_null() : json_array_get(list, (size_t)winner));
    return status == ERG_OK ? NULL : text_format("%s", erg_last_error());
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

json_t *tuning_set_saving_between(json_t *result, const json_t *after, const json_t *before) {
    json_t *saving = json_set_object(result, "saving");
    /* A modelled energy is only the time again. */
    bool is_modelled =
        strcmp(json_get_string(after, "method"), erg_method_name(ERG_METHOD_MODELLED)) == 0;
    set_fraction_saved(saving, "energy", "joules", is_modelled ? NULL : after, before);
    set_fraction_saved(saving, "time", "seconds", after, before);
    return saving;
}

void tuning_set_saving(json_t *result, const json_t *measured_in) {
    int64_t index = json_get_count(json_object_get(result, "winner"), "index");
    const json_t *winner = find_configuration(measured_in, index);
    json_t *reference = find_configuration(measured_in, json_get_count(result, "reference_index"));
    json_object_set(result, "reference", reference);
    tuning_set_saving_between(result, winner, reference);
}
