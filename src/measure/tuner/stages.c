/* The order of a search: time everything, glance at what could win, halve twice, and hold finals.
 */
#include "base/error.h"
#include "measure/tuner/search.h"

#include <gpuerg_private.h>

#include <math.h>

/* A round visits each finalist twice, forwards and then backwards, so that a steady drift in power
 * falls on all alike. */
enum { MOST_ROUNDS = 3, VISITS_PER_ROUND = 2 };

typedef struct {
    size_t count;
    size_t chosen[ERGI_MOST_FINALISTS + 2]; /* room for the fastest and the reference */
    erg_tune_figures visits[ERGI_MOST_FINALISTS + 2][MOST_ROUNDS * VISITS_PER_ROUND];
} finals;

static erg_status measure(ergi_search *search, size_t index, erg_tune_stage stage) {
    ergi_reply reply;
    ERGI_TRY(ergi_runner_measure(search, index, stage, &reply));
    if (reply.outcome != ERG_TUNE_OUTCOME_VALID)
        return ERG_OK;
    return ergi_journal_add_figures(search, index, stage, ergi_race_allow(stage, reply.figures));
}

static void show(ergi_search *search, erg_tune_stage stage, size_t done, size_t total) {
    search->stage = stage;
    search->done = done;
    search->total = total;
}

/* Returns one that is ready to be timed, or -1. */
static int64_t next_to_time(const ergi_search *search, size_t *pending) {
    int64_t next = -1;
    *pending = 0;
    for (size_t i = 0; i < search->race.count; i++) {
        if (!ergi_search_is_pending(search, i))
            continue;
        ++*pending;
        if (next < 0 && search->builds[i].is_compiled)
            next = (int64_t)i;
    }
    return search->target.runs_on_host && ergi_compilers_are_busy(search) ? -1 : next;
}

/* While the device would wait for the compilers, it glances at the fastest so far. */
static erg_status time_all(ergi_search *search) {
    size_t total, pending, unused;
    next_to_time(search, &total);
    for (;;) {
        int64_t next = next_to_time(search, &pending);
        if (pending == 0)
            return ERG_OK;
        show(search, ERG_TUNE_STAGE_TIMED, total - pending, total);
        erg_tune_stage stage = next < 0 ? ERG_TUNE_STAGE_GLANCE : ERG_TUNE_STAGE_TIMED;
        if (next < 0 && !search->target.sensor_covers_host)
            next = ergi_race_next_glance(&search->race, &unused);
        ERGI_TRY(next < 0 ? ergi_search_wait(search) : measure(search, (size_t)next, stage));
    }
}

static erg_status glance_at_all(ergi_search *search) {
    size_t left;
    int64_t next;
    for (size_t done = 0; (next = ergi_race_next_glance(&search->race, &left)) >= 0; done++) {
        show(search, ERG_TUNE_STAGE_GLANCE, done, done + left);
        ERGI_TRY(measure(search, (size_t)next, ERG_TUNE_STAGE_GLANCE));
    }
    return ERG_OK;
}

static erg_status halve(ergi_search *search, erg_tune_stage stage) {
    size_t chosen[4 * ERGI_MOST_FINALISTS + 1];
    size_t most = (size_t)search->options.finalists << (ERG_TUNE_STAGE_FINAL - stage);
    size_t count = ergi_race_select(&search->race, stage, most, chosen);
    for (size_t i = 0; i < count; i++) {
        show(search, stage, i, count);
        if (search->race.entries[chosen[i]].stage < stage)
            ERGI_TRY(measure(search, chosen[i], stage));
    }
    return ERG_OK;
}

static bool has_failed(const ergi_search *search, size_t index) {
    return search->race.entries[index].outcome > ERG_TUNE_OUTCOME_VALID;
}

