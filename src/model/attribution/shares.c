#include "model/attribution/shares.h"

#include "base/error.h"
#include "model/claim.h"
#include "model/energy.h"
#include "model/statistics.h"

#include <stdlib.h>

/* Work is told from other work if its error is below this part of its energy, or if counters saw
 * all but this part. */
static const double widest_resolved_error = 0.15;
static const double least_concurrent_part = 0.1;

void ergi_shares_free(ergi_shares *shares) {
    for (size_t t = 0; t < shares->terms.count; t++)
        free(shares->terms.items[t]);
    free(shares->terms.items);
}

static ergi_term_share *share_of(const ergi_shares *shares, size_t term) {
    return term < shares->terms.count ? shares->terms.items[term] : NULL;
}

/* One of the parts that show in the open cells. Those of a term form a list, from 1. */
typedef struct {
    uint32_t segment;
    uint32_t next;
} part_link;

typedef struct {
    size_t first_part;
    part_link *links;
    uint32_t *heads; /* of each term */
    float *peaks;    /* of each segment */
} part_lists;

static erg_status claim_term(ergi_shares *shares, ergi_window *window, size_t term,
                             const part_lists *lists) {
    while (shares->terms.count <= term)
        if (!ERGI_PUSH(&shares->terms, NULL))
            return ERGI_OUT_OF_MEMORY();
    ergi_term_share **share = &shares->terms.items[term];
    if (!*share && !(*share = calloc(1, sizeof **share)))
        return ERGI_OUT_OF_MEMORY();
    ergi_claim claim = ergi_claim_start(window, true);
    for (uint32_t at = lists->heads[term]; at; at = lists->links[at - 1].next) {
        /* Where a replay's edge cuts a segment, its pieces have the same parts. */
        size_t first = lists->links[at - 1].segment;
        const ergi_segment *segments = window->segments.items;
        for (size_t i = first; i < window->segments.count && segments[i].part_count > 0 &&
                               segments[i].first_part == segments[first].first_part;
             i++) {
            ergi_claim_add_part(&claim, &segments[i],
                                &window->terms.parts[lists->first_part + at - 1]);
            if (lists->peaks[i] > claim.tally.peak_watts)
                claim.tally.peak_watts = lists->peaks[i];
        }
    }
    ergi_tally tally = ergi_claim_settle(&claim);
    ergi_tally_add(&(*share)->tally, &tally);
    return ERG_OK;
}

/* Claims for all the work together, and lists each term's parts on the way. */
static void claim_work(ergi_shares *shares, ergi_window *window, size_t first, size_t end,
                       part_lists *lists) {
    ergi_claim claim = ergi_claim_start(window, true);
    size_t listed = lists->first_part;
    for (size_t i = first; i < end; i++) {
        const ergi_segment *segment = &window->segments.items[i];
        ergi_tally readings = {0};
        ergi_claim_readings(&readings, window, segment->start, segment->end);
        lists->peaks[i] = (float)readings.peak_watts;
        if (segment->part_count > 0)
            claim.tally.peak_watts = fmax(claim.tally.peak_watts, readings.peak_watts);
        for (size_t p = segment->first_part; p < segment->first_part + segment->part_count; p++) {
            const ergi_part *part = &window->terms.parts[p];
            ergi_claim_add_part(&claim, segment, part);
            if (p < listed)
                continue;
            lists->links[p - lists->first_part] =
                (part_link){(uint32_t)i, lists->heads[part->term]};
            listed = p + 1;
            lists->heads[part->term] = (uint32_t)(listed - lists->first_part);
        }
    }
    ergi_tally tally = ergi_claim_settle(&claim);
    ergi_tally_add(&shares->work, &tally);
}

static void claim_replays(ergi_shares *shares, ergi_window *window) {
    ergi_claim claim = ergi_claim_start(window, false);
    for (size_t i = 0; i < window->segments.count; i++)
        if (window->segments.items[i].is_replay)
            ergi_claim_add_rest(&claim, &window->segments.items[i], 1);
    ergi_tally tally = ergi_claim_settle(&claim);
    ergi_tally_add(&shares->replays, &tally);
}

