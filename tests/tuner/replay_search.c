/* replay_search CONFIGURATIONS PARAMETERS TRIALS AHEAD SEED
 *
 * Lets the guide search a space whose scores are known, with AHEAD choices awaiting their results,
 * as under that many compilers. Standard input has the space's levels as uint16, and then its
 * scores as doubles, with NaN for a failure. Prints each choice. */
#include "model/tuning/guide.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void reveal(erg_tune_entry *entry, double score) {
    entry->outcome = isnan(score) ? ERG_TUNE_OUTCOME_CANNOT_LAUNCH : ERG_TUNE_OUTCOME_VALID;
    entry->figures[ERG_TUNE_STAGE_TIMED] = (erg_tune_figures){score, 0, NAN, NAN};
}

static bool search(const ergi_race *race, const double *scores, size_t trials, size_t ahead,
                   uint64_t seed) {
    ergi_guide *guide = NULL;
    int64_t *chosen = calloc(trials, sizeof *chosen);
    bool is_ready = chosen && ergi_guide_create(race, seed, &guide) == ERG_OK;
    for (size_t i = 0; is_ready && i < trials && (chosen[i] = ergi_guide_next(guide)) >= 0; i++) {
        printf("%lld\n", (long long)chosen[i]);
        if (i >= ahead)
            reveal(&race->entries[chosen[i - ahead]], scores[chosen[i - ahead]]);
    }
    ergi_guide_destroy(guide);
    free(chosen);
    return is_ready;
}

int main(int argc, char **argv) {
    enum { CONFIGURATIONS, PARAMETERS, TRIALS, AHEAD, SEED, ARGUMENTS };
    if (argc != 1 + ARGUMENTS)
        return 2;
    size_t given[ARGUMENTS];
    for (int i = 0; i < ARGUMENTS; i++)
        given[i] = strtoull(argv[1 + i], NULL, 10);
    size_t count = given[CONFIGURATIONS], row_bytes = given[PARAMETERS] * sizeof(uint16_t);
    uint16_t *levels = calloc(count, row_bytes);
    double *scores = calloc(count, sizeof *scores);
    const ergi_race race = {.objective = ERG_TUNE_OBJECTIVE_TIME,
                            .entries = calloc(count, sizeof(erg_tune_entry)),
                            .count = count,
                            .levels = levels,
                            .parameter_count = given[PARAMETERS]};
    bool has_searched = levels && scores && race.entries &&
                        fread(levels, row_bytes, count, stdin) == count &&
                        fread(scores, sizeof *scores, count, stdin) == count &&
                        search(&race, scores, given[TRIALS], given[AHEAD], given[SEED]);
    free(levels);
    free(scores);
    free(race.entries);
    return !has_searched;
}
