/* What a span or a label has been given so far. Tallies of different cells add up. */
#ifndef ERGI_MODEL_TALLY_H
#define ERGI_MODEL_TALLY_H

#include "model/timeline.h"

/* Starts as {0}. */
typedef struct {
    double seconds;
    double seen_seconds;       /* in cells of known energy */
    double sampled_seconds;    /* of those, in cells that only samples cover */
    double shared_seconds;     /* of those, in cells where other work ran too */
    double concurrent_seconds; /* of those, beside another launch */
    double throttled_seconds;  /* of those, in cells with ERG_WARNING_THROTTLED */
    double joules;
    double variance;    /* of the errors that average out */
    double power_error; /* the standard deviation from the classes' powers, which does not */
    double idle_joules;
    double idle_seconds; /* for which the idle power is known */
    double peak_watts;
    double compared_counted_joules; /* where both the counter and the samples tell */
    double compared_sampled_joules;
    int64_t sample_count;
    uint32_t warnings;
} ergi_tally;

void ergi_tally_add(ergi_tally *sum, const ergi_tally *part);

/* Counts the samples from `start` to `end`, and notes the highest. */
void ergi_tally_add_samples(ergi_tally *tally, const ergi_timeline *timeline, double start,
                            double end);

/* The energy of a stretch of time, as a monitor sees it. */
erg_energy ergi_tally_energy(const ergi_tally *tally, const ergi_timeline *timeline);

/* The energy of labelled work. `heat_share` is from heat.h. */
erg_energy ergi_tally_work_energy(const ergi_tally *tally, const ergi_timeline *timeline,
                                  double heat_share);

#endif
