#include "compare/compare.h"

#include "common/json.h"
#include "common/text.h"
#include "compare/statistics.h"
#include "render/energy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const side_keys[] = {"a", "b"};
static const char *const side_names[] = {"A", "B"};

static cli_sample sample_of(const json_t *side) {
    double runs = (double)json_get_count(side, "run_count");
    return (cli_sample){json_get_number(side, "joules"), json_get_number(side, "joules_error"),
                        runs > 1 ? json_get_number(side, "joules_deviation") : NAN, runs};
}

/* Adds an energy of `result` to one side of a row. Errors add up whole, as they may be one. */
static json_t *add_to_side(json_t *row, int index, const json_t *energy, const json_t *result) {
    static const char *const keys[] = {"joules", "joules_error", "joules_deviation", "seconds"};
    json_t *side = json_object_get(row, side_keys[index]);
    bool is_new = !json_is_object(side);
    side = is_new ? json_set_object(row, side_keys[index]) : side;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_set_number(side, keys[i],
                        json_get_number(energy, keys[i]) +
                            (is_new ? 0 : json_get_number(side, keys[i])));
    size_t runs = json_array_size(json_object_get(result, "runs"));
    json_set_count(side, "run_count", runs ? (int64_t)runs : 1);
    json_set_string(side, "method", json_get_string(energy, "method"));
    return side;
}

static const char *name_change(const json_t *row, double ratio, double error) {
    if (!json_is_object(json_object_get(row, "a")))
        return "added";
    if (!json_is_object(json_object_get(row, "b")))
        return "removed";
    if (!isfinite(ratio) || !isfinite(error))
        return "unknown";
    return ratio - 1 > error ? "more" : 1 - ratio > error ? "less" : "within_noise";
}

static double joules_or_zero(const json_t *row, const char *side_key) {
    const json_t *side = json_object_get(row, side_key);
    return json_is_object(side) ? json_get_number(side, "joules") : 0;
}

static void set_ratio(json_t *row) {
    cli_sample a = sample_of(json_object_get(row, "a")), b = sample_of(json_object_get(row, "b"));
    double ratio = b.mean / a.mean, error = cli_ratio_error(&a, &b);
    json_set_number(row, "ratio", ratio);
    json_set_number(row, "ratio_error", error);
    json_set_number(row, "joules_change", joules_or_zero(row, "b") - joules_or_zero(row, "a"));
    json_set_number(row, "seconds_ratio",
                    json_get_number(json_object_get(row, "b"), "seconds") /
                        json_get_number(json_object_get(row, "a"), "seconds"));
    json_set_string(row, "change", name_change(row, ratio, error));
}

static void add_rows(json_t *rows, int side, const json_t *result, const char *table,
                     const char *key) {
    const json_t *entries = json_object_get(result, table);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *identity = json_get_string(entry, key), *name = json_get_string(entry, "name");
        json_t *row = json_object_get(rows, identity);
        if (!row) {
            row = json_pack("{s:s, s:s, s:n, s:n}", "name", *name ? name : identity, key, identity,
                            "a", "b");
            json_object_set_new(rows, identity, row);
        }
        add_to_side(row, side, entry, result);
    }
}

/* Rows are matched by `key`, whatever their device or launch configuration. */
static void compare_table(json_t *comparison, json_t *const results[2], const char *table,
                          const char *key) {
    json_t *sorted = json_set_array(comparison, table);
    size_t sizes[] = {json_array_size(json_object_get(results[0], table)),
                      json_array_size(json_object_get(results[1], table))};
    if ((sizes[0] == 0) != (sizes[1] == 0))
        json_warn(comparison, "table_missing", "only %s has %s, so they are not compared",
                  side_names[sizes[0] == 0], table);
    if (sizes[0] == 0 || sizes[1] == 0)
        return;
    json_t *rows = json_object(), *row;
    for (int side = 0; side < 2; side++)
        add_rows(rows, side, results[side], table, key);

    const char *identity;
    json_object_foreach(rows, identity, row) {
        set_ratio(row);
        json_array_append(sorted, row);
    }
    json_sort_rows(sorted, "joules_change", NULL);
    json_decref(rows);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* One key of all of a result's GPUs, in an order that does not depend on theirs. */
static char *list_devices(const json_t *result, const char *key) {
    const json_t *devices = json_object_get(result, "devices"),
                 *only = json_object_get(result, "device");
    size_t count = only ? 1 : json_array_size(devices);
    const char **texts = xresize(NULL, count, sizeof(char *));
    for (size_t i = 0; i < count; i++)
        texts[i] = json_get_string(only ? only : json_array_get(devices, i), key);
    qsort(texts, count, sizeof(char *), by_text);
    json_t *parts = json_array();
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(texts[first], texts[end]) == 0)
            end++;
        json_array_append_new(parts, end - first > 1
                                         ? json_sprintf("%zu × %s", end - first, texts[first])
                                         : json_string(texts[first]));
    }
    char *list = json_join(parts, ", ");
    json_decref(parts);
    free(texts);
    return list;
}

