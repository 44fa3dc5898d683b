#include "model/tick_clock.h"

#include "model/statistics.h"

#include <math.h>
#include <string.h>

/* The guess for a counter that turns out to step, although it was thought not to. */
static const double default_period = 0.1;
/* How far a device's crystal and the host's may differ: a measured period holds this well. */
static const double crystal_error = 1e-4;
/* And any other: an A100's is 1.2% longer than the usual one. */
static const double nominal_error = 0.03;
/* A counter that shows one value for this long has stopped. */
static const double frozen_after = 1.2;
static const double longest_probe_spacing = 20;
/* Between reads of a counter that is always current, when all detail is wanted, and otherwise. */
static const double continuous_spacing = 0.02;
static const double relaxed_continuous_spacing = 0.1;
/* Learning takes a read every few milliseconds. Where it fails and few reads are wanted, it gets
 * this much of every so many seconds. */
static const double learning_attempt = 2;
static const double learning_attempt_spacing = 60;
/* Where every tick is wanted, it gets the first so many attempts' time, and then one in as many. */
static const double eager_attempts = 5;
/* Reads within this time are close, however short the period. */
static const double close_reads = 0.01;

enum { SIGHTINGS_TO_CONFIRM = 2, SIGHTINGS_TO_MEASURE = 5, CHANGES_WHEN_CONTINUOUS = 6 };

ergi_tick_clock ergi_tick_clock_start(double nominal_period, bool is_period_exact) {
    double period = nominal_period > 0 ? nominal_period : default_period;
    return (ergi_tick_clock){
        .state = nominal_period > 0 ? ERGI_CLOCK_LEARNING : ERGI_CLOCK_CONTINUOUS,
        .nominal_period = period,
        .is_period_exact = is_period_exact,
        .period = period,
        .poll_until = -INFINITY,
        .read_start = NAN,
        .read_end = NAN,
        .changed_after = -INFINITY,
    };
}

double ergi_tick_before(const ergi_tick_clock *clock, double time) {
    return clock->phase + floor((time - clock->phase) / clock->period) * clock->period;
}

double ergi_tick_drift(const ergi_tick_clock *clock, double tick) {
    if (clock->is_period_exact)
        return 0;
    return hypot(clock->phase_error,
                 clock->period_error * (tick - clock->best_known) / clock->period);
}

double ergi_tick_tolerance(const ergi_tick_clock *clock) {
    return fmin(0.004, clock->period / 6);
}

double ergi_tick_surely_shown(const ergi_tick_clock *clock, double tick) {
    return tick + 3 * ergi_tick_tolerance(clock);
}

/* Fits a line through the sightings from `first` on, numbered by `period`. With `trusted`, the
 * slope stays near the nominal period. Locks the clock if the line passes through every bracket. */
static bool fit_line(ergi_tick_clock *clock, size_t first, double period, bool trusted) {
    const ergi_sighting *seen = clock->sightings + first;
    size_t count = clock->sighting_count - first;
    double number[ERGI_MAX_SIGHTINGS] = {0};
    for (size_t i = count - 1; i > 0; i--) {
        double ticks = round((seen[i].time - seen[i - 1].time) / period);
        if (ticks < 1 || (seen[i].follows_previous && ticks != 1))
            return false;
        number[i - 1] = number[i] - ticks;
    }
    /* Offsets from the numbered line keep the sums small. */
    double origin = seen[count - 1].time;
    double w = 0;
    double wn = 0;
    double prior_error = clock->is_period_exact ? crystal_error : nominal_error;
    double wnn = trusted ? 1 / ergi_square(prior_error * period) : 0;
    double wt = 0;
    double wnt = wnn * (clock->nominal_period - period);
    for (size_t i = 0; i < count; i++) {
        double weight = 3 / ergi_square(fmax(seen[i].half_width, 0.0005));
        double offset = seen[i].time - origin - number[i] * period;
        w += weight;
        wn += weight * number[i];
        wnn += weight * number[i] * number[i];
        wt += weight * offset;
        wnt += weight * number[i] * offset;
    }
    double information = wnn - wn * wn / w;
    double correction = (wnt - wn * wt / w) / information;
    if (trusted && fabs((period + correction) / clock->nominal_period - 1) > 3 * nominal_error)
        return false;
    double phase = origin + (wt - correction * wn) / w;
    for (size_t i = 0; i < count; i++) {
        double miss = fabs(seen[i].time - phase - number[i] * (period + correction));
        if (!(miss <= seen[i].half_width + fmin(0.001, period / 20)))
            return false;
    }
    clock->state = ERGI_CLOCK_LOCKED;
    clock->period = period + correction;
    clock->period_error = 1 / sqrt(information);
    clock->phase = phase;
    clock->phase_error = 1 / sqrt(w);
    clock->best_known = phase + wn / w * clock->period;
    clock->sighting_count = count;
    memmove(clock->sightings, seen, count * sizeof *seen);
    return true;
}