static void add_aliasing(ergi_shares *shares, const ergi_window *window) {
    ergi_aliasing_sum sum = {0};
    for (size_t k = window->first_open_cell; k < window->end_open_cell; k++)
        ergi_aliasing_sum_add(&sum, &window->cell_fits.items[k].aliasing, 1);
    ergi_aliasing_error error = ergi_aliasing_sum_error(&sum);
    shares->aliasing.variance += error.variance;
    shares->aliasing.bias += error.bias;
}

erg_status ergi_shares_claim(ergi_shares *shares, ergi_window *window) {
    const ergi_segment *segments = window->segments.items;
    size_t first = 0;
    size_t end = window->segments.count;
    while (first < end && segments[first].end_cell <= window->first_open_cell)
        first++;
    while (first < end && segments[end - 1].first_cell >= window->end_open_cell)
        end--;
    if (first == end)
        return ERG_OK;
    size_t part_count =
        segments[end - 1].first_part + segments[end - 1].part_count - segments[first].first_part;
    part_lists lists = {segments[first].first_part, calloc(part_count + 1, sizeof(part_link)),
                        calloc(window->terms.all.count + 1, sizeof(uint32_t)),
                        calloc(window->segments.count, sizeof(float))};
    erg_status status = lists.links && lists.heads && lists.peaks ? ERG_OK : ERGI_OUT_OF_MEMORY();
    if (status == ERG_OK) {
        claim_work(shares, window, first, end, &lists);
        claim_replays(shares, window);
        add_aliasing(shares, window);
    }
    for (size_t term = 0; status == ERG_OK && term < window->terms.all.count; term++)
        if (lists.heads[term])
            status = claim_term(shares, window, term, &lists);
    free(lists.links);
    free(lists.heads);
    free(lists.peaks);
    return status;
}

/* Some terms, or parts of them, together. */
typedef struct {
    ergi_tally tally;
    double joules;
    double counted_joules;
    double extra_seconds;
    ergi_error_sum noise;
    ergi_error_sum pooling;
} term_set;

static void add_error(ergi_error_sum *sum, double deviation) {
    sum->deviations += deviation;
    sum->variances += deviation * deviation;
}

static void add_term(term_set *set, const ergi_term_share *share, double part) {
    if (!share || part == 0)
        return;
    ergi_tally_add_share(&set->tally, &share->tally, part);
    set->joules += part * share->joules;
    set->counted_joules += share->is_counted ? part * share->joules : 0;
    add_error(&set->noise, sqrt(part * share->tally.variance));
    add_error(&set->pooling, part * share->tally.pooled_error);
}

/* The variance of all the terms together is known, as `whole`. That gives their mean correlation,
 * which is taken to hold within the set too. */
static double set_variance(ergi_error_sum set, ergi_error_sum all, double whole) {
    double all_pairs = ergi_square(all.deviations) - all.variances;
    double pairs = ergi_square(set.deviations) - set.variances;
    double correlation = all_pairs > 0 ? fmin((whole - all.variances) / all_pairs, 1) : 0;
    return fmax(set.variances + correlation * pairs, fmin(set.variances, whole));
}

static erg_energy attributed(const ergi_shares *shares, double joules, double seconds,
                             const erg_energy *measured) {
    erg_energy energy = ergi_unknown_energy(seconds, 0);
    if (!shares->is_measured || (seconds > 0 && isnan(measured->joules)))
        return energy;
    double measured_seconds = seconds * measured->coverage;
    energy.method = ERG_METHOD_ATTRIBUTED;
    energy.joules = joules;
    energy.joules_error = fmax(0, measured->joules_error);
    energy.joules_shared_error = measured->joules_shared_error;
    energy.mean_watts = measured_seconds > 0 ? joules / measured_seconds : NAN;
    energy.idle_watts = shares->idle_watts;
    energy.dynamic_joules = fmax(0, joules - shares->idle_watts * measured_seconds);
    energy.coverage = seconds > 0 ? measured->coverage : 1;
    energy.sample_count = -1;
    return energy;
}