static bool warn_if_different(json_t *comparison, json_t *const results[2], const char *key,
                              const char *code, const char *meaning) {
    char *a = list_devices(results[0], key), *b = list_devices(results[1], key);
    bool differs = strcmp(a, b) != 0;
    if (differs)
        json_warn(comparison, code, "%s: A has %.200s, and B has %.200s", meaning, a, b);
    free(a);
    free(b);
    return differs;
}

static void warn_about_hardware(json_t *comparison, json_t *const results[2]) {
    if (warn_if_different(comparison, results, "name", "hardware_differs", "the hardware differs"))
        return;
    warn_if_different(comparison, results, "unique_id", "hardware_differs",
                      "the boards differ, and how their chips and sensors differ is not in the ±");
    warn_if_different(comparison, results, "driver_version", "driver_differs",
                      "the driver differs");
    const char *a = json_get_string(results[0], "method"),
               *b = json_get_string(results[1], "method");
    if (strcmp(a, b) != 0)
        json_warn(comparison, "method_differs", "the method differs: A has %s, and B has %s", a, b);
}

static void pass_warnings_on(json_t *comparison, const json_t *result, const char *name) {
    if (json_get_count(result, "exit_code") > 0)
        json_warn(comparison, "run_failed",
                  "%s: the program exited with status %lld, so it may not have done all its work",
                  name, (long long)json_get_count(result, "exit_code"));
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        const char *code = json_get_string(warning, "code");
        /* Neither processors nor carbon are compared. */
        if (*code && strcmp(code, "cpu_unreadable") != 0 && !strstr(code, "carbon_"))
            json_warn(comparison, code, "%s: %s", name, json_get_string(warning, "message"));
    }
}

static void warn_about_noise(json_t *comparison, double max_increase) {
    bool a_is_single = isnan(sample_of(json_object_get(comparison, "a")).deviation);
    bool b_is_single = isnan(sample_of(json_object_get(comparison, "b")).deviation);
    double error = json_get_number(comparison, "ratio_error");
    json_set_flag(comparison, "spread_known", !a_is_single && !b_is_single);
    if (a_is_single && b_is_single)
        json_warn(
            comparison, "spread_unknown",
            "the spread between runs is unknown, and the ± holds the measuring error alone; the "
            "same work can draw 2 to 5%% more on a warm chip than on a cold one; `gpuerg run "
            "--runs 5` measures the spread");
    else if (a_is_single || b_is_single)
        json_warn(comparison, "spread_unknown",
                  "%s is a single run, so its spread is unknown and taken to be %s's",
                  side_names[b_is_single], side_names[a_is_single]);
    if (isnan(error))
        json_warn(
            comparison, "error_unknown",
            "a result has no error, so the noise is unknown and --max-increase alone decides");
    if (error > max_increase && max_increase > 0)
        json_warn(comparison, "too_noisy",
                  "the noise, %.1f%%, is above --max-increase, so an increase up to that passes; "
                  "use more or longer runs",
                  100 * error);
}

json_t *cli_compare_results(json_t *const results[2], char *const paths[2], double max_increase) {
    json_t *comparison = json_result_create();
    for (int i = 0; i < 2; i++)
        json_set_string(add_to_side(comparison, i, results[i], results[i]), "file", paths[i]);
    set_ratio(comparison);
    double increase = json_get_number(comparison, "ratio") - 1;
    json_set_number(comparison, "max_increase", max_increase);
    json_set_flag(comparison, "regression",
                  isnan(max_increase)
                      ? -1
                      : increase > fmax(max_increase, json_get_number(comparison, "ratio_error")));
    warn_about_hardware(comparison, results);
    warn_about_noise(comparison, max_increase);
    compare_table(comparison, results, "kernels", "symbol");
    compare_table(comparison, results, "regions", "label");
    for (int i = 0; i < 2; i++)
        pass_warnings_on(comparison, results[i], side_names[i]);
    return comparison;
}
