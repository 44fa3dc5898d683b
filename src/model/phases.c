#include "model/phases.h"

#include "base/error.h"
#include "model/statistics.h"

#include <stdlib.h>

/* Its multiples spread as evenly as any can. */
static const double golden_ratio = 0.6180339887498949;
/* A reading's time is known to within this part of a tick. */
static const double tick_margin = 0.15;

/* Phases of short work are known too roughly for their gaps to tell. */
enum { FEWEST_SHIFTS = 7 };

static double window_of(const ergi_timeline *timeline) {
    return ergi_timeline_seen_share(timeline) * ergi_timeline_resolution(timeline);
}

/* A window that holds 25 periods is off by at most 1% of their swing. */
bool ergi_phases_matter(const ergi_timeline *timeline, double period) {
    return ergi_timeline_seen_share(timeline) < 1 && 25 * period > window_of(timeline);
}

static void add_tick(ergi_tick_line *line, ergi_point sample, double tick_seconds) {
    if (line->latest_time == 0)
        line->first_time = sample.time;
    else
        line->latest_tick += round((sample.time - line->latest_time) / tick_seconds);
    line->latest_time = sample.time;
    /* The others are stamped exactly, or only repeat a value at the nominal period. */
    if (sample.time_error == 0)
        return;
    line->count++;
    line->ticks += line->latest_tick;
    line->times += sample.time - line->first_time;
    line->squares += ergi_square(line->latest_tick);
    line->products += line->latest_tick * (sample.time - line->first_time);
}

static double time_on_line(const ergi_tick_line *line, double tick, double rough_time) {
    const double fewest_ticks = 8;
    if (line->count < fewest_ticks)
        return rough_time;
    double period = (line->count * line->products - line->ticks * line->times) /
                    (line->count * line->squares - ergi_square(line->ticks));
    double time = line->first_time + (line->times - period * line->ticks) / line->count;
    return isfinite(period) ? time + period * tick : rough_time;
}

static int by_phase(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of the integral, from the reading `b` and the gap after it. Noise is how far `b` lies off the
 * line through its neighbours. A change may have come anywhere in the gap, but no faster than the
 * window lets it. */
static double variance_at(double a, double b, double c, double before, double after,
                          double window) {
    double span = before + after;
    double noise = span > 0 ? b - a - (c - a) * before / span : 0;
    double change = (c - b) * fmin(after / window, 1);
    return ergi_square(noise * span / 2) + ergi_square(change * after) / 12;
}

/* The trapezoid rule, around the circle. */
static void integrate(ergi_phases *phases, double window, double period) {
    ergi_phase_reading *readings = phases->readings.items;
    size_t count = phases->readings.count;
    for (ergi_phase_reading *one = readings; one < readings + count; one++) {
        double turns =
            (time_on_line(&phases->line, one->tick, one->time) - one->resumed_at) / period;
        one->phase = turns - floor(turns);
    }
    qsort(readings, count, sizeof *readings, by_phase);
    double variance = 0, widest = 0;
    phases->watts = 0;
    for (size_t i = 0; i < count; i++) {
        const ergi_phase_reading *a = &readings[(i + count - 1) % count], *b = &readings[i],
                                 *c = &readings[(i + 1) % count];
        double before = b->phase - a->phase + (i == 0);
        double gap = c->phase - b->phase + (i + 1 == count);
        phases->watts += gap * (b->watts + c->watts) / 2;
        variance += variance_at(a->watts, b->watts, c->watts, before, gap, window / period);
        widest = fmax(widest, gap);
    }
    /* Even a window of nearly a whole period leaves out a bit that depends on its phase. */
    double allowed = fmin(fmax(window / period, 1.0 / 16), 1.0 / 4);
    phases->has_seen_all = phases->shifts >= FEWEST_SHIFTS && widest <= allowed;
    /* The work may draw anything in a phase that no window has reached. */
    double unseen = phases->shifts ? fmax(0, widest - window / period) : 1;
    phases->watts_error =
        ERGI_Z95 * sqrt(variance) + !phases->has_seen_all * unseen * phases->watts;
}

erg_status ergi_phases_update(ergi_phases *phases, const ergi_timeline *timeline, double resumed_at,
                              double period) {
    const ergi_series *samples = &timeline->samples;
    double tick = ergi_timeline_resolution(timeline);
    double least_age =
        fmax(ergi_timeline_settling(timeline), window_of(timeline)) + tick_margin * tick;
    size_t known = phases->readings.count;
    ergi_tick_line *line = &phases->line;
    for (size_t i = ERGI_FIRST_FROM(samples, fmax(line->latest_time + tick / 2, phases->from));
         i < samples->count; i++) {
        ergi_point sample = samples->items[i];
        add_tick(line, sample, tick);
        if (sample.time < resumed_at + least_age)
            continue;
        ergi_phase_reading reading = {0, sample.time, line->latest_tick, resumed_at, sample.value};
        if (!ERGI_PUSH(&phases->readings, reading))
            return ERGI_OUT_OF_MEMORY();
        phases->wants_shift = sample.time + tick >= resumed_at + least_age + period;
    }
    if (phases->readings.count > known)
        integrate(phases, window_of(timeline), period);
    return ERG_OK;
}

double ergi_phases_shift(ergi_phases *phases, const ergi_timeline *timeline, double now,
                         double period) {
    /* Successive ticks go through the rest of a longer period. */
    double range = fmin(period, ergi_timeline_resolution(timeline));
    phases->wants_shift = false;
    const ergi_tick_line *line = &phases->line;
    double time = time_on_line(line, line->latest_tick, line->latest_time) +
                  fmod(++phases->shifts * golden_ratio, 1) * range;
    return time + ceil((now - time) / range) * range;
}
