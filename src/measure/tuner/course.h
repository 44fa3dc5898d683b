/* The stages of a search once its entries have been timed: read the power of what could win, halve
 * twice, and hold finals. The rules for who goes on are in model/tuning/. */
#ifndef ERGI_MEASURE_TUNER_COURSE_H
#define ERGI_MEASURE_TUNER_COURSE_H

#include "model/tuning/race.h"

typedef struct {
    ergi_race *race;
    const erg_tune_options *options;
    double deadline;
    double *stage_seconds; /* each stage adds its time there */
    /* A failure of the entry goes into its outcome. */
    erg_status (*measure)(void *user, size_t index, erg_tune_stage stage,
                          erg_tune_figures *figures);
    /* Puts figures into the entry. */
    erg_status (*keep)(void *user, size_t index, erg_tune_stage stage, erg_tune_figures figures);
    void *user;
    erg_tune_stage stage; /* these three are for the progress */
    size_t done, total;
} ergi_course;

/* Checks the options that a course follows, and fills in their defaults. */
erg_status ergi_course_read_options(erg_tune_options *ours, const erg_tune_options *options);

void ergi_course_show(ergi_course *course, erg_tune_stage stage, size_t done, size_t total);

/* Whether a stage has to end, so that those after it fit in the time limit. */
bool ergi_course_is_overdue(const ergi_course *course, erg_tune_stage stage);

/* At a stage before the finals. */
erg_status ergi_course_measure(ergi_course *course, size_t index, erg_tune_stage stage);

erg_status ergi_course_run(ergi_course *course, size_t reference);

#endif
