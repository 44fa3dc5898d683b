#include "model/attribution/sweep.h"

#include "base/error.h"

#include <gpuerg/attribution.h>
#include <stdlib.h>

/* Stretches that are too short for any sensor to place are gathered, which bounds the segments. */
static const double longest_gathered = 0.00025;
static const double gathering_seconds = 0.001;
/* A crowd of keys cannot be told apart by time anyway, so it gathers for longer. */
static const double crowd_seconds = 0.004;
static const uint32_t crowd = 64;
/* For this long after work, the sensor shows its tail and then the power between work. */
static const double tail_seconds = 0.15;

enum {
    MOST_ACCOUNTS = 2 * ERG_MAX_ATTRIBUTION_KEYS,
    MOST_RUNNING = 4096, /* a CUDA context runs up to 128 kernels at once */
};

ergi_sweep ergi_sweep_start(void) {
    return (ergi_sweep){.now = -INFINITY, .first_start = INFINITY};
}

void ergi_sweep_free(ergi_sweep *sweep) {
    free(sweep->accounts.items);
    free(sweep->keys.items);
    free(sweep->segments.items);
    free(sweep->parts.items);
    free(sweep->running.items);
}

erg_status ergi_sweep_add_account(ergi_sweep *sweep, size_t key) {
    if (sweep->accounts.count == MOST_ACCOUNTS)
        return ERGI_INVALID("an attribution has at most %d accounts", MOST_ACCOUNTS);
    while (sweep->keys.count <= key)
        if (!ERGI_PUSH(&sweep->keys, (ergi_key){0}))
            return ERGI_OUT_OF_MEMORY();
    return ERGI_PUSH(&sweep->accounts, (ergi_account){.key = key}) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

/* To the latest segment, for which there is room. */
static void add_part(ergi_sweep *sweep, ergi_account *account, size_t kind, double seconds) {
    ergi_segment *segment = &sweep->segments.items[sweep->segments.count - 1];
    ergi_key *key = &sweep->keys.items[account->key];
    uint32_t term = (uint32_t)(account->key * ERGI_TERMS_PER_KEY + kind);
    account->seconds[kind] += seconds;
    key->seconds[kind] += seconds;
    size_t last = key->last_part[kind];
    if (last >= segment->first_part && last < sweep->parts.count &&
        sweep->parts.items[last].term == term) {
        sweep->parts.items[last].seconds += (float)seconds;
        return;
    }
    key->last_part[kind] = sweep->parts.count;
    sweep->parts.items[sweep->parts.count++] = (ergi_part){term, (float)seconds};
    segment->part_count++;
}

static bool has_room(const ergi_segment *segment, double until) {
    return until - segment->start <=
           (segment->part_count < crowd ? gathering_seconds : crowd_seconds);
}

/* Gives the time up to `until` to the running work, and lets go of what ends there. */
static void add_stretch(ergi_sweep *sweep, double until) {
    ergi_segments *segments = &sweep->segments;
    size_t running = sweep->running.count;
    double seconds = until - sweep->now;
    bool is_short = seconds < longest_gathered;
    if (!is_short || !sweep->is_gathering ||
        !has_room(&segments->items[segments->count - 1], until))
        segments->items[segments->count++] =
            (ergi_segment){.start = sweep->now, .first_part = sweep->parts.count};
    sweep->is_gathering = is_short;
    ergi_segment *segment = &segments->items[segments->count - 1];
    segment->end = until;
    segment->is_work |= running > 0;
    segment->rest += running > 0 ? 0 : seconds; /* in seconds, until it is cut */
    if (running == 0 && sweep->now > sweep->first_start)
        sweep->tail_seconds += seconds < tail_seconds ? seconds : tail_seconds;
    double own = running > 0 ? seconds / (double)running : 0;
    sweep->running.count = 0;
    for (size_t i = 0; i < running; i++) {
        ergi_running work = sweep->running.items[i];
        add_part(sweep, &sweep->accounts.items[work.account], ERGI_OWN, own);
        if (running > 1)
            add_part(sweep, &sweep->accounts.items[work.account], ERGI_EXTRA, seconds - own);
        if (work.end > until)
            sweep->running.items[sweep->running.count++] = work;
    }
    sweep->now = until;
}

static erg_status advance(ergi_sweep *sweep, double time) {
    while (sweep->now < time) {
        double until = time;
        for (size_t i = 0; i < sweep->running.count; i++)
            until = sweep->running.items[i].end < until ? sweep->running.items[i].end : until;
        if (!ERGI_RESERVE(&sweep->segments, sweep->segments.count + 1) ||
            !ERGI_RESERVE(&sweep->parts,
                          sweep->parts.count + sweep->running.count * ERGI_TERMS_PER_KEY))
            return ERGI_OUT_OF_MEMORY();
        add_stretch(sweep, until);
    }
    return ERG_OK;
}

erg_status ergi_sweep_add_work(ergi_sweep *sweep, size_t account, double start, double end) {
    ERGI_TRY(advance(sweep, start));
    if (sweep->running.count == MOST_RUNNING)
        return ERGI_INVALID("over %d pieces of work run at once", MOST_RUNNING);
    if (!ERGI_PUSH(&sweep->running, (ergi_running){end, account}))
        return ERGI_OUT_OF_MEMORY();
    ergi_key *key = &sweep->keys.items[sweep->accounts.items[account].key];
    key->launches++;
    key->launch_seconds += end - start;
    sweep->first_start = start < sweep->first_start ? start : sweep->first_start;
    sweep->last_start = start;
    return ERG_OK;
}

erg_status ergi_sweep_finish(ergi_sweep *sweep) {
    return advance(sweep, INFINITY);
}

erg_status ergi_sweep_cut(const ergi_sweep *sweep, ergi_window *window, double start, double end) {
    ergi_terms *terms = &window->terms;
    size_t term_count = sweep->keys.count * ERGI_TERMS_PER_KEY;
    size_t first = ERGI_FIRST_FROM(&sweep->segments, nextafter(start, INFINITY));
    if (!ERGI_RESERVE(&terms->all, term_count) ||
        !ERGI_RESERVE(&window->segments, sweep->segments.count - first + 1))
        return ERGI_OUT_OF_MEMORY();
    for (size_t t = 0; t < term_count; t++)
        terms->all.items[terms->all.count++] = (ergi_term){
            .key = t + 1,
            .expected.kind = t % ERGI_TERMS_PER_KEY == ERGI_OWN ? ERGI_TERM_WORK : ERGI_TERM_EXTRA,
            .is_mixed = sweep->keys.items[t / ERGI_TERMS_PER_KEY].is_mixed,
        };
    terms->parts = sweep->parts.items;
    window->segments.count = 0;
    for (size_t i = first; i < sweep->segments.count && start < end; i++) {
        ergi_segment segment = sweep->segments.items[i];
        segment.share_per_second = 1 / (segment.end - segment.start);
        segment.rest = segment.is_work ? segment.rest * segment.share_per_second : 1;
        segment.start = start;
        start = segment.end = fmin(segment.end, end);
        window->segments.items[window->segments.count++] = segment;
    }
    return ERG_OK;
}

void ergi_sweep_forget_before(ergi_sweep *sweep, double time) {
    size_t first = ERGI_FIRST_FROM(&sweep->segments, time);
    if (first == sweep->segments.count)
        return;
    size_t dropped = sweep->segments.items[first].first_part;
    ERGI_DROP_FRONT(&sweep->segments, first);
    ERGI_DROP_FRONT(&sweep->parts, dropped);
    for (size_t i = 0; i < sweep->segments.count; i++)
        sweep->segments.items[i].first_part -= dropped;
}
