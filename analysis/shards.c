#include "analysis/shards.h"

#include "analysis/tuning.h"
#include "common/arena.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Runs that were not interleaved differ by at least this much: one board drifts as it warms, and
 * two boards differ in their sensors and their silicon. */
static const double same_board_margin = 0.01, other_board_margin = 0.05;

/* Against the parts before it. Texts are interned, and every NaN is the same. */
static char *check_part(const char *path, const tuning_result *parts, const tuning_result *part) {
    FOR_FIELDS (field, &tuning_type)
        if (field->rule == TAKE_SAME &&
            memcmp(&FIELD_AT(char, part, field), &FIELD_AT(char, parts, field),
                   field_size(field)) != 0)
            return text_format("%s is from a different search than the first file: its %s differs",
                               path, field->key);
    for (const tuning_result *other = parts; other < part; other++)
        if (other->shard == part->shard)
            return text_format("%s repeats shard %" PRId64, path, part->shard);
    return NULL;
}

static const char *board_of(const tuning_result *part) {
    return part->device ? part->device->tags[TAG_DEVICE] : "";
}

typedef struct {
    double energy, time;
} margins;

/* Every shard measured the reference, so its spread shows how far they disagree. */
static margins disagreement_of(const tuning_result *parts, size_t count) {
    margins least = {NAN, NAN}, most = least, floor = {same_board_margin, same_board_margin};
    for (const tuning_result *part = parts; part < parts + count; part++) {
        if (strcmp(board_of(part), board_of(parts)) != 0)
            floor.energy = other_board_margin;
        if (!part->reference)
            continue;
        const erg_tune_figures *figures = &part->reference->figures;
        least = (margins){fmin(least.energy, figures->joules), fmin(least.time, figures->seconds)};
        most = (margins){fmax(most.energy, figures->joules), fmax(most.time, figures->seconds)};
    }
    return count > 1 ? (margins){fmax(floor.energy, most.energy / least.energy - 1),
                                 fmax(floor.time, most.time / least.time - 1)}
                     : (margins){0, 0};
}

static double widened(double error, double by) {
    error = hypot(error, by);
    return isfinite(error) ? error : NAN;
}

/* Of the copies of the reference, a failure counts first, and then the latest stage. */
static bool replaces(const tuning_configuration *copy, const tuning_configuration *other) {
    return !other ||
           (other->outcome == ERG_TUNE_OUTCOME_VALID &&
            (copy->outcome != ERG_TUNE_OUTCOME_VALID || other->stage != ERG_TUNE_STAGE_FINAL));
}

static void gather(tuning_result *result, const tuning_result *parts, size_t count,
                   margins margin) {
    size_t total = (size_t)result->configuration_count, distinct = 0;
    tuning_configuration **found = xalloc(total * sizeof(tuning_configuration *));
    for (const tuning_result *part = parts; part < parts + count; part++)
        for (tuning_configuration *it = part->configurations;
             it < part->configurations + part->count; it++) {
            it->shard = part->shard;
            distinct += !found[it->index];
            if (replaces(it, found[it->index]))
                found[it->index] = it;
        }
    result->configurations = arena_keep(xalloc(distinct * sizeof *result->configurations));
    result->count = 0;
    for (size_t i = 0; i < total; i++) {
        if (!found[i])
            continue;
        tuning_configuration copy = *found[i];
        erg_tune_figures *figures = &copy.figures;
        figures->joules_error = widened(figures->joules_error, margin.energy * figures->joules);
        figures->seconds_error = widened(figures->seconds_error, margin.time * figures->seconds);
        result->configurations[result->count++] = copy;
    }
    free(found);
}

static void warn(tuning_result *result, const tuning_result *parts, size_t count, margins margin) {
    warning_list *list = &result->warnings;
    if ((int64_t)count != result->shard_count)
        warnings_add(list, "missing_shards",
                     "only %zu of the %" PRId64
                     " shards are here, so a better configuration may be missing",
                     count, result->shard_count);
    for (size_t i = 0; i < count; i++)
        warnings_add_new(list, parts[i].warnings);
    if (isinf(margin.energy + margin.time))
        warnings_add(
            list, "separate_shards",
            "shards were not measured side by side, and one found no energy or time for the "
            "reference, so errors are unknown; search on one GPU");
    else if (count > 1)
        warnings_add(
            list, "separate_shards",
            "shards were not measured side by side, so errors are widened by %.1f%% of the "
            "energy and %.1f%% of the time; to settle a tie, search those on one GPU",
            100 * margin.energy, 100 * margin.time);
}

/* What the parts share, without what each has of its own. */
static tuning_result start_from(const tuning_result *parts, size_t count) {
    tuning_result result = *parts;
    result.shape |= OF_SHARDS;
    result.shards = (record_list){parts, count};
    result.shard = result.resumed_count = result.untried_count = -1;
    result.wall_seconds = result.least_watts = NAN;
    result.stage_seconds = NULL;
    result.warnings = (warning_list){0};
    result.complete = (int64_t)count == result.shard_count;
    for (size_t i = 0; i < count; i++)
        result.complete &= parts[i].complete;
    return result;
}

static char *merge(const tuning_result *parts, size_t count, tuning_result *result) {
    margins margin = disagreement_of(parts, count);
    *result = start_from(parts, count);
    gather(result, parts, count, margin);
    warn(result, parts, count, margin);
    char *failure = tuning_rank(result);
    /* Only there were the winner and the reference measured side by side. */
    const tuning_result *home = parts;
    for (size_t i = 0; result->winner && i < count; i++)
        home = parts[i].shard == result->winner->shard ? &parts[i] : home;
    result->device = home->device;
    tuning_set_saving(result, home);
    return failure;
}

char *shards_merge(const char *const *paths, size_t count, tuning_result *merged) {
    tuning_result *parts = arena_keep(xalloc(count * sizeof *parts));
    for (size_t i = 0; i < count; i++) {
        char *failure = tuning_read(paths[i], &parts[i]);
        if (failure || (failure = check_part(paths[i], parts, &parts[i])))
            return failure;
        if (count > 1 && parts[i].shape & OF_SHARDS)
            return text_format("%s is already merged: give it alone, or only the shards", paths[i]);
    }
    *merged = *parts;
    return merged->shape & OF_SHARDS ? tuning_rank(merged) : merge(parts, count, merged);
}