/* The mean time between ticks that were seen in a row; NaN if there are too few. */
static double observed_period(const ergi_tick_clock *clock, size_t first) {
    ergi_summary steps = {0};
    for (size_t i = first + 1; i < clock->sighting_count; i++)
        if (clock->sightings[i].follows_previous)
            ergi_summary_add(&steps, clock->sightings[i].time - clock->sightings[i - 1].time);
    return steps.count >= SIGHTINGS_TO_MEASURE - 1 ? steps.mean : NAN;
}

/* Keeps the nominal period until the sightings reject it. */
static bool fit_from(ergi_tick_clock *clock, size_t first) {
    if (fit_line(clock, first, clock->is_period_exact ? clock->nominal_period : clock->period,
                 true))
        return true;
    if (clock->sighting_count - first < SIGHTINGS_TO_MEASURE)
        return false;
    double observed = observed_period(clock, first);
    return fit_line(clock, first, clock->period, false) ||
           (observed > 0 && fit_line(clock, first, observed, false));
}

/* A tick that came late is no reason to forget the clock, if the next one is on time. */
static bool fit_without_late_tick(ergi_tick_clock *clock) {
    ergi_tick_clock trial = *clock;
    ergi_sighting newest = trial.sightings[--trial.sighting_count];
    newest.follows_previous = false;
    trial.sightings[trial.sighting_count - 1] = newest;
    if (!fit_from(&trial, 0))
        return false;
    *clock = trial;
    return true;
}

/* Keeps as many sightings as agree. A few would agree by chance, so they do not count. */
static void fit(ergi_tick_clock *clock) {
    size_t count = clock->sighting_count;
    if (count >= SIGHTINGS_TO_CONFIRM && fit_from(clock, 0))
        return;
    if (count >= SIGHTINGS_TO_MEASURE && fit_without_late_tick(clock))
        return;
    for (size_t first = 1; first + SIGHTINGS_TO_MEASURE <= count; first++)
        if (fit_from(clock, first))
            return;
    clock->state = ERGI_CLOCK_LEARNING;
}

static void add_sighting(ergi_tick_clock *clock, double after, double before) {
    if (clock->sighting_count == ERGI_MAX_SIGHTINGS)
        memmove(clock->sightings, clock->sightings + 1,
                --clock->sighting_count * sizeof *clock->sightings);
    clock->sightings[clock->sighting_count++] =
        (ergi_sighting){(after + before) / 2, (before - after) / 2, clock->watched_closely};
    clock->watched_closely = true;
    fit(clock);
}

/* The prediction is good for about as long as the sightings behind it span. */
static double probe_due(const ergi_tick_clock *clock) {
    double latest = clock->sightings[clock->sighting_count - 1].time;
    double spanned = latest - clock->sightings[0].time;
    double trusted = ergi_tick_tolerance(clock) / 3 / clock->period_error * clock->period;
    return latest +
           fmin(fmin(fmax(3 * spanned, 4 * clock->period), trusted), longest_probe_spacing);
}

static bool contradicts(const ergi_tick_clock *clock, double start, double end, bool changed) {
    double tolerance = ergi_tick_tolerance(clock);
    if (start > probe_due(clock) + longest_probe_spacing)
        return true;
    if (changed)
        return ergi_tick_before(clock, end + tolerance) < clock->read_start - tolerance;
    return ergi_tick_before(clock, start - tolerance) > clock->read_end + tolerance;
}

static void update_state(ergi_tick_clock *clock, double start, double end, bool changed) {
    if (clock->still_seconds > fmax(frozen_after, 3 * clock->period))
        clock->state = ERGI_CLOCK_FROZEN;
    else if (clock->quick_changes >= CHANGES_WHEN_CONTINUOUS && clock->state != ERGI_CLOCK_LOCKED)
        clock->state = ERGI_CLOCK_CONTINUOUS;
    else if (clock->state == ERGI_CLOCK_FROZEN ||
             (clock->state == ERGI_CLOCK_CONTINUOUS && clock->still_seconds > 0.005) ||
             (clock->state == ERGI_CLOCK_LOCKED && contradicts(clock, start, end, changed)))
        clock->state = ERGI_CLOCK_LEARNING;
}

