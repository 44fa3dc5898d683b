#include "store/shards.h"

#include "common/json.h"
#include "store/tuning.h"
#include "store/tuning_rank.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Runs that were not interleaved differ by at least this much: one board drifts as it warms, and
 * two boards differ in their sensors and their silicon. */
static const double same_board_margin = 0.01, other_board_margin = 0.05;

static bool has_same(const json_t *a, const json_t *b, const char *key) {
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* Every shard measured the reference, so its spread shows how far they disagree. */
static double disagreement_about(const json_t *parts, const char *key) {
    double least = NAN, most = NAN, margin = same_board_margin;
    const json_t *first_device = json_object_get(json_array_get(parts, 0), "device");
    size_t i;
    json_t *part;
    json_array_foreach(parts, i, part) {
        double value = json_get_number(json_object_get(part, "reference"), key);
        least = fmin(least, value);
        most = fmax(most, value);
        if (!has_same(json_object_get(part, "device"), first_device, "unique_id"))
            margin = strcmp(key, "joules") == 0 ? other_board_margin : margin;
    }
    return json_array_size(parts) > 1 ? fmax(margin, most / least - 1) : 0;
}

static void widen(json_t *configuration, const char *key, const char *error_key, double margin) {
    json_set_number(configuration, error_key,
                    hypot(json_get_number(configuration, error_key),
                          margin * json_get_number(configuration, key)));
}

/* Of the copies of the reference, a failure counts first, and then the latest stage. */
static bool replaces(const json_t *configuration, const json_t *other) {
    return !other || (tuning_outcome(other) == ERG_TUNE_OUTCOME_VALID &&
                      (tuning_outcome(configuration) != ERG_TUNE_OUTCOME_VALID ||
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
    double energy_margin = disagreement_about(parts, "joules"),
           time_margin = disagreement_about(parts, "seconds");
    json_t *list = json_set_array(result, "configurations");
    for (i = 0; i < total; i++) {
        if (!found[i])
            continue;
        json_t *copy = json_deep_copy(found[i]);
        widen(copy, "joules", "joules_error", energy_margin);
        widen(copy, "seconds", "seconds_error", time_margin);
        json_array_append_new(list, copy);
    }
    free(found);
    if (isinf(energy_margin + time_margin))
        json_warn(result, "separate_shards",
                  "shards were not measured side by side, and one found no energy or time for the "
                  "reference, so errors are unknown; search on one GPU");
    else if (json_array_size(parts) > 1)
        json_warn(result, "separate_shards",
                  "shards were not measured side by side, so errors are widened by %.1f%% of the "
                  "energy and %.1f%% of the time; to settle a tie, search those on one GPU",
                  100 * energy_margin, 100 * time_margin);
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
                                          "least_watts",  "untried_count"};
        for (j = 0; j < COUNT_OF(own); j++) {
            json_object_set(shard, own[j], json_object_get(part, own[j]));
            json_object_set_new(result, own[j], json_null());
        }
    }
    json_set_flag(result, "complete", is_complete);
}

/* Only there were the winner and the reference measured side by side. */
static void compare_in_home_shard(json_t *result, const json_t *parts) {
    const json_t *home = json_array_get(parts, 0), *part;
    size_t i;
    json_array_foreach(parts, i, part) {
        home = has_same(part, json_object_get(result, "winner"), "shard") ? part : home;
    }
    json_object_set(result, "device", json_object_get(home, "device"));
    tuning_set_saving(result, home);
}

char *shards_merge(const json_t *parts, json_t **merged) {
    json_t *result = json_deep_copy(json_array_get(parts, 0));
    bool was_merged = tuning_is_merged(result);
    if (!was_merged) {
        json_set_array(result, "warnings");
        describe_parts(result, parts);
        gather(result, parts);
    }
    char *failure = tuning_rank(result);
    if (failure) {
        json_decref(result);
        return failure;
    }
    if (!was_merged)
        compare_in_home_shard(result, parts);
    *merged = result;
    return NULL;
}
