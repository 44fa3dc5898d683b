/* One result from those of a search's shards. */
#include "common/json.h"
#include "common/text.h"
#include "store/json_file.h"
#include "tune/result.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CONFIGURATIONS = 1 << 20 };

/* Runs that were not interleaved differ by at least this much: one board drifts as it warms, and
 * two boards differ in their sensors and their silicon. */
static const double same_board_doubt = 0.01, other_board_doubt = 0.05;

static bool has_same(const json_t *a, const json_t *b, const char *key) {
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static bool is_whole(const json_t *part) {
    int64_t total = json_get_count(part, "configuration_count"),
            shard = json_get_count(part, "shard");
    json_t *list = json_object_get(part, "configurations"), *configuration;
    size_t i;
    json_array_foreach(list, i, configuration) {
        int64_t index = json_get_count(configuration, "index");
        if (index < 0 || index >= total || !erg_tune_outcome_name(cli_tune_outcome(configuration)))
            return false;
    }
    return json_is_array(list) && json_is_array(json_object_get(part, "warnings")) && total > 0 &&
           total <= MOST_CONFIGURATIONS && shard >= 0 &&
           shard < json_get_count(part, "shard_count");
}

/* `shards` has a key for each that is there. */
static int add_part(json_t *parts, json_t *shards, const char *path) {
    json_t *part;
    if (cli_check(json_file_read(path, &part, &(size_t){0})) != CLI_EXIT_OK)
        return CLI_EXIT_FAILURE;
    json_array_append_new(parts, part);
    if (json_get_count(part, "tune_version") < 0)
        return cli_fail("%s is neither a recording nor a result of `gpuerg tune --json`", path);
    if (json_get_count(part, "tune_version") != CLI_TUNE_VERSION)
        return cli_fail("%s comes from another version of gpuerg", path);
    if (!is_whole(part))
        return cli_fail("%s is damaged, or is already merged", path);

    static const char *const keys[] = {"search_id",   "objective",           "max_slowdown",
                                       "shard_count", "configuration_count", "reference_index"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!has_same(part, json_array_get(parts, 0), keys[i]))
            return cli_fail("%s is from a different search than the first file: its %s differs",
                            path, keys[i]);
    char shard[24];
    snprintf(shard, sizeof shard, "%" PRId64, json_get_count(part, "shard"));
    if (json_object_get(shards, shard))
        return cli_fail("%s repeats shard %s", path, shard);
    json_set_flag(shards, shard, true);
    return CLI_EXIT_OK;
}

/* Every shard measured the reference, so its spread shows how far they disagree. */
static double doubt_about(const json_t *parts, const char *key) {
    double least = NAN, most = NAN, doubt = same_board_doubt;
    const json_t *first_device = json_object_get(json_array_get(parts, 0), "device");
    size_t i;
    json_t *part;
    json_array_foreach(parts, i, part) {
        double value = json_get_number(json_object_get(part, "reference"), key);
        least = fmin(least, value);
        most = fmax(most, value);
        if (!has_same(json_object_get(part, "device"), first_device, "unique_id"))
            doubt = strcmp(key, "joules") == 0 ? other_board_doubt : doubt;
    }
    return json_array_size(parts) > 1 ? fmax(doubt, most / least - 1) : 0;
}

static void widen(json_t *configuration, const char *key, const char *error_key, double doubt) {
    json_set_number(configuration, error_key,
                    hypot(json_get_number(configuration, error_key),
                          doubt * json_get_number(configuration, key)));
}

/* Of the copies of the reference, a failure counts first, and then the latest stage. */
static bool replaces(const json_t *configuration, const json_t *other) {
    return !other || (cli_tune_outcome(other) == ERG_TUNE_OUTCOME_VALID &&
                      (cli_tune_outcome(configuration) != ERG_TUNE_OUTCOME_VALID ||
                       strcmp(json_get_string(other, "stage"), "final") != 0));
}

static void gather(json_t *result, const json_t *parts) {
    size_t total = (size_t)json_get_count(result, "configuration_count"), i, j;
    json_t **found = xalloc(total * sizeof(json_t *)), *part, *configuration;
    json_array_foreach(parts, i, part) {
        json_array_foreach(json_object_get(part, "configurations"), j, configuration) {
            json_set_count(configuration, "shard", json_get_count(part, "shard"));
            json_t **place = &found[json_get_count(configuration, "index")];
            *place = replaces(configuration, *place) ? configuration : *place;
        }
    }
    double energy_doubt = doubt_about(parts, "joules"), time_doubt = doubt_about(parts, "seconds");
    json_t *list = json_set_array(result, "configurations");
    for (i = 0; i < total; i++) {
        if (!found[i])
            continue;
        json_t *copy = json_deep_copy(found[i]);
        widen(copy, "joules", "joules_error", energy_doubt);
        widen(copy, "seconds", "seconds_error", time_doubt);
        json_array_append_new(list, copy);
    }
    free(found);
    if (isinf(energy_doubt + time_doubt))
        json_warn(result, "separate_shards",
                  "shards were not measured side by side, and one found no energy or time for the "
                  "reference, so errors are unknown; search on one GPU");
    else if (json_array_size(parts) > 1)
        json_warn(result, "separate_shards",
                  "shards were not measured side by side, so errors are widened by %.1f%% of the "
                  "energy and %.1f%% of the time; to settle a tie, search those on one GPU",
                  100 * energy_doubt, 100 * time_doubt);
}

static void describe_parts(json_t *result, const json_t *parts) {
    int64_t expected = json_get_count(result, "shard_count");
    bool is_complete = (int64_t)json_array_size(parts) == expected;
    if (!is_complete)
        json_warn(result, "missing_shards",
                  "only %zu of the %" PRId64 " shards are here, so a "
                  "better configuration may be missing",
                  json_array_size(parts), expected);
    json_t *shards = json_set_array(result, "shards"), *part;
    size_t i, j;
    json_array_foreach(parts, i, part) {
        is_complete &= json_is_true(json_object_get(part, "complete"));
        json_gather_warnings(result, part);
        json_t *shard = json_append_object(shards);
        static const char *const own[] = {"shard",        "device",        "complete",
                                          "wall_seconds", "stage_seconds", "resumed_count",
                                          "least_watts"};
        for (j = 0; j < COUNT_OF(own); j++) {
            json_object_set(shard, own[j], json_object_get(part, own[j]));
            json_object_set_new(result, own[j], json_null());
        }
    }
    json_set_flag(result, "complete", is_complete);
}

static int merge(const cli_arguments *arguments, const json_t *parts) {
    json_t *result = json_deep_copy(json_array_get(parts, 0)), *part;
    json_set_array(result, "warnings");
    describe_parts(result, parts);
    gather(result, parts);
    if (cli_tune_judge(result) != CLI_EXIT_OK) {
        json_decref(result);
        return CLI_EXIT_FAILURE;
    }
    const json_t *home = json_array_get(parts, 0);
    size_t i;
    json_array_foreach(parts, i, part) {
        home = has_same(part, json_object_get(result, "winner"), "shard") ? part : home;
    }
    json_object_set(result, "device", json_object_get(home, "device"));
    cli_tune_set_saving(result, home);
    return cli_output_write(arguments, &cli_tune_views, result);
}

int cli_tune_merge(const cli_arguments *arguments) {
    if (arguments->device)
        return cli_usage_error("--device is for recordings: leave out the other shards instead");
    json_t *parts = json_array(), *shards = json_object();
    int status = cli_output_check(arguments);
    for (int i = 0; i < arguments->operand_count && status == CLI_EXIT_OK; i++)
        status = add_part(parts, shards, arguments->operands[i]);
    if (status == CLI_EXIT_OK)
        status = merge(arguments, parts);
    json_decref(shards);
    json_decref(parts);
    return status;
}
