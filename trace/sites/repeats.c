#include "sites/repeats.h"

#include "log.h"
#include "sites/memo.h"
#include "sites/operators.h"

#include <pthread.h>
#include <stdatomic.h>

/* With 8 predecessors, GPT-2's backward pass is ambiguous. */
enum { PREDECESSORS = 32, NO_SITE = ERGI_NAME_MASK };
/* Bounds on the length that is assumed for a step, in calls. */
enum { SHORTEST_STEP = 2000, LONGEST_STEP = 50000, MOST_PATIENCE = 1 << 16 };
/* After so many the sites are checked again, in case one has changed unseen. */
enum { TRUSTED_STEPS = 100 };
enum { CALLS_PER_PROFILER_CHECK = 16 };
/* One kernel can serve many shapes with one grid, but a whole model's kernels cannot. */
enum { FEWEST_SITES = 16 };

static ergi_memo sites;
static atomic_bool is_trusted, is_resting, has_rested, has_launched;
static _Atomic int64_t trusted_calls;   /* that are left */
static _Atomic uint64_t python_history; /* of the latest thread that is no worker */

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint64_t step;      /* no longer than the calls that have been new */
    uint64_t patience;  /* the steps that have to repeat */
    uint64_t repeated;  /* calls since the last new one */
    uint64_t site_bits; /* of those calls */
} evidence = {.patience = 1};
static atomic_bool is_paused;
static bool is_rest_due; /* in this pause */
static atomic_uint resumptions;

static _Thread_local struct history {
    uint64_t hash;
    unsigned next, resumptions;
    bool is_worker; /* it has launched without a Python stack, as autograd's threads do */
    uint64_t terms[PREDECESSORS];
} this_thread;

static uint64_t rotate(uint64_t value, int bits) {
    return value << bits | value >> (64 - bits);
}

static void remember(struct history *history, uint32_t site) {
    uint64_t *oldest = &history->terms[history->next++ % PREDECESSORS];
    uint64_t term = ergi_mix(ergi_mix(0, site), 0);
    history->hash = rotate(history->hash, 1) ^ rotate(*oldest, PREDECESSORS) ^ term;
    *oldest = term;
}

/* Under the mutex. */
static void set_resting(bool rests) {
    if (is_resting != rests)
        ergi_operators_observe(!rests);
    is_resting = rests;
    has_rested = has_rested || rests;
}

static void rest(bool rests) {
    pthread_mutex_lock(&mutex);
    set_resting(rests && is_trusted);
    pthread_mutex_unlock(&mutex);
}

/* Under the mutex. */
static void start_over(void) {
    if (is_trusted)
        ergi_log("its operators are followed again");
    is_trusted = false;
    set_resting(false);
    evidence.repeated = evidence.site_bits = 0;
}

static void check_again(void) {
    pthread_mutex_lock(&mutex);
    start_over();
    pthread_mutex_unlock(&mutex);
}

void ergi_repeats_invalidate(void) {
    pthread_mutex_lock(&mutex);
    /* Each surprise can cost the names of one backward pass, so they have to become rarer. */
    if (is_resting && evidence.patience < MOST_PATIENCE)
        evidence.patience *= 2;
    start_over();
    evidence.step += evidence.step < LONGEST_STEP;
    pthread_mutex_unlock(&mutex);
}

static void confirm(uint32_t site) {
    pthread_mutex_lock(&mutex);
    evidence.site_bits |= UINT64_C(1) << (ergi_mix(0, site) >> 58);
    uint64_t step = evidence.step > SHORTEST_STEP ? evidence.step : SHORTEST_STEP;
    if (++evidence.repeated >= evidence.patience * step && !is_trusted &&
        __builtin_popcountll(evidence.site_bits) >= FEWEST_SITES) {
        trusted_calls = (int64_t)(TRUSTED_STEPS * step);
        is_trusted = true;
        ergi_log("the program repeats itself, so its operators are no longer followed");
    }
    pthread_mutex_unlock(&mutex);
}

static uint32_t learn(uint64_t key, uint32_t known, ergi_observation (*observe)(void)) {
    bool was_resting = is_resting;
    ergi_observation seen = observe();
    uint32_t site = seen.site ? seen.site : NO_SITE;
    if (known == site || (known && has_rested && !(seen.has_operator && seen.has_stack))) {
        confirm(known);
        return known;
    }
    ergi_repeats_invalidate();
    if (!was_resting && (seen.has_stack || !has_rested))
        ergi_memo_keep(&sites, key, site);
    return site;
}

/* The history alone picks the bucket, so that the call before can have it fetched. */
static uint64_t key_of(const struct history *history, uint64_t shape, uint64_t stack) {
    uint64_t key = ergi_mix(ergi_mix(ergi_mix(0, history->hash), shape), stack);
    /* Only the forward pass tells apart the backward passes of two models that are alike. */
    if (history->is_worker)
        key = ergi_mix(key, python_history);
    return key - key % ERGI_MEMO_BUCKETS + history->hash % ERGI_MEMO_BUCKETS;
}

uint32_t ergi_repeats_site(uint64_t shape, uint64_t stack, ergi_observation (*observe)(void)) {
    struct history *history = &this_thread;
    history->is_worker |= !stack;
    /* What came before a pause does not predict what comes after it. No site has this number. */
    if (history->resumptions != resumptions) {
        history->resumptions = resumptions;
        remember(history, NO_SITE + history->resumptions);
    }
    uint64_t key = key_of(history, shape, stack);
    uint32_t site = ergi_memo_find(&sites, key);
    atomic_store_explicit(&has_launched, true, memory_order_relaxed);
    if (!site || !is_trusted)
        site = learn(key, site, observe);
    else if (--trusted_calls < 0)
        check_again();
    else if (!is_resting)
        rest(true);
    else if (history->next % CALLS_PER_PROFILER_CHECK == 0)
        ergi_operators_notice_profiler();
    remember(history, site);
    __builtin_prefetch(sites.slots[history->hash % ERGI_MEMO_BUCKETS]);
    if (!history->is_worker)
        atomic_store_explicit(&python_history, history->hash, memory_order_relaxed);
    return site == NO_SITE ? 0 : site;
}

void ergi_repeats_pause(bool pauses) {
    pthread_mutex_lock(&mutex);
    is_paused = is_rest_due = pauses;
    resumptions += !pauses;
    if (!pauses)
        start_over();
    pthread_mutex_unlock(&mutex);
}

void ergi_repeats_rest_if_paused(void) {
    pthread_mutex_lock(&mutex);
    if (is_rest_due) {
        set_resting(true);
        ergi_log("its operators are not followed until tracing resumes");
    }
    is_rest_due = false;
    pthread_mutex_unlock(&mutex);
}

void ergi_repeats_check_idle(void) {
    if (!atomic_exchange(&has_launched, false) && !is_paused)
        rest(false);
}
