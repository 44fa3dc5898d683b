/* What a span, a label or a kernel has been given so far. Tallies of different cells add up. */
#ifndef ERGI_MODEL_TALLY_H
#define ERGI_MODEL_TALLY_H

#include "model/matrix.h"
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
    double unbent_joules;  /* at the regression's unbent powers, and without any residual */
    double heating_joules; /* those above the chip's warmth: see heat.h */
    double variance;       /* of the errors that average out */
    /* Standard deviations, of the errors that do not. Those of the fitted powers are kept by their
     * independent sources, so that in a sum of tallies they cancel or add up as they should. */
    float power_errors[ERGI_MAX_ORDER];
    double noise_error;    /* the part of those that is from noise, */
    double noise_variance; /* and the sum of its squares */
    double pooled_error;   /* from being given the power of other work */
    double aliasing_error; /* from work in step with the samples: see aliasing.h */
    double read_watts;     /* the sum of the power at each read of the counter */
    double idle_joules;
    double idle_seconds;       /* for which the idle power is known */
    double others_idle_joules; /* of `joules`, those of other programs */
    double others_work_joules;
    double others_bias; /* a standard deviation */
    double others_variance;
    double peak_watts;
    double compared_counted_joules; /* where both the counter and the samples tell */
    double compared_sampled_joules;
    int64_t sample_count;
    uint32_t warnings;
} ergi_tally;

void ergi_tally_add(ergi_tally *sum, const ergi_tally *part);

/* Adds the part `share`, 0 to 1, of the tally's time. */
void ergi_tally_add_share(ergi_tally *sum, const ergi_tally *part, double share);

/* Takes out of the power errors what averages out over the fits. Comes after the last claim. */
void ergi_tally_average_noise(ergi_tally *tally);

/* Counts the samples from `start` to `end`, and notes the highest. */
void ergi_tally_add_samples(ergi_tally *tally, const ergi_timeline *timeline, double start,
                            double end);

/* The energy of a stretch of time, as a monitor sees it. */
erg_energy ergi_tally_energy(const ergi_tally *tally, const ergi_timeline *timeline);

/* The energy of labelled work. `heat_share` is from heat.h. */
erg_energy ergi_tally_work_energy(const ergi_tally *tally, const ergi_timeline *timeline,
                                  double heat_share);

/* Takes the other programs' part out of the tally's energy. */
void ergi_tally_keep_own(const ergi_tally *tally, erg_energy *energy);

/* Leaves it the board's, with an error that spans what may have been other programs'. */
void ergi_tally_allow_for_others(const ergi_tally *tally, erg_energy *energy);

#endif
