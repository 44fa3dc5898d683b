#include "model/attribution/priors.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* A loop finds the caches and the clocks in another state than the program does. */
static const double loop_deviation = 0.02;

void ergi_priors_free(ergi_priors *priors) {
    free(priors->loops.items);
    free(priors->counted.items);
    free(priors->fills.items);
}

erg_status ergi_priors_add_counted(ergi_priors *priors, size_t key, ergi_expectation above_idle) {
    while (priors->counted.count <= key)
        if (!ERGI_PUSH(&priors->counted, (ergi_expectation){0}))
            return ERGI_OUT_OF_MEMORY();
    priors->counted.items[key] = above_idle;
    return ERG_OK;
}

bool ergi_priors_are_counted(const ergi_priors *priors, size_t key) {
    return key < priors->counted.count && priors->counted.items[key].is_modelled;
}

/* Of the smaller boards of an architecture: too few only bring the prior nearer the time share. */
static double multiprocessors_of(const char *architecture) {
    static const struct {
        const char *architecture;
        double count;
    } known[] = {{"sm_70", 80}, {"sm_80", 108}, {"sm_90", 114}, {"sm_100", 148}};
    for (size_t i = 0; i < ERGI_COUNT_OF(known); i++)
        if (strcmp(architecture, known[i].architecture) == 0)
            return known[i].count;
    return 40;
}

erg_status ergi_priors_set_size(ergi_priors *priors, size_t key, erg_launch_size size,
                                const char *architecture) {
    while (priors->fills.count <= key)
        if (!ERGI_PUSH(&priors->fills, 0))
            return ERGI_OUT_OF_MEMORY();
    /* Above idle, an H100's thin products draw as much as other work that waits for memory. With 96
     * rows they draw half as much again, and from 128 twice as much. */
    double tensor_factor = fmin(fmax(size.tile_side / 64.0, 1), 2);
    priors->fills.items[key] =
        tensor_factor * fmin(size.blocks / multiprocessors_of(architecture), 1);
    return ERG_OK;
}

/* The samples of a replay's steady loop, or else its whole ticks. There may be none. */
static erg_status summarise_loop(ergi_summary *watts, ergi_cells *cells,
                                 const ergi_timeline *timeline, const erg_replay *replay) {
    const ergi_series *samples = &timeline->samples;
    if (ergi_timeline_has_quick_samples(timeline))
        for (size_t i = ERGI_FIRST_FROM(samples, replay->loop_start);
             i < samples->count && samples->items[i].time <= replay->loop_end; i++)
            ergi_summary_add(watts, samples->items[i].value);
    if (watts->count > 0)
        return ERG_OK;
    ERGI_TRY(ergi_cells_build(cells, timeline, replay->loop_start, NAN, replay->loop_end));
    for (size_t i = 0; i < cells->count; i++) {
        const ergi_cell *cell = &cells->items[i];
        if (cell->is_tick && cell->start >= replay->loop_start && cell->end <= replay->loop_end)
            ergi_summary_add(watts, ergi_cell_watts(cell));
    }
    return ERG_OK;
}

static erg_status add_loop(ergi_priors *priors, const erg_replay *replay, ergi_summary watts) {
    while (priors->loops.count <= replay->key)
        if (!ERGI_PUSH(&priors->loops, (ergi_loop){0}))
            return ERGI_OUT_OF_MEMORY();
    double seconds = replay->loop_end - replay->loop_start;
    ergi_loop *loop = &priors->loops.items[replay->key];
    loop->seconds += seconds;
    loop->joules += watts.mean * seconds;
    if (watts.count > 1) /* by Student's t, since a brief loop has four samples */
        loop->variance += ergi_square(ergi_summary_error(&watts) / ERGI_Z95 * seconds);
    loop->launches += (double)replay->launches;
    loop->busy_seconds += (double)replay->launches * replay->launch_seconds;
    return ERG_OK;
}

/* As one launch, in a loop of no length: none of its joules are then taken for idle. */
erg_status ergi_priors_remember(ergi_priors *priors, size_t key, double dynamic_watts,
                                double launch_seconds) {
    /* The kernel may work on other data now, and the chip be warmer. */
    const double deviation = 0.05;
    while (priors->loops.count <= key)
        if (!ERGI_PUSH(&priors->loops, (ergi_loop){0}))
            return ERGI_OUT_OF_MEMORY();
    double joules = dynamic_watts * launch_seconds;
    priors->loops.items[key] = (ergi_loop){.joules = joules,
                                           .variance = ergi_square(deviation * joules),
                                           .launches = 1,
                                           .busy_seconds = launch_seconds};
    return ERG_OK;
}

