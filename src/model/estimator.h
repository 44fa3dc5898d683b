/* The one estimator, for regions and for kernels: it follows a timeline for any length of time in
 * flat memory. Every few seconds the oldest cells are folded: the work claims their energy, once,
 * and they are dropped. Folding follows the readings alone, so a recording repeats it. It waits
 * for a minute when a program first works on a shared board. */
#ifndef ERGI_MODEL_ESTIMATOR_H
#define ERGI_MODEL_ESTIMATOR_H

#include "model/heat.h"
#include "model/split.h"
#include "model/tally.h"
#include "model/window.h"

/* The column whose error each of a tally's sources stands for. */
typedef struct {
    uint64_t keys[ERGI_MAX_ORDER];
    size_t taken; /* in turn, so far */
} ergi_error_sources;

typedef struct {
    ergi_timeline *timeline;
    const ergi_work_ops *ops;
    void *work;
    ergi_periods replays; /* time that is no part of the work */
    double folded_until;  /* -infinity before the first fold */
    double last_idle_watts;
    ergi_heat folded_heat;
    ergi_error_sources sources;
    ergi_split split;
    ergi_window window;
    ergi_heat window_heat;  /* with that of the current window's open cells */
    bool is_window_current; /* clear it when the work changes */
} ergi_estimator;

/* The timeline and the work stay where they are, and are their owner's to free. */
void ergi_estimator_init(ergi_estimator *estimator, ergi_timeline *timeline,
                         const ergi_work_ops *ops, void *work);
void ergi_estimator_free(ergi_estimator *estimator);

/* May fold, so the work has to be known up to the reading. */
erg_status ergi_estimator_add_reading(ergi_estimator *estimator, const erg_reading *reading);
erg_status ergi_estimator_add_replay(ergi_estimator *estimator, double start, double end);

/* Fits the window to the readings so far, with all unfolded cells open. */
erg_status ergi_estimator_update(ergi_estimator *estimator);

/* Turns a tally's energy into the measured program's own, if that can be told on this board. */
erg_energy ergi_estimator_own(const ergi_estimator *estimator, const ergi_tally *tally,
                              erg_energy energy);

/* It is the program's own. */
erg_energy ergi_estimator_work_energy(const ergi_estimator *estimator, const ergi_tally *tally);

#endif
