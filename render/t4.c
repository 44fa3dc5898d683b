#include "render/t4.h"

#include "common/json.h"

#include <math.h>
#include <string.h>

static const char *invalidity_of(const char *outcome) {
    static const char *const names[][2] = {{"valid", "correct"},
                                           {"compile_failed", "compile"},
                                           {"wrong_output", "correctness"},
                                           {"hung", "timeout"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(outcome, names[i][0]) == 0)
            return names[i][1];
    return "runtime";
}

/* The schema has no null, and takes a string in place of a number. */
static json_t *add_measurement(json_t *list, const char *name, double value, const char *unit) {
    json_t *measurement = json_append_object(list);
    json_set_string(measurement, "name", name);
    json_object_set_new(measurement, "value",
                        isfinite(value) ? json_real(value) : json_string("not measured"));
    json_set_string(measurement, "unit", unit);
    return measurement;
}

static void add_result(json_t *results, const json_t *configuration, const char *objective) {
    json_t *result = json_append_object(results);
    const char *outcome = json_get_string(configuration, "outcome");
    json_t *parameters = json_set_object(result, "configuration");
    json_object_update(parameters, json_object_get(configuration, "parameters"));
    json_t *objectives = json_set_array(result, "objectives");
    if (strcmp(objective, "time") != 0)
        json_array_append_new(objectives, json_string("energy"));
    if (strcmp(objective, "energy") != 0)
        json_array_append_new(objectives, json_string("time"));
    double milliseconds = 1e3 * json_get_number(configuration, "seconds");
    json_t *runtimes = json_set_array(json_set_object(result, "times"), "runtimes");
    if (isfinite(milliseconds))
        json_array_append_new(runtimes, json_real(milliseconds));
    json_set_string(result, "invalidity", invalidity_of(outcome));
    json_set_count(result, "correctness", strcmp(outcome, "valid") == 0);
    json_t *list = json_set_array(result, "measurements");
    json_t *time = add_measurement(list, "time", milliseconds, "ms");
    json_set_number(time, "error", 1e3 * json_get_number(configuration, "seconds_error"));
    json_t *energy = add_measurement(list, "energy", json_get_number(configuration, "joules"), "J");
    json_set_number(energy, "error", json_get_number(configuration, "joules_error"));
    json_set_string(energy, "method", json_get_string(configuration, "method"));
    static const char *const kept[] = {"grid", "block", "stage", "message"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_object_set(result, kept[i], json_object_get(configuration, kept[i]));
}

void render_t4(FILE *stream, json_t *result, const void *subject) {
    (void)subject;
    json_t *t4 = json_object(), *configuration;
    json_set_string(t4, "schema_version", "1.0.0");
    json_t *metadata = json_set_object(t4, "metadata");
    json_set_string(metadata, "timeunit", "milliseconds");
    static const char *const kept[] = {"device", "file", "kernel", "warnings"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_object_set(metadata, kept[i], json_object_get(result, kept[i]));
    json_object_set(metadata, "winner",
                    json_object_get(json_object_get(result, "winner"), "parameters"));
    json_t *results = json_set_array(t4, "results");
    size_t i;
    json_array_foreach(json_object_get(result, "configurations"), i, configuration) {
        add_result(results, configuration, json_get_string(result, "objective"));
    }
    json_dumpf(t4, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII | RESULT_JSON_PRECISION);
    fputc('\n', stream);
    json_decref(t4);
}
