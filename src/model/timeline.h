/* What one sensor has shown lately: its readings, cleaned and placed in time. */
#ifndef ERGI_MODEL_TIMELINE_H
#define ERGI_MODEL_TIMELINE_H

#include "model/counter_check.h"
#include "model/polled_power.h"
#include "model/response.h"
#include "model/tick_clock.h"

#include <gpuerg/analysis.h>

/* A tick of the counter. Every type here starts with its time, for ergi_first_from(). */
typedef struct {
    double time;
    double time_error; /* standard deviation */
    double slip;       /* how far the clock's phase jumped since the tick before */
    double joules;     /* since the tick before; NaN where the counter restarted or stood still */
    unsigned reads;    /* of the counter in that time */
} ergi_tick;

/* In a timeline's set of warnings, for ERG_READING_SLOWDOWN. */
#define ERGI_SLOWDOWN UINT32_C(0x80000000)

/* A new counter value, whose tick is not yet placed. */
typedef struct {
    double after; /* the start of the last read that lacked it */
    double read_start;
    double read_end;
    double held_until; /* the start of the last read that showed it */
    double joules;
    unsigned reads; /* since the step before */
} ergi_step;

typedef struct {
    erg_sensor_model model;
    ergi_tick_clock clock;
    ERGI_ARRAY(ergi_step) unplaced;
    ERGI_ARRAY(ergi_tick) ticks;
    ergi_series samples;     /* watts */
    ergi_series utilization; /* 0 to 1 */
    ergi_series warnings;    /* each set holds until the next */
    ergi_series rejected;    /* watts that the board cannot draw, from either source */
    ergi_polled_power polled;
    ergi_counter_check check;
    ergi_drain_check drain;
    double punctual_stamp; /* of the latest sample that came on the samples' clock */
    unsigned clock_misses; /* by how many those that missed it have lately outnumbered the others */
    double counter;        /* as last read */
    unsigned reads;        /* since its latest change */
    double carried_joules; /* from steps that could not be placed */
    unsigned carried_reads;
    double resumed_at;  /* after the latest suspend; NaN before any */
    bool has_restarted; /* at its latest change */
    double oldest;      /* the times of the first and the latest reading; NaN before any */
    double newest;
    bool is_shared; /* the measured program has been seen in another's company */
} ergi_timeline;

erg_status ergi_timeline_init(ergi_timeline *timeline, const erg_sensor_model *model);
void ergi_timeline_free(ergi_timeline *timeline);

/* A reading that makes no sense counts as a failed one. */
erg_status ergi_timeline_add(ergi_timeline *timeline, const erg_reading *reading);

/* Keeps one entry of each kind from before `time`. */
void ergi_timeline_forget_before(ergi_timeline *timeline, double time);

/* Not one that stands still, or a false or drained one that the power readings replace. */
bool ergi_timeline_uses_counter(const ergi_timeline *timeline);

/* Whether the board can draw that much. */
bool ergi_timeline_is_plausible(const ergi_timeline *timeline, double watts);

/* Whether each sample is the mean of at most the time since the one before. Then it is the energy
 * of that time, and nothing is interpolated. */
bool ergi_timeline_holds_samples(const ergi_timeline *timeline);

/* The responses of the power samples, and of whatever gives the energy now. */
ergi_response ergi_timeline_sample_response(const ergi_timeline *timeline);
ergi_response ergi_timeline_response(const ergi_timeline *timeline);

/* The time after which work no longer shows in the energy, but for under a percent. */
double ergi_timeline_settling(const ergi_timeline *timeline);

/* The variance of the energy of work that lasts `seconds`, from one edge of `step_watts`. */
double ergi_timeline_edge_variance(const ergi_timeline *timeline, double step_watts,
                                   double seconds);

/* The finest step in which the energy is known. */
double ergi_timeline_resolution(const ergi_timeline *timeline);

/* Whether the samples are quick enough to show what happens within a tick. */
bool ergi_timeline_has_quick_samples(const ergi_timeline *timeline);

/* The part of the time that the source of the energy sees: 1, or less for readings that each show
 * only a part of their period. Work that beats with that period can hide in the rest. */
double ergi_timeline_seen_share(const ergi_timeline *timeline);

/* That of samples with this response and period. */
double ergi_sampled_share(ergi_response response, double period);

/* By how much the mean power of sampled time can be wrong, for what the samples do not see or for
 * their drift. No length of time reduces it. `idle_watts` may be NaN. */
double ergi_timeline_unseen_watts(const ergi_timeline *timeline, double mean_watts,
                                  double idle_watts, double peak_watts);

/* Up to when the energy is known from its best source; -infinity at first. */
double ergi_timeline_horizon(const ergi_timeline *timeline);

/* How far the readings reach: samples go on beyond the counter's latest tick. */
double ergi_timeline_reach(const ergi_timeline *timeline);

/* Whether the sensor has shown enough of work that ended at `end` to measure it. */
bool ergi_timeline_has_settled(const ergi_timeline *timeline, double end);

#endif
