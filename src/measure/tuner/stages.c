/* The order of a search: time everything, read the power of what could win, halve twice, and hold
 * finals. The rules for who goes on are in model/tuning/. */
#include "base/error.h"
#include "measure/tuner/search.h"

#include <gpuerg_private.h>

#include <math.h>

/* What the stages after the first take, and the most of a time limit that is kept for them. */
static const double finalist_seconds = 2.4, reference_seconds = 0.6, most_reserve = 0.5;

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

/* Whether a stage has to end, so that those after it fit in the time limit. */
static bool is_overdue(const ergi_search *search, erg_tune_stage stage) {
    static const double reserve_after[ERG_TUNE_STAGE_COUNT] = {1, 0.85, 0.7, 0.55, 0.1};
    double reserve = fmin(most_reserve * search->options.max_seconds,
                          finalist_seconds * search->options.finalists + reference_seconds);
    return erg_now() > search->deadline - reserve_after[stage] * reserve;
}

/* While the device would wait for the compilers, it reads the power of the fastest so far. A guide
 * needs those readings, so there they go first. */
static erg_status time_all(ergi_search *search) {
    int64_t ready;
    size_t total = ergi_compilers_backlog(search, &ready) + search->trials_left, unused;
    for (size_t left; (left = ergi_compilers_backlog(search, &ready) + search->trials_left) > 0 &&
                      !is_overdue(search, ERG_TUNE_STAGE_TIMED);) {
        show(search, ERG_TUNE_STAGE_TIMED, total > left ? total - left : 0, total);
        if (search->target.runs_on_host && ergi_compilers_are_busy(search))
            ready = -1;
        int64_t unread = (ready < 0 || search->guide) && !search->target.sensor_covers_host
                             ? ergi_race_next_to_read(&search->race, &unused)
                             : -1;
        ERGI_TRY(unread >= 0  ? measure(search, (size_t)unread, ERG_TUNE_STAGE_GLANCE)
                 : ready >= 0 ? measure(search, (size_t)ready, ERG_TUNE_STAGE_TIMED)
                              : ergi_search_wait(search));
    }
    ergi_compilers_end(search);
    return ERG_OK;
}

static erg_status read_all(ergi_search *search) {
    size_t left;
    int64_t next;
    for (size_t done = 0; (next = ergi_race_next_to_read(&search->race, &left)) >= 0 &&
                          (done == 0 || !is_overdue(search, ERG_TUNE_STAGE_GLANCE));
         done++) {
        show(search, ERG_TUNE_STAGE_GLANCE, done, done + left);
        ERGI_TRY(measure(search, (size_t)next, ERG_TUNE_STAGE_GLANCE));
    }
    return ERG_OK;
}

static erg_status halve(ergi_search *search, erg_tune_stage stage) {
    size_t chosen[4 * ERGI_MOST_FINALISTS + 1];
    size_t most = (size_t)search->options.finalists << (ERG_TUNE_STAGE_FINAL - stage);
    size_t count = ergi_race_select(&search->race, stage, most, chosen);
    for (size_t i = 0; i < count && (i == 0 || !is_overdue(search, stage)); i++) {
        show(search, stage, i, count);
        if (search->race.entries[chosen[i]].stage < stage)
            ERGI_TRY(measure(search, chosen[i], stage));
    }
    return ERG_OK;
}

static erg_status hold_finals(ergi_search *search) {
    erg_tune_summary *summary = &search->tuning->summary;
    ergi_finals finals;
    ergi_finals_start(&finals, &search->race, (size_t)search->options.finalists,
                      (size_t)summary->reference, search->options.precision);
    for (int64_t next; (next = ergi_finals_next(&finals)) >= 0;) {
        if (finals.round + finals.turn > 1 && is_overdue(search, ERG_TUNE_STAGE_FINAL))
            break;
        show(search, ERG_TUNE_STAGE_FINAL, finals.turn - 1, finals.turn_count);
        ergi_reply reply;
        ERGI_TRY(ergi_runner_measure(search, (size_t)next, ERG_TUNE_STAGE_FINAL, &reply));
        if (reply.outcome != ERG_TUNE_OUTCOME_VALID)
            continue;
        summary->warnings |= reply.warnings;
        summary->method = reply.method > summary->method ? reply.method : summary->method;
        ERGI_TRY(ergi_journal_add_figures(search, (size_t)next, ERG_TUNE_STAGE_FINAL,
                                          ergi_finals_add(&finals, reply.figures)));
    }
    return ERG_OK;
}