erg_status ergi_priors_measure_loops(ergi_priors *priors, const ergi_timeline *timeline,
                                     const erg_replay *replays, size_t count) {
    ergi_cells cells = {0};
    erg_status status = ERG_OK;
    for (size_t i = 0; i < count && status == ERG_OK; i++) {
        ergi_summary watts = {0};
        if (replays[i].launches > 0 && replays[i].key < ERG_MAX_ATTRIBUTION_KEYS)
            status = summarise_loop(&watts, &cells, timeline, &replays[i]);
        if (status == ERG_OK && watts.count > 0)
            status = add_loop(priors, &replays[i], watts);
    }
    free(cells.items);
    return status;
}

double ergi_priors_loop_watts(const ergi_priors *priors, size_t key) {
    if (key >= priors->loops.count || priors->loops.items[key].launches == 0)
        return NAN;
    const ergi_loop *loop = &priors->loops.items[key];
    double idle = priors->idle.watts;
    return idle + fmax(0, loop->joules - idle * loop->seconds) / loop->busy_seconds;
}

/* What carries over from a loop is the energy of a launch above idle. That also holds where the
 * power cap slowed the loop, though less surely. */
static ergi_expectation expect_from_loop(const ergi_priors *priors, size_t index,
                                         const ergi_key *key) {
    const ergi_loop *loop = &priors->loops.items[index];
    double looped = ergi_priors_loop_watts(priors, index) - priors->idle.watts;
    double slowdown = loop->busy_seconds / loop->launches / (key->launch_seconds / key->launches);
    double watts = priors->idle.watts + looped * slowdown;
    return (ergi_expectation){ERGI_TERM_EXPECTED, watts,
                              sqrt(ergi_square(1 + loop_deviation * watts) +
                                   ergi_square(looped * (slowdown - 1) / 2) +
                                   loop->variance / ergi_square(loop->busy_seconds)),
                              false};
}

/* A window's known cells, and the work in them. */
typedef struct {
    double joules;
    double seconds;
    double busy_seconds;
    double lowest_watts;
} load;

static double busy_seconds(const ergi_segments *segments, double start, double end) {
    double seconds = 0;
    for (size_t i = ERGI_FIRST_FROM(segments, start);
         i < segments->count && segments->items[i].start < end; i++) {
        const ergi_segment *segment = &segments->items[i];
        seconds += (segment->is_replay ? 1 : 1 - segment->rest) *
                   (fmin(segment->end, end) - fmax(segment->start, start));
    }
    return seconds;
}

/* A context raises idle power, and all work has one. So the highest levels count, and are trusted
 * if they came between pieces of work or after such a rise. One that is over before any work starts
 * was left by an earlier program. */
static void add_idle_level(ergi_priors *priors, const ergi_sweep *sweep, const ergi_cell *cell) {
    const double rise = 1.2;
    double watts = cell->idle_watts;
    ergi_summary *levels = &priors->idle_levels;
    if (cell->end < sweep->first_start && rise * watts < levels->mean) {
        *levels = (ergi_summary){0};
        priors->is_idle_trusted = false;
    }
    if (levels->count > 0 && watts > rise * levels->mean) {
        *levels = (ergi_summary){0};
        priors->is_idle_trusted = true;
    }
    priors->is_idle_trusted |= cell->start > sweep->first_start && cell->end < sweep->last_start;
    if (rise * watts >= levels->mean)
        ergi_summary_add(levels, watts);
}

/* Notes the window's idle levels, and returns its load in and just after work. */
static load follow_idle(ergi_priors *priors, const ergi_sweep *sweep, const ergi_window *window) {
    double settling = ergi_timeline_settling(window->timeline);
    load sum = {.lowest_watts = NAN};
    for (size_t k = 0; k < window->cells.count; k++) {
        const ergi_cell *cell = &window->cells.items[k];
        double watts = ergi_cell_watts(cell);
        if (cell->source == ERGI_CELL_UNKNOWN)
            continue;
        if (busy_seconds(&window->segments, cell->start - settling, cell->end) > 0) {
            sum.joules += cell->joules;
            sum.seconds += ergi_cell_seconds(cell);
            sum.busy_seconds += busy_seconds(&window->segments, cell->start, cell->end);
            sum.lowest_watts = fmin(sum.lowest_watts, watts);
        } else if (fabs(watts - cell->idle_watts) <= 0.03 * cell->idle_watts) {
            /* Other cells only carry a level on. */
            add_idle_level(priors, sweep, cell);
        }
    }
    return sum;
}

static void expect_idle(ergi_priors *priors, const ergi_window *window, load seen) {
    double level = priors->idle_levels.mean;
    double typical = fmin(seen.lowest_watts, erg_typical_idle_watts(&window->timeline->model));
    double watts = priors->is_idle_trusted ? level : fmax(level, typical);
    double deviation = 1 + watts * (priors->is_idle_trusted ? 0.05 : 0.33);
    priors->idle = (ergi_expectation){ERGI_TERM_IDLE, watts, deviation, false};

    /* Where no work could explain what was drawn above a guess, the guess is wrong, and would push
     * the work to its bound. The work then draws anything from the mean to the highest. */
    double gaps = seen.seconds - seen.busy_seconds;
    double most_work = window->fit.highest_watts * seen.busy_seconds;
    if (priors->idle_levels.count > 0 ||
        !(gaps > 1e-6 &&
          seen.joules > ERGI_MOST_OVERSHOOT * most_work + (watts + 2 * deviation) * gaps))
        return;
    double most = seen.joules / seen.seconds;
    double least = (seen.joules - most_work) / gaps;
    priors->idle.watts = (least + most) / 2;
    priors->idle.deviation = fmax(deviation, most - least);
}

