#include "run/average.h"

#include "common/json.h"
#include "common/text.h"
#include "compare/statistics.h"
#include "render/energy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Below, `objects` holds the same thing from each run that had it, and `runs` counts all runs. */

/* NaN if any is unknown. */
static double sum_of(const json_t *objects, const char *key) {
    double sum = 0;
    for (size_t i = 0; i < json_array_size(objects); i++)
        sum += json_get_number(json_array_get(objects, i), key);
    return sum;
}

static void set_means(json_t *mean, const json_t *objects, const char *const *keys,
                      double divisor) {
    for (; *keys; keys++) {
        double value = sum_of(objects, *keys) / divisor;
        if (json_is_integer(json_object_get(mean, *keys)) && !isnan(value))
            json_set_count(mean, *keys, llround(value));
        else if (json_object_get(mean, *keys))
            json_set_number(mean, *keys, value);
    }
}

static void set_spread(json_t *mean, const json_t *objects, double runs) {
    cli_sample sample = {.mean = json_get_number(mean, "joules"), .runs = runs};
    double squares = (runs - (double)json_array_size(objects)) * sample.mean * sample.mean;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        squares += pow(json_get_number(json_array_get(objects, i), "joules") - sample.mean, 2);
        sample.error = hypot(
            sample.error, json_get_number(json_array_get(objects, i), "joules_error") / sqrt(runs));
    }
    sample.deviation = runs > 1 ? sqrt(squares / (runs - 1)) : NAN;
    json_set_number(mean, "joules_error", sample.error);
    json_set_number(mean, "joules_deviation", sample.deviation);
    json_set_number(mean, "joules_own_deviation", cli_own_deviation(&sample));
    json_set_number(mean, "joules_mean_error", runs > 1 ? cli_mean_error(&sample) : NAN);
}

static json_t *average_energy(const json_t *objects, double runs) {
    static const char *const amounts[] = {"joules", "dynamic_joules", "seconds", "co2_grams",
                                          "cost",   "share",          "calls",   "count",
                                          "bytes",  "sample_count",   NULL};
    static const char *const levels[] = {
        "idle_watts",       "coverage",       "launch_seconds",    "closure",
        "unresolved_share", "replayed_share", "co2_grams_per_kwh", NULL};
    json_t *mean = json_deep_copy(json_array_get(objects, 0));
    set_means(mean, objects, amounts, runs);
    set_means(mean, objects, levels, (double)json_array_size(objects));
    json_set_number(mean, "mean_watts", sum_of(objects, "joules") / sum_of(objects, "seconds"));
    json_set_number(mean, "peak_watts", json_extreme_of(objects, "peak_watts", fmax));
    set_spread(mean, objects, runs);
    for (size_t i = 1; i < json_array_size(objects); i++)
        json_gather_warnings(mean, json_array_get(objects, i));
    return mean;
}

static char *identify_row(const json_t *row, bool by_launch) {
    static const char *const keys[] = {"unique_id", "label", "name",        "symbol",
                                       "grid",      "block", "shared_bytes"};
    enum { LAUNCH_KEYS = 3 };
    json_t *parts = json_array();
    for (size_t i = 0; i < COUNT_OF(keys) - (by_launch ? 0 : LAUNCH_KEYS); i++)
        json_array_append(parts, json_object_get(row, keys[i]));
    char *identity = json_dumps(parts, JSON_COMPACT);
    json_decref(parts);
    return identity;
}

static void average_table(json_t *mean, const json_t *objects, const char *key, double runs) {
    if (!json_object_get(mean, key))
        return;
    bool by_launch = strcmp(json_get_string(mean, "grouping"), "launch") == 0;
    json_t *groups = json_object(), *group;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *rows = json_object_get(json_array_get(objects, i), key);
        for (size_t j = 0; j < json_array_size(rows); j++) {
            char *identity = identify_row(json_array_get(rows, j), by_launch);
            group = json_object_get(groups, identity);
            json_array_append(group ? group : json_set_array(groups, identity),
                              json_array_get(rows, j));
            free(identity);
        }
    }
    json_t *table = json_set_array(mean, key);
    const char *identity;
    json_object_foreach(groups, identity, group) {
        json_array_append_new(table, average_energy(group, runs));
    }
    if (strcmp(key, "devices") != 0)
        json_sort_by_energy(table);
    json_decref(groups);
}

static json_t *average_with_tables(const json_t *objects, double runs) {
    static const char *const tables[] = {"devices", "regions", "kernels", "ranges"};
    json_t *mean = average_energy(objects, runs);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        average_table(mean, objects, tables[i], runs);
    return mean;
}

static void average_part(json_t *mean, const json_t *results, const char *key) {
    json_t *parts = json_array();
    for (size_t i = 0; i < json_array_size(results); i++)
        if (json_is_object(json_object_get(json_array_get(results, i), key)))
            json_array_append(parts, json_object_get(json_array_get(results, i), key));
    if (json_array_size(parts) > 0)
        json_object_set_new(mean, key,
                            average_with_tables(parts, (double)json_array_size(results)));
    json_decref(parts);
}

json_t *cli_average_runs(const json_t *results) {
    static const char *const parts[] = {"cpu", "work", "idle", "replay"};
    static const char *const kept[] = {"started", "joules",     "joules_error", "dynamic_joules",
                                       "seconds", "mean_watts", "co2_grams",    "warnings"};
    json_t *mean = average_with_tables(results, (double)json_array_size(results));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        average_part(mean, results, parts[i]);
    json_t *runs = json_set_array(mean, "runs");
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *run = json_append_object(runs);
        for (size_t j = 0; j < COUNT_OF(kept); j++)
            json_object_set(run, kept[j], json_object_get(json_array_get(results, i), kept[j]));
    }
    return mean;
}
