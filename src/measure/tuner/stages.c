/* A search of kernels: compile and time them, and then follow the course. */
#include "base/error.h"
#include "measure/tuner/search.h"

#include <math.h>

static erg_status take_figures(void *user, size_t index, erg_tune_stage stage,
                               erg_tune_figures *figures) {
    ergi_search *search = user;
    erg_tune_summary *summary = &search->tuning->summary;
    ergi_reply reply;
    ERGI_TRY(ergi_runner_measure(search, index, stage, &reply));
    *figures = reply.figures;
    if (stage == ERG_TUNE_STAGE_FINAL && reply.outcome == ERG_TUNE_OUTCOME_VALID) {
        summary->warnings |= reply.warnings;
        summary->method = reply.method > summary->method ? reply.method : summary->method;
    }
    return ERG_OK;
}

static erg_status keep_figures(void *search, size_t index, erg_tune_stage stage,
                               erg_tune_figures figures) {
    return ergi_journal_add_figures(search, index, stage, figures);
}

/* While the device would wait for the compilers, it reads the power of the fastest so far. A guide
 * needs those readings, so there they go first. */
static erg_status time_all(ergi_search *search) {
    ergi_course *course = &search->course;
    int64_t ready;
    size_t total = ergi_compilers_backlog(search, &ready) + search->trials_left, unused;
    for (size_t left; (left = ergi_compilers_backlog(search, &ready) + search->trials_left) > 0 &&
                      !ergi_course_is_overdue(course, ERG_TUNE_STAGE_TIMED);) {
        ergi_course_show(course, ERG_TUNE_STAGE_TIMED, total > left ? total - left : 0, total);
        if (search->target.runs_on_host && ergi_compilers_are_busy(search))
            ready = -1;
        int64_t unread = (ready < 0 || search->guide) && !search->target.sensor_covers_host
                             ? ergi_race_next_to_read(&search->race, &unused)
                             : -1;
        ERGI_TRY(unread >= 0  ? ergi_course_measure(course, (size_t)unread, ERG_TUNE_STAGE_GLANCE)
                 : ready >= 0 ? ergi_course_measure(course, (size_t)ready, ERG_TUNE_STAGE_TIMED)
                              : ergi_search_wait(search));
    }
    ergi_compilers_end(search);
    return ERG_OK;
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
    return ergi_course_measure(&search->course, reference, ERG_TUNE_STAGE_TIMED);
}

erg_status ergi_search_run(ergi_search *search) {
    erg_tune_summary *summary = &search->tuning->summary;
    search->course =
        (ergi_course){&search->race, &search->options, search->deadline, summary->stage_seconds,
                      take_figures,  keep_figures,     .user = search};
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
    double start = erg_now();
    erg_status status = time_all(search);
    summary->stage_seconds[ERG_TUNE_STAGE_TIMED] = erg_now() - start;
    ERGI_TRY(status);
    return ergi_course_run(&search->course, (size_t)summary->reference);
}