/* Joins a key's counters with what its loops say, if anything. */
static void expect_from_counts(ergi_expectation *expected, ergi_expectation counted, double idle) {
    counted.watts += idle;
    if (expected->kind != ERGI_TERM_EXPECTED) {
        *expected = counted;
        return;
    }
    double both = hypot(expected->deviation, counted.deviation);
    expected->watts += (counted.watts - expected->watts) * ergi_square(expected->deviation / both);
    expected->deviation *= counted.deviation / both;
}

/* How hard a key's launches work the GPU, from 0 to 2; NaN if that is unknown. */
static double activity_of(const ergi_priors *priors, const ergi_sweep *sweep, size_t index) {
    /* A launch takes time to fill the GPU and to drain. This is from replays on an H100. */
    const double ramp_seconds = 12e-6;
    const ergi_key *key = &sweep->keys.items[index];
    if (index >= priors->fills.count || priors->fills.items[index] == 0 || key->is_mixed)
        return NAN;
    return priors->fills.items[index] * -expm1(-key->launch_seconds / key->launches / ramp_seconds);
}

/* Divides the window's power above idle among the keys by their activity, and not by time alone. */
static void expect_from_activity(const ergi_priors *priors, const ergi_sweep *sweep,
                                 ergi_window *window, load seen) {
    /* The sensor sees a longer launch by itself. */
    const double longest_brief_seconds = 0.01;
    ergi_term *terms = window->terms.all.items;
    double dynamic = (seen.joules - priors->idle.watts * seen.seconds) / seen.busy_seconds;
    double range = window->fit.highest_watts - window->fit.lowest_watts;
    dynamic = fmin(dynamic, range);
    if (priors->fills.count == 0 || !(seen.busy_seconds > 0 && dynamic > 0))
        return;
    /* The terms have no time yet, and lend the room. */
    for (size_t i = 0; i < window->segments.count; i++) {
        const ergi_segment *segment = &window->segments.items[i];
        for (size_t p = segment->first_part; p < segment->first_part + segment->part_count; p++)
            terms[window->terms.parts[p].term].seconds += window->terms.parts[p].seconds *
                                                          segment->share_per_second *
                                                          (segment->end - segment->start);
    }
    double seconds = 0, active_seconds = 0;
    for (size_t k = 0; k < sweep->keys.count; k++) {
        double own = terms[k * ERGI_TERMS_PER_KEY + ERGI_OWN].seconds;
        double activity = own > 0 ? activity_of(priors, sweep, k) : NAN;
        seconds += activity > 0 ? own : 0;
        active_seconds += activity > 0 ? own * activity : 0;
    }
    for (size_t k = 0; k < sweep->keys.count; k++) {
        const ergi_key *key = &sweep->keys.items[k];
        ergi_term *own = &terms[k * ERGI_TERMS_PER_KEY + ERGI_OWN];
        double activity = own->seconds > 0 ? activity_of(priors, sweep, k) : NAN;
        if (activity > 0)
            own->expected.watts =
                fmin(dynamic * activity * seconds / active_seconds, fmax(activity, 1) * range) -
                dynamic;
        own->expected.is_modelled =
            activity > 0 && key->launch_seconds < longest_brief_seconds * key->launches;
        own->seconds = terms[k * ERGI_TERMS_PER_KEY + ERGI_EXTRA].seconds = 0;
    }
}

void ergi_priors_expect(ergi_priors *priors, const ergi_sweep *sweep, ergi_window *window) {
    load seen = follow_idle(priors, sweep, window);
    expect_idle(priors, window, seen);
    expect_from_activity(priors, sweep, window, seen);
    window->terms.gaps = priors->idle;
    for (size_t k = 0; k < priors->loops.count && k < sweep->keys.count; k++)
        if (priors->loops.items[k].launches > 0 && sweep->keys.items[k].launches > 0)
            window->terms.all.items[k * ERGI_TERMS_PER_KEY + ERGI_OWN].expected =
                expect_from_loop(priors, k, &sweep->keys.items[k]);
    for (size_t k = 0; k < priors->counted.count && k < sweep->keys.count; k++)
        if (priors->counted.items[k].kind == ERGI_TERM_EXPECTED && isfinite(priors->idle.watts))
            expect_from_counts(&window->terms.all.items[k * ERGI_TERMS_PER_KEY + ERGI_OWN].expected,
                               priors->counted.items[k], priors->idle.watts);
}
