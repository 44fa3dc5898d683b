#include "model/tuning/rank.h"

#include "base/array.h"
#include "base/error.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>

static double score_of(const ergi_race *race, const erg_tune_entry *entry, double *error) {
    double score = ergi_race_score(race->objective, ergi_race_latest(entry), error);
    return entry->outcome == ERG_TUNE_OUTCOME_VALID ? score : NAN;
}

static bool competes(const ergi_race *race, const erg_tune_entry *entry, erg_tune_stage stage) {
    double error;
    return entry->stage >= stage && !isnan(score_of(race, entry, &error));
}

static double seconds_limit(const ergi_race *race, erg_tune_stage stage) {
    double fastest = INFINITY;
    for (size_t i = 0; race->objective == ERG_TUNE_OBJECTIVE_ENERGY_WITHIN && i < race->count; i++)
        if (competes(race, &race->entries[i], stage))
            fastest = fmin(fastest, ergi_race_latest(&race->entries[i])->seconds);
    return (1 + race->slowdown) * fastest;
}

static int64_t find_winner(const ergi_race *race, erg_tune_stage stage, double limit) {
    int64_t winner = -1;
    double best = INFINITY, error;
    for (size_t i = 0; i < race->count; i++) {
        const erg_tune_entry *entry = &race->entries[i];
        if (competes(race, entry, stage) && ergi_race_latest(entry)->seconds <= limit &&
            score_of(race, entry, &error) < best) {
            best = score_of(race, entry, &error);
            winner = (int64_t)i;
        }
    }
    return winner;
}

static void mark_ties(const ergi_race *race, const erg_tune_entry *winner, double limit) {
    double best_error, best = score_of(race, winner, &best_error);
    for (erg_tune_entry *entry = race->entries; entry < race->entries + race->count; entry++) {
        const erg_tune_figures *figures = ergi_race_latest(entry);
        double error, score = score_of(race, entry, &error);
        entry->is_tied = entry != winner && !isnan(score) &&
                         !(score - best > hypot(error, best_error)) &&
                         !(figures->seconds - figures->seconds_error > limit);
    }
}

int64_t ergi_rank_winner(const ergi_race *race) {
    for (int stage = ERG_TUNE_STAGE_FINAL; stage >= ERG_TUNE_STAGE_TIMED; stage--) {
        double limit = seconds_limit(race, (erg_tune_stage)stage);
        int64_t winner = find_winner(race, (erg_tune_stage)stage, limit);
        if (winner >= 0) {
            mark_ties(race, &race->entries[winner], limit);
            return winner;
        }
    }
    return -1;
}

static int by_time_then_energy(const void *a, const void *b) {
    const erg_tune_figures *x = ergi_race_latest(*(erg_tune_entry *const *)a);
    const erg_tune_figures *y = ergi_race_latest(*(erg_tune_entry *const *)b);
    if (x->seconds != y->seconds)
        return x->seconds < y->seconds ? -1 : 1;
    return (x->joules > y->joules) - (x->joules < y->joules);
}

static erg_status mark_front(erg_tune_entry *entries, size_t count) {
    erg_tune_entry **known = calloc(count + 1, sizeof(erg_tune_entry *));
    if (!known)
        return ERGI_OUT_OF_MEMORY();
    size_t known_count = 0;
    for (erg_tune_entry *entry = entries; entry < entries + count; entry++)
        if (entry->outcome == ERG_TUNE_OUTCOME_VALID &&
            !isnan(ergi_race_latest(entry)->joules + ergi_race_latest(entry)->seconds))
            known[known_count++] = entry;
    qsort(known, known_count, sizeof(erg_tune_entry *), by_time_then_energy);
    double least = INFINITY;
    for (size_t i = 0; i < known_count; i++) {
        known[i]->is_on_front = ergi_race_latest(known[i])->joules < least;
        least = fmin(least, ergi_race_latest(known[i])->joules);
    }
    free(known);
    return ERG_OK;
}

erg_status erg_tune_rank(erg_tune_objective objective, double slowdown, erg_tune_entry *entries,
                         size_t count, int64_t *winner) {
    ERGI_REQUIRE(winner);
    *winner = -1;
    if (count)
        ERGI_REQUIRE(entries);
    if (!erg_tune_objective_name(objective) || !(slowdown >= 0))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "the objective is unknown, or the slowdown is negative");
    for (size_t i = 0; i < count; i++) {
        if (!erg_tune_stage_name(entries[i].stage))
            return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "entry %zu has no known stage", i);
        entries[i].is_tied = entries[i].is_on_front = false;
    }
    if (count == 0)
        return ERG_OK;
    const ergi_race race = {
        .objective = objective, .slowdown = slowdown, .entries = entries, .count = count};
    *winner = ergi_rank_winner(&race);
    return mark_front(entries, count);
}

#define NAME_OF(value, ...)                                                                        \
    static const char *const names[] = {__VA_ARGS__};                                              \
    return (size_t)(value) < ERGI_COUNT_OF(names) ? names[value] : NULL

const char *erg_tune_objective_name(erg_tune_objective objective) {
    NAME_OF(objective, "energy", "time", "energy_delay", "energy_within");
}

const char *erg_tune_stage_name(erg_tune_stage stage) {
    NAME_OF(stage, "timed", "glance", "short", "long", "final");
}

const char *erg_tune_outcome_name(erg_tune_outcome outcome) {
    NAME_OF(outcome, "not_run", "valid", "compile_failed", "cannot_launch", "wrong_output",
            "crashed", "hung");
}
