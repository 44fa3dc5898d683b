/* A search of candidates that the caller runs, such as a Python function's. */
#include "base/error.h"
#include "measure/tuner/course.h"
#include "model/tuning/guide.h"
#include "model/tuning/space.h"

#include <gpuerg_private.h>

#include <math.h>

static erg_status take_figures(void *user, size_t index, erg_tune_stage stage,
                               erg_tune_figures *figures) {
    const erg_tune_candidates *self = user;
    const erg_tune_figures *latest = ergi_race_latest(&self->entries[index]);
    *figures = (erg_tune_figures){NAN, NAN, NAN, NAN};
    ERGI_TRY(self->measure(index, stage, latest->joules / latest->seconds, figures, self->user));
    if (isnan(figures->seconds))
        self->entries[index].outcome = ERG_TUNE_OUTCOME_CRASHED;
    return ERG_OK;
}

static erg_status keep_figures(void *user, size_t index, erg_tune_stage stage,
                               erg_tune_figures figures) {
    erg_tune_entry *entry = &((const erg_tune_candidates *)user)->entries[index];
    entry->outcome = ERG_TUNE_OUTCOME_VALID;
    entry->stage = stage > entry->stage ? stage : entry->stage;
    entry->figures[stage] = figures;
    return ERG_OK;
}

/* A guide goes by energy, so each is read as soon as it is timed. */
static erg_status time_guided(ergi_course *course, ergi_guide *guide, size_t reference) {
    for (size_t i = 0; i <= reference; i++)
        ergi_guide_exclude(guide, i);
    size_t trials_left = course->options->max_trials ? course->options->max_trials : SIZE_MAX;
    for (int64_t next = (int64_t)reference; next >= 0; next = ergi_guide_next(guide)) {
        ERGI_TRY(ergi_course_measure(course, (size_t)next, ERG_TUNE_STAGE_TIMED));
        int64_t unread = ergi_race_next_to_read(course->race, &(size_t){0});
        if (unread >= 0)
            ERGI_TRY(ergi_course_measure(course, (size_t)unread, ERG_TUNE_STAGE_GLANCE));
        if (--trials_left == 0 || ergi_course_is_overdue(course, ERG_TUNE_STAGE_TIMED))
            break;
    }
    return ERG_OK;
}

static erg_status time_all(ergi_course *course, size_t reference) {
    if (!course->options->max_trials && isinf(course->deadline)) {
        for (size_t i = reference; i < course->race->count; i++)
            ERGI_TRY(ergi_course_measure(course, i, ERG_TUNE_STAGE_TIMED));
        return ERG_OK;
    }
    ergi_guide *guide;
    ERGI_TRY(ergi_guide_create(course->race, 0, &guide));
    erg_status status = time_guided(course, guide, reference);
    ergi_guide_destroy(guide);
    return status;
}

erg_status erg_tune_race(const erg_tune_candidates *candidates, const erg_tune_options *options,
                         int64_t *winner) {
    ERGI_REQUIRE(candidates);
    erg_tune_candidates self = *candidates;
    if (self.reference >= self.count || self.parameter_count > ERGI_MOST_PARAMETERS)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "a search needs a reference, and at most %d parameters",
                         ERGI_MOST_PARAMETERS);
    erg_tune_options ours;
    ERGI_TRY(ergi_course_read_options(&ours, options));
    for (size_t i = 0; i < self.count; i++) {
        self.entries[i] = ergi_race_blank_entry();
        self.entries[i].outcome =
            i < self.reference ? ERG_TUNE_OUTCOME_CRASHED : ERG_TUNE_OUTCOME_NOT_RUN;
    }
    ergi_race race = {ours.objective, ours.slowdown, .entries = self.entries,
                      self.count,     self.levels,   self.parameter_count};
    double stage_seconds[ERG_TUNE_STAGE_COUNT] = {0};
    ergi_course course = {
        &race,         &ours,        ours.max_seconds > 0 ? erg_now() + ours.max_seconds : INFINITY,
        stage_seconds, take_figures, keep_figures,
        .user = &self};
    ERGI_TRY(time_all(&course, self.reference));
    ERGI_TRY(ergi_course_run(&course, self.reference));
    return erg_tune_rank(race.objective, race.slowdown, race.entries, race.count, winner);
}