static erg_status run_stage(ergi_search *search, erg_tune_stage stage) {
    double start = erg_now();
    erg_status status = stage == ERG_TUNE_STAGE_TIMED    ? time_all(search)
                        : stage == ERG_TUNE_STAGE_GLANCE ? read_all(search)
                        : stage == ERG_TUNE_STAGE_FINAL  ? hold_finals(search)
                                                         : halve(search, stage);
    search->tuning->summary.stage_seconds[stage] += erg_now() - start;
    return status;
}

static size_t count_failures(const ergi_search *search) {
    size_t count = 0;
    for (size_t i = 0; i < search->race.count; i++)
        count += search->race.entries[i].outcome > ERG_TUNE_OUTCOME_VALID;
    return count;
}

/* Those that were resumed count towards a limit. */
static erg_status plan_trials(ergi_search *search) {
    const erg_tune_options *options = &search->options;
    size_t resumed = search->tuning->summary.resumed_count;
    size_t pending = ergi_search_count_pending(search);
    double most = options->max_trials ? (double)options->max_trials : INFINITY;
    if (options->max_share > 0)
        most = fmin(most, ceil(options->max_share * (double)(pending + resumed)));
    search->trials_left = (size_t)fmin((double)pending, fmax(0, most - (double)resumed));
    if (search->trials_left == pending && isinf(search->deadline))
        return ERG_OK;
    ERGI_TRY(ergi_guide_create(&search->race, resumed, &search->guide));
    for (size_t i = 0; i < search->race.count; i++)
        if (!ergi_search_is_pending(search, i))
            ergi_guide_exclude(search->guide, i);
    /* The reference is a trial too, whatever the guide thinks of it. */
    size_t reference = 0;
    while (!search->tuning->space.shapes.items[reference].may_be_reference)
        reference++;
    search->trials_left -= search->trials_left > 0 && ergi_search_is_pending(search, reference);
    ergi_guide_exclude(search->guide, reference);
    return ERG_OK;
}

static erg_status enter_reference(ergi_search *search) {
    size_t reference = (size_t)search->tuning->summary.reference;
    if (!search->guide || search->race.entries[reference].outcome != ERG_TUNE_OUTCOME_NOT_RUN)
        return ERG_OK;
    ergi_guide_exclude(search->guide, reference);
    return measure(search, reference, ERG_TUNE_STAGE_TIMED);
}

erg_status ergi_search_run(ergi_search *search) {
    erg_tune_summary *summary = &search->tuning->summary;
    ERGI_TRY(ergi_runner_open(search));
    summary->framework = search->target.framework;
    if (!search->target.has_sensor)
        search->race.objective = ERG_TUNE_OBJECTIVE_TIME;
    ERGI_TRY(ergi_search_name(search));
    ERGI_TRY(ergi_journal_open(search));
    ERGI_TRY(plan_trials(search));
    search->may_compile = true;
    ERGI_TRY(ergi_runner_prepare(search));
    if (summary->reference < 0)
        return ERG_OK;
    ERGI_TRY(enter_reference(search));
    ERGI_TRY(run_stage(search, ERG_TUNE_STAGE_TIMED));
    /* One that fails late may have kept others out, so the race is then run again. */
    for (size_t failures = SIZE_MAX; failures != count_failures(search);) {
        failures = count_failures(search);
        for (int stage = ERG_TUNE_STAGE_GLANCE; stage <= ERG_TUNE_STAGE_FINAL; stage++)
            ERGI_TRY(run_stage(search, (erg_tune_stage)stage));
    }
    return ERG_OK;
}