static erg_energy energy_of(const ergi_shares *shares, term_set set) {
    ergi_tally *tally = &set.tally;
    tally->variance = set_variance(set.noise, shares->noise, shares->work.variance);
    tally->pooled_error =
        sqrt(set_variance(set.pooling, shares->pooling, ergi_square(shares->work.pooled_error)));
    erg_energy measured = ergi_estimator_work_energy(shares->estimator, tally);
    erg_energy energy = attributed(shares, set.joules, tally->seconds, &measured);
    if (energy.joules_error > widest_resolved_error * energy.joules &&
        !(set.counted_joules > (1 - widest_resolved_error) * set.joules))
        energy.warnings |= ERG_WARNING_TIME_SHARED;
    if (set.extra_seconds > least_concurrent_part * (tally->seconds + set.extra_seconds))
        energy.warnings |= ERG_WARNING_CONCURRENT;
    return energy;
}

erg_energy ergi_shares_of(ergi_shares *shares, const size_t *accounts, size_t count) {
    const ergi_sweep *sweep = shares->sweep;
    term_set set = {0};
    /* By term, since accounts of one key share their error. */
    for (size_t i = 0; i < count; i++) {
        const ergi_account *account = &sweep->accounts.items[accounts[i]];
        set.tally.seconds += account->seconds[ERGI_OWN];
        set.extra_seconds += account->seconds[ERGI_EXTRA];
        for (size_t t = 0; t < ERGI_TERMS_PER_KEY; t++) {
            ergi_term_share *share = share_of(shares, account->key * ERGI_TERMS_PER_KEY + t);
            if (share)
                share->wanted += account->seconds[t] / sweep->keys.items[account->key].seconds[t];
        }
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t t = 0; t < ERGI_TERMS_PER_KEY; t++) {
            size_t key = sweep->accounts.items[accounts[i]].key;
            ergi_term_share *share = share_of(shares, key * ERGI_TERMS_PER_KEY + t);
            if (!share)
                continue;
            add_term(&set, share, share->wanted);
            share->wanted = 0;
        }
    }
    return energy_of(shares, set);
}

static void add_key(term_set *set, const ergi_shares *shares, size_t key) {
    set->tally.seconds += shares->sweep->keys.items[key].seconds[ERGI_OWN];
    set->extra_seconds += shares->sweep->keys.items[key].seconds[ERGI_EXTRA];
    for (size_t t = 0; t < ERGI_TERMS_PER_KEY; t++)
        add_term(set, share_of(shares, key * ERGI_TERMS_PER_KEY + t), 1);
}

/* Gives the key's terms the joules that a label with their tallies has, and returns those. */
static double settle_key(ergi_shares *shares, size_t key) {
    ergi_term_share *own = share_of(shares, key * ERGI_TERMS_PER_KEY + ERGI_OWN);
    ergi_term_share *extra = share_of(shares, key * ERGI_TERMS_PER_KEY + ERGI_EXTRA);
    if (!own)
        return 0;
    ergi_tally_average_noise(&own->tally);
    if (extra)
        ergi_tally_average_noise(&extra->tally);
    term_set set = {0};
    add_key(&set, shares, key);
    double joules = fmax(0, ergi_estimator_work_energy(shares->estimator, &set.tally).joules);
    own->joules = joules;
    own->is_counted = ergi_priors_are_counted(shares->priors, key);
    if (extra) {
        extra->is_counted = own->is_counted;
        extra->joules = fmin(fmax(0, extra->tally.joules), joules);
        own->joules -= extra->joules;
    }
    return joules;
}

static double unresolved_joules(const ergi_shares *shares) {
    double joules = 0;
    for (size_t key = 0; key * ERGI_TERMS_PER_KEY < shares->terms.count; key++) {
        term_set set = {0};
        add_key(&set, shares, key);
        joules += energy_of(shares, set).warnings & ERG_WARNING_TIME_SHARED ? set.joules : 0;
    }
    return joules;
}

