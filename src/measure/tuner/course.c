#include "measure/tuner/course.h"

#include "base/error.h"
#include "base/sized.h"
#include "model/tuning/finals.h"

#include <math.h>

/* What the stages after the first take, and the most of a time limit that is kept for them. */
static const double finalist_seconds = 2.4, reference_seconds = 0.6, most_reserve = 0.5;

erg_status ergi_course_read_options(erg_tune_options *ours, const erg_tune_options *options) {
    ERGI_TRY(ERGI_SIZED_READ(ours, options));
    if (!erg_tune_objective_name(ours->objective))
        return ERGI_INVALID("%d is not an objective", (int)ours->objective);
    if (!(ours->slowdown >= 0 && ours->precision >= 0 && ours->timeout_seconds >= 0 &&
          ours->max_seconds >= 0 && ours->max_share >= 0))
        return ERGI_INVALID("a search's slowdown, precision and limits cannot be negative");
    if (ours->finalists < 0 || ours->finalists > ERGI_MOST_FINALISTS)
        return ERGI_INVALID("a search can have 1 to %d finalists", ERGI_MOST_FINALISTS);
    ours->precision = ours->precision > 0 ? ours->precision : 0.01;
    ours->finalists = ours->finalists ? ours->finalists : 3;
    return ERG_OK;
}

static bool has_failed(const ergi_course *course, size_t index) {
    return course->race->entries[index].outcome > ERG_TUNE_OUTCOME_VALID;
}

erg_status ergi_course_measure(ergi_course *course, size_t index, erg_tune_stage stage) {
    erg_tune_figures figures;
    ERGI_TRY(course->measure(course->user, index, stage, &figures));
    if (has_failed(course, index))
        return ERG_OK;
    return course->keep(course->user, index, stage, ergi_race_allow(stage, figures));
}

void ergi_course_show(ergi_course *course, erg_tune_stage stage, size_t done, size_t total) {
    course->stage = stage;
    course->done = done;
    course->total = total;
}

bool ergi_course_is_overdue(const ergi_course *course, erg_tune_stage stage) {
    static const double reserve_after[ERG_TUNE_STAGE_COUNT] = {1, 0.85, 0.7, 0.55, 0.1};
    double reserve = fmin(most_reserve * course->options->max_seconds,
                          finalist_seconds * course->options->finalists + reference_seconds);
    return erg_now() > course->deadline - reserve_after[stage] * reserve;
}

static erg_status read_all(ergi_course *course) {
    size_t left;
    int64_t next;
    for (size_t done = 0; (next = ergi_race_next_to_read(course->race, &left)) >= 0 &&
                          (done == 0 || !ergi_course_is_overdue(course, ERG_TUNE_STAGE_GLANCE));
         done++) {
        ergi_course_show(course, ERG_TUNE_STAGE_GLANCE, done, done + left);
        ERGI_TRY(ergi_course_measure(course, (size_t)next, ERG_TUNE_STAGE_GLANCE));
    }
    return ERG_OK;
}

static erg_status halve(ergi_course *course, erg_tune_stage stage) {
    size_t chosen[4 * ERGI_MOST_FINALISTS + 1];
    size_t most = (size_t)course->options->finalists << (ERG_TUNE_STAGE_FINAL - stage);
    size_t count = ergi_race_select(course->race, stage, most, chosen);
    for (size_t i = 0; i < count && (i == 0 || !ergi_course_is_overdue(course, stage)); i++) {
        ergi_course_show(course, stage, i, count);
        if (course->race->entries[chosen[i]].stage < stage)
            ERGI_TRY(ergi_course_measure(course, chosen[i], stage));
    }
    return ERG_OK;
}

static erg_status hold_finals(ergi_course *course, size_t reference) {
    ergi_finals finals;
    ergi_finals_start(&finals, course->race, (size_t)course->options->finalists, reference,
                      course->options->precision);
    for (int64_t next; (next = ergi_finals_next(&finals)) >= 0;) {
        if (finals.round + finals.turn > 1 && ergi_course_is_overdue(course, ERG_TUNE_STAGE_FINAL))
            break;
        ergi_course_show(course, ERG_TUNE_STAGE_FINAL, finals.turn - 1, finals.turn_count);
        erg_tune_figures visit;
        ERGI_TRY(course->measure(course->user, (size_t)next, ERG_TUNE_STAGE_FINAL, &visit));
        if (!has_failed(course, (size_t)next))
            ERGI_TRY(course->keep(course->user, (size_t)next, ERG_TUNE_STAGE_FINAL,
                                  ergi_finals_add(&finals, visit)));
    }
    return ERG_OK;
}

static erg_status run_stage(ergi_course *course, erg_tune_stage stage, size_t reference) {
    double start = erg_now();
    erg_status status = stage == ERG_TUNE_STAGE_GLANCE  ? read_all(course)
                        : stage == ERG_TUNE_STAGE_FINAL ? hold_finals(course, reference)
                                                        : halve(course, stage);
    course->stage_seconds[stage] += erg_now() - start;
    return status;
}

static size_t count_failures(const ergi_course *course) {
    size_t count = 0;
    for (size_t i = 0; i < course->race->count; i++)
        count += has_failed(course, i);
    return count;
}

erg_status ergi_course_run(ergi_course *course, size_t reference) {
    /* One that fails late may have kept others out, so the race is then run again. */
    for (size_t failures = SIZE_MAX; failures != count_failures(course);) {
        failures = count_failures(course);
        for (int stage = ERG_TUNE_STAGE_GLANCE; stage <= ERG_TUNE_STAGE_FINAL; stage++)
            ERGI_TRY(run_stage(course, (erg_tune_stage)stage, reference));
    }
    return ERG_OK;
}
