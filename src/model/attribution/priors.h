/* What is known of a trace's powers apart from the readings beside it: a key's from its loops,
 * its hardware counters and its launches' size, and that of the gaps, in which nothing runs. */
#ifndef ERGI_MODEL_ATTRIBUTION_PRIORS_H
#define ERGI_MODEL_ATTRIBUTION_PRIORS_H

#include "model/attribution/sweep.h"
#include "model/statistics.h"

#include <gpuerg_private.h>

/* A key's replays together. */
typedef struct {
    double seconds;
    double joules;
    double variance; /* of the joules: samples catch the ripple of a loop's pauses */
    double launches;
    double busy_seconds;
} ergi_loop;

/* Starts as {0}. */
typedef struct {
    ERGI_ARRAY(ergi_loop) loops;          /* of each key, up to the last that has any */
    ERGI_ARRAY(ergi_expectation) counted; /* likewise, above idle */
    ERGI_ARRAY(double) fills; /* likewise: as against plain work on the whole GPU; or 0 */
    ergi_summary idle_levels; /* since the last rise */
    bool is_idle_trusted;
    ergi_expectation idle; /* as of the latest window */
} ergi_priors;

void ergi_priors_free(ergi_priors *priors);

erg_status ergi_priors_add_counted(ergi_priors *priors, size_t key, ergi_expectation above_idle);
bool ergi_priors_are_counted(const ergi_priors *priors, size_t key);

erg_status ergi_priors_set_size(ergi_priors *priors, size_t key, erg_launch_size size,
                                const char *architecture);

/* `timeline` has the whole run, since a loop also speaks for the launches before it. */
erg_status ergi_priors_measure_loops(ergi_priors *priors, const ergi_timeline *timeline,
                                     const erg_replay *replays, size_t count);

erg_status ergi_priors_remember(ergi_priors *priors, size_t key, double dynamic_watts,
                                double launch_seconds);

/* The power of a key's launches in its loops; NaN if it has none that could be measured. */
double ergi_priors_loop_watts(const ergi_priors *priors, size_t key);

/* As in ergi_work_ops. */
void ergi_priors_expect(ergi_priors *priors, const ergi_sweep *sweep, ergi_window *window);

#endif