static void count_time(ergi_tick_clock *clock, double since_read) {
    bool is_learning = clock->state == ERGI_CLOCK_LEARNING;
    bool is_locked = clock->state == ERGI_CLOCK_LOCKED;
    bool goes_on = since_read < learning_attempt;
    clock->learning_seconds = is_learning && goes_on ? clock->learning_seconds + since_read : 0;
    clock->locked_seconds = is_locked ? clock->locked_seconds + since_read : 0;
    bool is_unsteady = is_learning || (is_locked && clock->locked_seconds < learning_attempt);
    clock->unsteady_seconds = is_unsteady && goes_on ? clock->unsteady_seconds + since_read : 0;
}

void ergi_tick_clock_observe(ergi_tick_clock *clock, double start, double end, bool changed) {
    if (!isnan(clock->read_start)) {
        bool is_close = end - clock->read_start <= fmax(clock->period / 4, close_reads);
        /* A read that was held up may have its new value from its very end. */
        double shown_by = clock->still_seconds > 0 ? clock->read_start : clock->read_end;
        clock->still_seconds = changed ? 0 : clock->still_seconds + start - shown_by;
        clock->changed_after = changed ? clock->read_start : clock->changed_after;
        clock->quick_changes = changed && is_close ? clock->quick_changes + 1 : 0;
        count_time(clock, start - clock->read_start);
        update_state(clock, start, end, changed);
        bool is_stepping = clock->state == ERGI_CLOCK_LEARNING || clock->state == ERGI_CLOCK_LOCKED;
        /* A read that follows another change may have missed a tick between them. */
        if (changed && is_close && is_stepping && clock->quick_changes == 1)
            add_sighting(clock, clock->read_start, end);
        else if (changed)
            clock->watched_closely = false;
    }
    clock->read_start = start;
    clock->read_end = end;
}

static double next_locked_read(const ergi_tick_clock *clock, double spacing) {
    double tolerance = ergi_tick_tolerance(clock);
    double tick = ergi_tick_before(clock, clock->read_end + 2 * tolerance);
    bool is_at_tick = clock->read_start < tick + tolerance;
    /* The tick has yet to show: stay with it, for a sighting. */
    if (is_at_tick && clock->still_seconds > 0)
        return clock->read_end + tolerance / 4;
    /* The new value may be this tick's or the one before's: another read settles it. */
    if (is_at_tick && clock->changed_after < tick - clock->period + tolerance)
        return ergi_tick_surely_shown(clock, tick) + tolerance / 4;
    if (clock->read_end >= probe_due(clock) - clock->period)
        return tick + clock->period - 2 * tolerance;
    /* An H100 answers slowly for 15 ms after a tick. Read after that for a quick result, and
     * otherwise half way between two ticks, where the tick is certain. */
    double ticks = floor(fmin(spacing, probe_due(clock) - tick) / clock->period + 0.01);
    return tick + (ticks < 2 ? clock->period + fmin(5 * tolerance, clock->period / 3)
                             : (ticks + 0.5) * clock->period);
}

static double next_close_read(const ergi_tick_clock *clock) {
    return clock->read_end + fmin(clock->period / 25, 0.004);
}

static double next_learning_read(const ergi_tick_clock *clock, double spacing) {
    /* A slow clock needs a few of its ticks. */
    double attempt = fmax(learning_attempt, 2 * SIGHTINGS_TO_MEASURE * clock->period);
    if (spacing >= clock->period &&
        fmod(clock->learning_seconds, learning_attempt_spacing) > attempt)
        return clock->read_end + spacing;
    /* Too far apart for a sighting, which would be so vague as to fit any clock. */
    double cycle = eager_attempts * attempt, seconds = clock->unsteady_seconds;
    if (spacing < clock->period && seconds > cycle && fmod(seconds, cycle) > attempt)
        return clock->read_end + 1.2 * fmax(clock->period / 4, close_reads);
    return next_close_read(clock);
}

double ergi_tick_clock_next_read(const ergi_tick_clock *clock, double spacing) {
    if (isnan(clock->read_end))
        return -INFINITY;
    if (clock->read_end < clock->poll_until)
        return next_close_read(clock);
    switch (clock->state) {
    case ERGI_CLOCK_LOCKED: return next_locked_read(clock, spacing);
    case ERGI_CLOCK_LEARNING: return next_learning_read(clock, spacing);
    case ERGI_CLOCK_FROZEN: return clock->read_end + 1;
    case ERGI_CLOCK_CONTINUOUS: break;
    }
    return clock->read_end + fmin(fmax(spacing, continuous_spacing), relaxed_continuous_spacing);
}