static erg_status hold_round(ergi_search *search, finals *f, size_t round) {
    erg_tune_summary *summary = &search->tuning->summary;
    for (size_t turn = 0; turn < VISITS_PER_ROUND * f->count; turn++) {
        bool is_backwards = turn >= f->count;
        size_t place = is_backwards ? 2 * f->count - 1 - turn : turn;
        show(search, ERG_TUNE_STAGE_FINAL, turn, VISITS_PER_ROUND * f->count);
        if (has_failed(search, f->chosen[place]))
            continue;
        ergi_reply reply;
        ERGI_TRY(ergi_runner_measure(search, f->chosen[place], ERG_TUNE_STAGE_FINAL, &reply));
        f->visits[place][VISITS_PER_ROUND * round + is_backwards] = reply.figures;
        summary->warnings |= reply.warnings;
        summary->method = reply.method > summary->method ? reply.method : summary->method;
    }
    for (size_t i = 0; i < f->count; i++)
        if (!has_failed(search, f->chosen[i]))
            ERGI_TRY(ergi_journal_add_figures(
                search, f->chosen[i], ERG_TUNE_STAGE_FINAL,
                ergi_race_pool(f->visits[i], VISITS_PER_ROUND * (round + 1))));
    return ERG_OK;
}

/* More rounds help only while the winner has a rival, and one of the two is imprecise. */
static erg_status is_open(ergi_search *search, const finals *f, bool *open) {
    const ergi_race *race = &search->race;
    int64_t winner;
    ERGI_TRY(erg_tune_rank(race->objective, race->slowdown, race->entries, race->count, &winner));
    bool has_rival = false, is_imprecise = false;
    for (size_t i = 0; i < f->count; i++) {
        const erg_tune_entry *entry = &race->entries[f->chosen[i]];
        double error, score = ergi_race_score(race->objective, ergi_race_latest(entry), &error);
        has_rival |= entry->is_tied;
        if (entry->is_tied || (int64_t)f->chosen[i] == winner)
            is_imprecise |= error > search->options.precision * score;
    }
    *open = has_rival && is_imprecise;
    return ERG_OK;
}

static erg_status hold_finals(ergi_search *search) {
    finals f;
    f.count = ergi_race_select(&search->race, ERG_TUNE_STAGE_FINAL,
                               (size_t)search->options.finalists, f.chosen);
    size_t reference = (size_t)search->tuning->summary.reference;
    bool lacks_reference = true;
    for (size_t i = 0; i < f.count; i++)
        lacks_reference &= f.chosen[i] != reference;
    if (lacks_reference)
        f.chosen[f.count++] = reference;
    bool open = true;
    for (size_t round = 0; round < MOST_ROUNDS && open; round++) {
        ERGI_TRY(hold_round(search, &f, round));
        ERGI_TRY(is_open(search, &f, &open));
    }
    return ERG_OK;
}

static erg_status run_stage(ergi_search *search, erg_tune_stage stage) {
    double start = erg_now();
    erg_status status = stage == ERG_TUNE_STAGE_TIMED    ? time_all(search)
                        : stage == ERG_TUNE_STAGE_GLANCE ? glance_at_all(search)
                        : stage == ERG_TUNE_STAGE_FINAL  ? hold_finals(search)
                                                         : halve(search, stage);
    search->tuning->summary.stage_seconds[stage] += erg_now() - start;
    return status;
}

static size_t count_failures(const ergi_search *search) {
    size_t count = 0;
    for (size_t i = 0; i < search->race.count; i++)
        count += has_failed(search, i);
    return count;
}

erg_status ergi_search_run(ergi_search *search) {
    erg_tune_summary *summary = &search->tuning->summary;
    ERGI_TRY(ergi_runner_open(search));
    summary->framework = search->target.framework;
    if (!search->target.has_sensor)
        search->race.objective = ERG_TUNE_OBJECTIVE_TIME;
    ergi_search_name(search, summary->search_id);
    ERGI_TRY(ergi_journal_open(search));
    search->may_compile = true;
    ERGI_TRY(ergi_runner_prepare(search));
    if (summary->reference < 0)
        return ERG_OK;
    ERGI_TRY(run_stage(search, ERG_TUNE_STAGE_TIMED));
    ergi_compilers_end(search);
    /* One that fails late may have kept others out, so the race is then run again. */
    for (size_t failures = SIZE_MAX; failures != count_failures(search);) {
        failures = count_failures(search);
        for (int stage = ERG_TUNE_STAGE_GLANCE; stage <= ERG_TUNE_STAGE_FINAL; stage++)
            ERGI_TRY(run_stage(search, (erg_tune_stage)stage));
    }
    return ERG_OK;
}