/* Unknown work has nothing to be held against, and is left out. */
static double closure_of(const ergi_shares *shares) {
    double unbent = shares->work.unbent_joules, joules = shares->work.joules;
    bool has_known = false;
    for (size_t t = 0; t < shares->terms.count; t++) {
        const ergi_term_share *share = shares->terms.items[t];
        bool is_mixed = shares->sweep->keys.items[t / ERGI_TERMS_PER_KEY].is_mixed;
        has_known |= share && !is_mixed;
        unbent -= share && is_mixed ? share->tally.unbent_joules : 0;
        joules -= share && is_mixed ? share->tally.joules : 0;
    }
    double gaps = shares->idle_watts * shares->sweep->tail_seconds;
    return has_known && joules > 0 ? (unbent + gaps) / (joules + gaps) : NAN;
}

ergi_balance ergi_shares_settle(ergi_shares *shares, const erg_energy *total, double start,
                                double end, double idle_watts) {
    const ergi_sweep *sweep = shares->sweep;
    const ergi_tally *work = &shares->work;
    bool is_shared = total->board_joules > 0 && work->seen_seconds > 0;
    if (is_shared)
        idle_watts =
            fdim(work->idle_seconds > 0 ? work->idle_joules / work->idle_seconds : idle_watts,
                 work->others_idle_joules / work->seen_seconds);
    shares->idle_watts = idle_watts;
    shares->is_measured = !isnan(total->joules);
    ergi_balance balance;
    shares->replays.seconds = ergi_periods_overlap(&shares->estimator->replays, start, end);
    erg_energy replays =
        ergi_estimator_own(shares->estimator, &shares->replays,
                           ergi_tally_energy(&shares->replays, shares->estimator->timeline));
    double replay_joules = fmin(fmax(0, replays.joules), total->joules);
    balance.replay = attributed(shares, replay_joules, shares->replays.seconds, &replays);
    balance.replay.board_joules = replays.board_joules;

    double joules = 0;
    double idle_seconds = end - start - shares->replays.seconds;
    for (size_t key = 0; key < sweep->keys.count; key++) {
        joules += settle_key(shares, key);
        idle_seconds -= sweep->keys.items[key].seconds[ERGI_OWN];
    }
    /* The rest of the total is idle, unless noise leaves none, or there was no idle time. */
    double available = total->joules - replay_joules;
    double worked = joules > available || idle_seconds <= 0 ? available : joules;
    /* In company, the program's energy above idle is known better than its kernels' powers, unless
     * they are so brief that all they can have drawn is within the total's error. */
    double most = total->power_limit_watts * work->seen_seconds;
    if (is_shared && total->joules_error > most)
        worked = fmin(worked, most);
    else if (is_shared && idle_seconds > 0 && !isnan(total->dynamic_joules))
        worked = fmin(fdim(total->dynamic_joules, fmax(balance.replay.dynamic_joules, 0)) +
                          idle_watts * work->seen_seconds,
                      available);
    if (joules > 0 && worked != joules)
        for (size_t t = 0; t < shares->terms.count; t++)
            if (shares->terms.items[t])
                shares->terms.items[t]->joules *= worked / joules;
    term_set all = {0};
    for (size_t key = 0; key < sweep->keys.count; key++)
        add_key(&all, shares, key);
    shares->noise = all.noise;
    shares->pooling = all.pooling;
    balance.work = energy_of(shares, all);

    balance.aliasing_joules =
        ERGI_Z95 * sqrt(shares->aliasing.variance + ergi_square(shares->aliasing.bias));
    erg_energy rest = *total;
    double others_error = hypot(fmax(0, balance.work.joules_error), fmax(0, replays.joules_error));
    rest.joules_error = hypot(hypot(total->joules_error, balance.aliasing_joules), others_error);
    rest.joules_shared_error = balance.work.joules_shared_error;
    rest.coverage = 1;
    balance.idle =
        attributed(shares, fmax(0, available - all.joules), fmax(0, idle_seconds), &rest);
    if (total->coverage < 1 && idle_seconds > 0)
        balance.idle.mean_watts = idle_watts;
    /* What others drew in the gaps is no part of them. */
    if (is_shared)
        balance.idle.dynamic_joules = isnan(total->dynamic_joules) ? NAN : 0;

    balance.closure = closure_of(shares);
    balance.unresolved_share =
        balance.work.joules > 0 ? unresolved_joules(shares) / balance.work.joules : NAN;
    return balance;
}
