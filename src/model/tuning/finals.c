#include "model/tuning/finals.h"

#include "model/tuning/rank.h"

#include <math.h>

static void add_way_back(ergi_finals *f, size_t places) {
    while (places > 0)
        f->turns[f->turn_count++] = f->turns[--places];
}

/* A reference that cannot win is measured once, where the round turns. */
void ergi_finals_start(ergi_finals *finals, const ergi_race *race, size_t most, size_t reference,
                       double precision) {
    size_t chosen[ERGI_MOST_FINALISTS + 2];
    size_t rivals = ergi_race_select(race, ERG_TUNE_STAGE_FINAL, most, chosen);
    *finals = (ergi_finals){.race = race, .precision = precision, .count = rivals};
    bool lacks_reference = true;
    for (size_t i = 0; i < rivals; i++)
        lacks_reference &= chosen[i] != reference;
    if (lacks_reference)
        chosen[finals->count++] = reference;
    for (size_t i = 0; i < finals->count; i++) {
        finals->finalists[i].index = chosen[i];
        finals->turns[finals->turn_count++] = i;
    }
    add_way_back(finals, rivals);
}

/* More visits help only while the rival may be better than the winner by more than the precision,
 * and one of the two is imprecise. */
static bool is_unsettled(const ergi_finals *f, const erg_tune_entry *winner,
                         const erg_tune_entry *rival) {
    double best_error, error;
    double best = ergi_race_score(f->race->objective, ergi_race_latest(winner), &best_error);
    double score = ergi_race_score(f->race->objective, ergi_race_latest(rival), &error);
    return rival->is_tied && best - score + hypot(best_error, error) > f->precision * best &&
           (best_error > f->precision * best || error > f->precision * score);
}

static void plan_round(ergi_finals *f) {
    const ergi_race *race = f->race;
    erg_tune_entry entries[ERGI_MOST_FINALISTS + 2];
    for (size_t i = 0; i < f->count; i++)
        entries[i] = race->entries[f->finalists[i].index];
    int64_t winner = ergi_rank_winner(&(ergi_race){.objective = race->objective,
                                                   .slowdown = race->slowdown,
                                                   .entries = entries,
                                                   .count = f->count});
    f->turn = f->turn_count = 0;
    for (size_t i = 0; winner >= 0 && i < f->count; i++)
        if (is_unsettled(f, &entries[winner], &entries[i]))
            f->turns[f->turn_count++] = i;
    if (f->turn_count > 0)
        f->turns[f->turn_count++] = (size_t)winner;
    add_way_back(f, f->turn_count);
}

int64_t ergi_finals_next(ergi_finals *finals) {
    for (;;) {
        if (finals->turn == finals->turn_count && ++finals->round < ERGI_MOST_ROUNDS)
            plan_round(finals);
        if (finals->turn == finals->turn_count)
            return -1;
        size_t index = finals->finalists[finals->turns[finals->turn++]].index;
        if (finals->race->entries[index].outcome <= ERG_TUNE_OUTCOME_VALID)
            return (int64_t)index;
    }
}

erg_tune_figures ergi_finals_add(ergi_finals *finals, erg_tune_figures visit) {
    ergi_finalist *finalist = &finals->finalists[finals->turns[finals->turn - 1]];
    finalist->visits[finalist->visit_count++] = visit;
    return erg_tune_pool(finalist->visits, finalist->visit_count);
}
