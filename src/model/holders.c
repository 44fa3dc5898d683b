#include "model/holders.h"

#include "base/error.h"
#include "model/series.h"
#include "model/solver.h"
#include "model/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = ERGI_HOLDER_COLUMNS, STATES = ERGI_HOLDER_SETS, ROUNDS = 12, SLOTS = 32 };
/* In polls: how long a program can have work unnamed, and over how many shares are smoothed. */
enum { LONGEST_UNNAMED = 12, SMOOTHING = 5 };
/* Polls of a program alone that show what it is like. */
enum { FEWEST_ALONE = 5, REMEMBERED_ALONE = 15 };

enum { POWER = ERGI_SIGNAL_POWER, MEMORY = ERGI_SIGNAL_MEMORY, SIGNALS = ERGI_SIGNALS };

/* That a program starts or stops from one poll to the next: in spells of about a second, or in long
 * ones. With the first alone, the chain takes the turns of steady programs for their spells. */
static const double switch_chances[] = {0.15, 0.01};
static const double decisive_log_odds = 5; /* for the long ones */
static const double hopeless_log_odds = 20;
/* Of Student's t. A poll in which a spell ends fits no state, and must not pull the powers. */
static const double residual_freedom = 4;
/* By how much a program's power and turns in company differ from those fitted. */
static const double power_variation = 0.2;
static const double least_use = 0.02;
static const double least_chance = 1e-4; /* of a state that is worth the time to fit */
/* That a program is wrong about whether it had work, and the part of its work that may not tally.
 */
static const double misreport_chance = 0.02;
static const double most_misreported = 0.1;

/* A part of a poll's time, and the columns that may have had work in it. */
typedef struct {
    uint8_t columns;
    uint8_t slots;
} piece;

typedef struct {
    double uses[COLUMNS];
    double use;
    double signals[SIGNALS]; /* NaN while unknown; the power is above idle */
    unsigned named;          /* sets of columns */
    unsigned possible;       /* named nearby */
    unsigned told;           /* their timeline covers it */
    unsigned busy;           /* of those, the ones whose timeline has anything in it */
    bool names_all;          /* that had work, each with its own use */
    uint32_t slots[COLUMNS]; /* of the poll's time, that each timeline has */
    piece pieces[SLOTS];
    size_t piece_count;
    double chances[STATES]; /* of each set being the one with work */
    double likelihoods[STATES];
    double shares[COLUMNS];       /* of the energy */
    double turns[COLUMNS];        /* of the use */
    double share_biases[COLUMNS]; /* what the shares would gain, were all of each turn work */
} chain_link;

typedef struct {
    double most;
    double deviation;       /* of the residuals */
    ergi_solver solver;     /* of each program's level */
    double offsets[STATES]; /* of a set's level from that which its programs have apart */
} signal_fit;

typedef struct {
    ergi_holders *holders;
    chain_link *links; /* one for each poll */
    size_t count;
    size_t order;
    unsigned states;
    double switch_chance;
    double log_likelihood;
    signal_fit fits[SIGNALS];
    unsigned watched; /* their timeline is only of when they were awake */
    double
        idly_busy[COLUMNS]; /* the chance that a timeline has a poll in which there was no work */
    ergi_turns turns;
} chain;

double ergi_poll_use(const ergi_poll *poll) {
    double use = 0;
    for (size_t i = 0; i < poll->named_count; i++)
        use += poll->uses[i];
    return fmin(use, 1);
}

/* The column count if it has none. */
static size_t column_of(const ergi_holders *holders, int program) {
    size_t c = 0;
    while (c < holders->column_count && holders->programs[c] != program)
        c++;
    return c;
}

static size_t take_column(ergi_holders *holders, int program) {
    size_t c = column_of(holders, program);
    if (c == holders->column_count && c < COLUMNS)
        holders->programs[holders->column_count++] = program;
    holders->has_pool |= c == COLUMNS;
    return c < COLUMNS ? c : COLUMNS - 1;
}

static void read_polls(chain *self) {
    ergi_holders *holders = self->holders;
    holders->column_count = 0;
    holders->has_pool = false;
    take_column(holders, ERGI_OWN_PROGRAM);
    for (size_t t = self->count; t-- > 0;) {
        const ergi_poll *poll = &holders->polls.items[t];
        chain_link *now = &self->links[t];
        now->use = ergi_poll_use(poll);
        now->names_all = poll->named_count > 1;
        for (size_t i = 0; i < poll->named_count && now->use >= least_use; i++) {
            if (!(poll->uses[i] > 0) ||
                (poll->is_remembered &&
                 column_of(holders, poll->programs[i]) == holders->column_count))
                continue;
            size_t c = take_column(holders, poll->programs[i]);
            now->uses[c] += poll->uses[i];
            now->named |= 1U << c;
        }
        for (size_t u = t > LONGEST_UNNAMED ? t - LONGEST_UNNAMED : 0;
             u <= t + LONGEST_UNNAMED && u < self->count; u++)
            self->links[u].possible |= now->named;
    }
    self->order = self->turns.order = holders->column_count;
    self->states = 1U << self->order;
}

static double within_chances(double chance) {
    return fmin(fmax(chance, misreport_chance), 1 - misreport_chance);
}

static void mark_slots(chain *self, size_t c, const ergi_program_period *period) {
    const ergi_poll *polls = self->holders->polls.items;
    for (size_t t = ERGI_FIRST_FROM(&self->holders->polls, period->start);
         t < self->count && polls[t].start < period->end; t++) {
        double scale = SLOTS / (polls[t].end - polls[t].start);
        double first = fmax(round((period->start - polls[t].start) * scale), 0);
        double end = fmin(round((period->end - polls[t].start) * scale), SLOTS);
        if (first < end)
            self->links[t].slots[c] |= (uint32_t)((1ULL << (int)end) - (1ULL << (int)first));
    }
}

/* Whether the polls show work that the timeline lacks. One with no rest names a program that has
 * work at its very end. */
static bool lacks_work(const chain_link *first, const chain_link *end, size_t c) {
    const double restless_use = 0.95;
    double named = 0, unreported = 0;
    for (const chain_link *now = first; now < end; now++) {
        bool is_at_end = now->use >= restless_use && !now->names_all;
        named += now->uses[c];
        unreported += now->slots[c] >> (is_at_end ? 3 * SLOTS / 4 : 0) ? 0 : now->uses[c];
    }
    return unreported > most_misreported * named;
}

/* Whether they show rest in the work that it has: a program's regions may hold anything. */
static bool holds_rest(const chain_link *first, const chain_link *end, size_t c) {
    double reported = 0, unseen = 0;
    for (const chain_link *now = first; now < end; now++) {
        double busy = (double)__builtin_popcount(now->slots[c]) / SLOTS;
        reported += busy;
        unseen += fmax(busy - now->use, 0);
    }
    return unseen > most_misreported * reported;
}

/* Returns whether the polls bear the column's timeline out. A program's word counts between its
 * first and its last. A watch is of all programs, and goes on as long as the polls. */
static bool read_timeline(chain *self, size_t c, bool is_watch) {
    const ergi_holders *holders = self->holders;
    const ergi_program_periods *periods = is_watch ? &holders->awake : &holders->queued;
    double start = INFINITY, end = -INFINITY;
    for (size_t t = 0; t < self->count; t++)
        self->links[t].slots[c] = 0;
    for (size_t i = 0; i < periods->count; i++) {
        const ergi_program_period *each = &periods->items[i];
        bool is_its = each->program == holders->programs[c];
        start = is_its || is_watch ? fmin(start, each->start) : start;
        if (!is_its)
            continue;
        end = is_watch ? INFINITY : fmax(end, each->end);
        mark_slots(self, c, each);
    }
    size_t from = ERGI_FIRST_FROM(&holders->polls, start) + 1;
    size_t to = ERGI_FIRST_FROM(&holders->polls, end);
    if (from >= to)
        return false;
    chain_link *first = self->links + from, *last = self->links + to;
    if (lacks_work(first, last, c) || (!is_watch && holds_rest(first, last, c)))
        return false;
    double busy = 0, resting = 0, busy_resting = 0;
    for (chain_link *now = first; now < last; now++) {
        now->told |= 1U << c;
        now->busy |= now->slots[c] ? 1U << c : 0;
        busy += now->slots[c] != 0;
    }
    /* A program may be awake for other reasons. That shows where it surely has no work. */
    for (chain_link *now = self->links; now < last; now++) {
        bool rests = !now->named || !(now->possible >> c & 1);
        resting += rests;
        busy_resting += rests && now->slots[c];
    }
    double idly_awake = (busy_resting + busy / (double)(to - from)) / (resting + 1);
    self->idly_busy[c] = is_watch ? within_chances(idly_awake) : misreport_chance;
    self->watched |= (unsigned)is_watch << c;
    return true;
}

static void cut_pieces(const chain *self, chain_link *now) {
    for (int slot = 0; slot < SLOTS; slot++) {
        unsigned columns = (self->states - 1) & ~now->busy;
        for (size_t c = 0; c < self->order; c++)
            columns |= (now->slots[c] >> slot & 1) << c;
        if (now->piece_count == 0 || now->pieces[now->piece_count - 1].columns != columns)
            now->pieces[now->piece_count++].columns = (uint8_t)columns;
        now->pieces[now->piece_count - 1].slots++;
    }
}

/* The part of the poll's time that each column had, were `state` those with work. */
static void find_turns(const chain *self, const chain_link *now, unsigned state, double *turns) {
    double sum = 0;
    for (size_t c = 0; c < self->order; c++) {
        turns[c] = now->names_all ? now->uses[c] : 0;
        sum += turns[c];
    }
    for (size_t i = 0; i < now->piece_count && !now->names_all; i++) {
        unsigned active = state & now->pieces[i].columns;
        double round = 0;
        for (size_t c = 0; c < self->order; c++)
            round += (active >> c & 1) * self->turns.lengths[c];
        for (size_t c = 0; c < self->order && active; c++)
            turns[c] += (active >> c & 1) * self->turns.lengths[c] / round * now->pieces[i].slots;
        sum += active ? now->pieces[i].slots : 0;
    }
    for (size_t c = 0; c < self->order; c++)
        turns[c] *= now->use / sum;
}

typedef struct {
    double turns[COLUMNS];
    double works[SIGNALS][COLUMNS];
    double residuals[SIGNALS]; /* NaN where the signal is */
    double weight;
    double likelihood;
} misfit;

static misfit misfit_of(const chain *self, const chain_link *now, unsigned state) {
    misfit found = {0};
    find_turns(self, now, state, found.turns);
    double freedom = residual_freedom, squares = residual_freedom;
    for (size_t s = 0; s < SIGNALS; s++) {
        const signal_fit *fit = &self->fits[s];
        ergi_turns_find_works(&self->turns, now->names_all ? 0 : state, s, found.turns,
                              found.works[s]);
        found.residuals[s] = now->signals[s] -
                             ergi_dot(found.works[s], fit->solver.values, self->order) -
                             now->use * fit->offsets[state];
        if (isnan(found.residuals[s]))
            continue;
        freedom++;
        squares += ergi_square(found.residuals[s] / fit->deviation);
    }
    found.weight = freedom / squares;
    found.likelihood = pow(found.weight, freedom / 2);
    return found;
}

/* Of what the timelines have in the poll, were `state` those with work. */
static double timeline_chance(const chain *self, const chain_link *now, unsigned state) {
    double chance = 1;
    for (size_t c = 0; c < self->order; c++) {
        double busy = state >> c & 1 ? 1 - misreport_chance : self->idly_busy[c];
        if (now->told >> c & 1)
            chance *= now->busy >> c & 1 ? busy : 1 - busy;
    }
    return chance;
}

static void find_likelihoods(chain *self, size_t t) {
    chain_link *now = &self->links[t];
    /* A program that no poll nearby names can have had work only by a telling timeline. */
    unsigned possible = now->possible;
    for (size_t c = 0; c < self->order; c++)
        possible |= self->idly_busy[c] < 0.5 ? now->busy & 1U << c : 0;
    if (now->names_all || self->holders->polls.items[t].is_remembered)
        possible = now->named;
    for (unsigned state = 0; state < self->states; state++) {
        now->likelihoods[state] = !now->named;
        if (!now->named || (state & now->named) != now->named || state & ~possible)
            continue;
        misfit found = misfit_of(self, now, state);
        now->likelihoods[state] = (found.likelihood + 1e-12) * timeline_chance(self, now, state) *
                                  found.turns[__builtin_ctz(now->named)] / now->use;
    }
}

/* The chain is its own reverse, so this serves both directions. */
static void step_chain(const chain *self, double *chances) {
    for (unsigned bit = 1; bit < self->states; bit <<= 1) {
        for (unsigned state = 0; state < self->states; state++) {
            if (state & bit)
                continue;
            double flow = self->switch_chance * (chances[state] - chances[state | bit]);
            chances[state] -= flow;
            chances[state | bit] += flow;
        }
    }
}

/* Returns the mean weight. */
static double weigh(const chain *self, double *chances, const double *weights) {
    double sum = ergi_dot(chances, weights, self->states);
    for (unsigned state = 0; state < self->states; state++)
        chances[state] *= weights[state] / sum;
    return sum;
}

/* Forward, then backward. */
static void find_chances(chain *self) {
    double carried[STATES];
    self->log_likelihood = 0;
    for (int is_backward = 0; is_backward < 2; is_backward++) {
        for (unsigned state = 0; state < STATES; state++)
            carried[state] = 1;
        for (size_t i = 0; i < self->count; i++) {
            chain_link *now = &self->links[is_backward ? self->count - 1 - i : i];
            if (is_backward)
                weigh(self, now->chances, carried);
            else
                find_likelihoods(self, i);
            double likelihood = weigh(self, carried, now->likelihoods);
            if (!is_backward) {
                memcpy(now->chances, carried, sizeof carried);
                for (size_t s = 0; s < SIGNALS && now->named; s++)
                    likelihood /= isnan(now->signals[s]) ? 1 : self->fits[s].deviation;
                self->log_likelihood += log(likelihood);
            }
            step_chain(self, carried);
        }
    }
}

/* Weighted sums over the polls, of one signal in one state. */
typedef struct {
    double turns[COLUMNS];
    double use;
    double signal;
    double namings[COLUMNS]; /* unweighted */
} state_sums;

/* How far, 0 to 1, the polls bear out that the set ever works together, by naming each of them in
 * it. Else its offset would fit the polls at the edges of one program's spells. */
static double evidence_for(const chain *self, unsigned state, const state_sums *sum) {
    double fewest = INFINITY;
    for (size_t c = 0; c < self->order; c++)
        fewest = state >> c & 1 ? fmin(fewest, sum->namings[c]) : fewest;
    return ergi_square(fewest / (fewest + 1));
}

/* Each set's offset is a random effect, which is taken out of the levels' equations. */
static void solve_levels(chain *self, size_t s, const state_sums *sums) {
    signal_fit *fit = &self->fits[s];
    ergi_solver *solver = &fit->solver;
    double variances[STATES] = {0};
    for (unsigned state = 1; state < self->states; state++) {
        const state_sums *sum = &sums[state];
        if (__builtin_popcount(state) == 1 || !(sum->use > 0))
            continue;
        double prior = evidence_for(self, state, sum) *
                       ergi_square(ergi_company_deviations[s] * sum->signal / sum->use);
        variances[state] = prior / (1 + prior * sum->use);
        ergi_matrix_add_square(solver->information, sum->turns, -variances[state], self->order);
        for (size_t c = 0; c < self->order; c++)
            solver->pull[c] -= variances[state] * sum->turns[c] * sum->signal;
    }
    ergi_solver_solve(solver);
    for (unsigned state = 1; state < self->states; state++)
        fit->offsets[state] =
            variances[state] *
            (sums[state].signal - ergi_dot(sums[state].turns, solver->values, self->order));
}

static void fit_levels(chain *self) {
    state_sums sums[SIGNALS][STATES] = {0};
    double squares[SIGNALS], counts[SIGNALS];
    for (size_t s = 0; s < SIGNALS; s++) {
        ergi_solver *solver = &self->fits[s].solver;
        memset(solver->information, 0, sizeof solver->information);
        memset(solver->pull, 0, sizeof solver->pull);
        squares[s] = ergi_square(self->fits[s].deviation);
        counts[s] = 1;
    }
    for (const chain_link *now = self->links; now < self->links + self->count; now++) {
        for (unsigned state = 1; state < self->states && now->named; state++) {
            if (now->chances[state] < least_chance)
                continue;
            misfit found = misfit_of(self, now, state);
            for (size_t s = 0; s < SIGNALS; s++) {
                signal_fit *fit = &self->fits[s];
                const double *turns = found.works[s];
                if (isnan(found.residuals[s]))
                    continue;
                double weight = now->chances[state] * found.weight;
                squares[s] += weight * ergi_square(found.residuals[s]);
                counts[s] += now->chances[state];
                weight /= ergi_square(fit->deviation);
                ergi_matrix_add_square(fit->solver.information, turns, weight, self->order);
                for (size_t c = 0; c < self->order; c++) {
                    fit->solver.pull[c] += weight * turns[c] * now->signals[s];
                    sums[s][state].namings[c] += (now->named >> c & 1) * now->chances[state];
                    sums[s][state].turns[c] += weight * now->use * turns[c];
                }
                sums[s][state].use += weight * now->use * now->use;
                sums[s][state].signal += weight * now->use * now->signals[s];
            }
        }
    }
    for (size_t s = 0; s < SIGNALS; s++) {
        signal_fit *fit = &self->fits[s];
        solve_levels(self, s, sums[s]);
        fit->deviation = fmax(sqrt(squares[s] / counts[s]), 0.02 * fit->most);
    }
}

/* How often each watched program is awake without work. */
static void fit_idly_busy(chain *self) {
    for (size_t c = 0; c < self->order; c++) {
        double awake = self->idly_busy[c], idle = 1;
        for (const chain_link *now = self->links; now < self->links + self->count; now++) {
            if (!((now->told & self->watched) >> c & 1))
                continue;
            double chance = !now->named;
            for (unsigned state = 0; state < self->states && now->named; state++)
                chance += state >> c & 1 ? 0 : now->chances[state];
            idle += chance;
            awake += now->busy >> c & 1 ? chance : 0;
        }
        self->idly_busy[c] = within_chances(awake / idle);
    }
}

/* The columns of `state` that had work whenever any had; 0 if that changed within the poll. */
static unsigned steady_set(const chain_link *now, unsigned state) {
    unsigned set = 0;
    for (size_t i = 0; i < now->piece_count; i++) {
        unsigned active = state & now->pieces[i].columns;
        if (set && active && active != set)
            return 0;
        set |= active;
    }
    return set & now->named ? set : 0;
}

static void add_to_set(const chain *self, const chain_link *now, unsigned state,
                       ergi_set_polls *set) {
    double chance = now->chances[state], weight = chance * misfit_of(self, now, state).weight;
    set->namings[__builtin_ctz(now->named)] += chance;
    set->count += chance;
    set->use += chance * now->use;
    for (size_t s = 0; s < SIGNALS; s++) {
        if (isnan(now->signals[s]))
            continue;
        double precision = weight / ergi_square(self->fits[s].deviation);
        set->information[s] += precision * now->use * now->use;
        set->pull[s] += precision * now->use * now->signals[s];
    }
}

static bool is_alone(const chain_link *now) {
    return now->named && !now->names_all && now->chances[now->named] > 0.5;
}

/* The most that it has used alone in two polls running. One that holds the board for far longer in
 * company has since gone on to other work, as from loading to training. */
static double duty_of(const chain *self, size_t c, const ergi_set_polls *sets) {
    const double most_held = 3;
    double duty = 0, alone = 0, held = 0, together = 0;
    for (const chain_link *now = self->links + 1; now < self->links + self->count; now++) {
        if (now->named != 1U << c || now[-1].named != now->named || !is_alone(now) ||
            !is_alone(now - 1))
            continue;
        duty = fmax(duty, fmin(now->use, now[-1].use));
        alone++;
    }
    for (unsigned set = 1; set < self->states; set++) {
        if (!(set >> c & 1) || set == 1U << c || !(sets[set].count > 0))
            continue;
        held += sets[set].namings[c] * sets[set].use / sets[set].count;
        together += sets[set].count;
    }
    return alone >= FEWEST_ALONE && held <= most_held * duty * together ? duty : 1;
}

static void fit_turns(chain *self) {
    ergi_set_polls sets[STATES] = {0};
    for (const chain_link *now = self->links; now < self->links + self->count; now++)
        for (unsigned state = 1; state < self->states && now->named && !now->names_all; state++)
            if (now->chances[state] >= least_chance)
                add_to_set(self, now, state, &sets[steady_set(now, state)]);
    for (size_t c = 0; c < self->order; c++)
        self->turns.duties[c] = duty_of(self, c, sets);
    ergi_turns_fit(
        &self->turns, sets,
        (const ergi_prior *[]){self->fits[POWER].solver.priors, self->fits[MEMORY].solver.priors});
}

/* Each starts from the mean of the polls that name it. */
static void start_levels(chain *self, size_t s, double most, double lowest, double highest) {
    signal_fit *fit = &self->fits[s];
    fit->most = most;
    fit->deviation = 0.15 * most;
    fit->solver.order = self->order;
    for (size_t c = 0; c < self->order; c++) {
        double sum = 0.05 * most, use = 0.1;
        for (const chain_link *now = self->links; now < self->links + self->count; now++) {
            if (!(now->named >> c & 1) || isnan(now->signals[s]))
                continue;
            sum += now->signals[s];
            use += now->use;
        }
        fit->solver.values[c] = fmax(sum / use, lowest);
        fit->solver.priors[c] =
            (ergi_prior){fit->solver.values[c], 0.4 * most, lowest, fmax(highest, sum / use)};
    }
}

static void find_shares(const chain *self, chain_link *now) {
    for (unsigned state = 1; state < self->states && now->named; state++) {
        if (now->chances[state] == 0)
            continue;
        misfit found = misfit_of(self, now, state);
        const double *turns = found.turns, *works = found.works[POWER];
        const double *powers = self->fits[POWER].solver.values;
        double watts = ergi_dot(works, powers, self->order);
        double unlimited = ergi_dot(turns, powers, self->order);
        for (size_t c = 0; c < self->order; c++) {
            now->shares[c] += now->chances[state] * works[c] * powers[c] / watts;
            now->share_biases[c] +=
                now->chances[state] * powers[c] * (turns[c] / unlimited - works[c] / watts);
            now->turns[c] += now->chances[state] * turns[c] / now->use;
        }
    }
}

/* The signal for each unit of use, in the recent polls that name the column; NaN without any. */
static double named_level(const chain *self, size_t c, size_t s) {
    double sum = 0, use = 0;
    for (size_t t = 0; t < self->count; t++) {
        const chain_link *now = &self->links[t];
        if (now->named != 1U << c || isnan(now->signals[s]) ||
            self->holders->polls.items[t].is_remembered)
            continue;
        sum += now->signals[s];
        use += now->use;
    }
    return use > 0 ? sum / use : NAN;
}

/* How far, 0 to 1, two programs' powers can be told apart. That takes spells in which one has more
 * of the device than at other times, and those make a poll tend to repeat the one before. Without
 * them the chain fits whatever the power does by chance. */
static double separation_of(const chain *self, size_t a, size_t b) {
    const double clear_correlation = 0.1;
    double n[2][2] = {{0}};
    for (size_t t = 1; t < self->count; t++) {
        unsigned before = self->links[t - 1].named, now = self->links[t].named;
        /* A program may have changed since. */
        if (self->holders->polls.items[t - 1].is_remembered)
            continue;
        if ((before == 1U << a || before == 1U << b) && (now == 1U << a || now == 1U << b))
            n[before >> a & 1][now >> a & 1]++;
    }
    double spread =
        sqrt((n[0][0] + n[0][1]) * (n[1][0] + n[1][1]) * (n[0][0] + n[1][0]) * (n[0][1] + n[1][1]));
    if (spread == 0)
        return 0;
    double correlation = (n[0][0] * n[1][1] - n[0][1] * n[1][0]) / spread;
    double by_chance = ERGI_Z95 / sqrt(n[0][0] + n[0][1] + n[1][0] + n[1][1]);
    /* Polls that beat with the turns repeat too, but then no signal goes with whom they name. */
    double contrast = 0;
    for (size_t s = 0; s < SIGNALS; s++)
        contrast = fmax(contrast, fabs(named_level(self, a, s) - named_level(self, b, s)) /
                                      self->fits[s].deviation);
    return fmin(fmax((correlation - by_chance) / clear_correlation, 0), fmin(contrast, 1));
}

/* The same by timelines: each has to be named while the other is known to have no work. */
static double told_separation_of(const chain *self, size_t a, size_t b) {
    double only_a = 0, only_b = 0;
    for (const chain_link *now = self->links; now < self->links + self->count; now++) {
        unsigned resting = now->told & ~now->busy;
        only_a += now->named >> a & resting >> b & 1;
        only_b += now->named >> b & resting >> a & 1;
    }
    return fmin(fmin(only_a, only_b) / (2 * FEWEST_ALONE), 1);
}

/* The shares around a poll, and the most that each could be, by the board's limit and by its
 * turns, of which the polls are a sample. */
static void smooth_shares(const chain *self, size_t t, double *shares, double *most) {
    double use = 0, watts = 0;
    for (size_t u = t > SMOOTHING ? t - SMOOTHING : 0; u <= t + SMOOTHING && u < self->count; u++) {
        const chain_link *near = &self->links[u];
        if (!near->named)
            continue;
        use += near->use;
        watts += fmax(near->signals[POWER], 0);
        for (size_t c = 0; c < self->order; c++) {
            shares[c] += near->use * near->shares[c];
            most[c] += near->use * near->turns[c];
        }
    }
    for (size_t c = 0; c < self->order && use > 0; c++) {
        shares[c] /= use;
        double turns = most[c] / use;
        turns += ERGI_Z95 * sqrt(fmax(turns * (1 - turns), 0) / (double)self->count);
        most[c] = turns * use * self->fits[POWER].most / fmax(watts, 1e-3);
    }
}

/* How much of two programs' energy may be the other's, if nothing else bounds them. */
static double room_between(const double *shares, const double *most, size_t a, size_t b) {
    return fmax(fmin(shares[b], most[a] - shares[a]), fmin(shares[a], most[b] - shares[b]));
}

static void write_shares(const chain *self) {
    double separations[COLUMNS][COLUMNS] = {{0}};
    for (size_t a = 0; a < self->order; a++)
        for (size_t b = 0; b < a; b++)
            separations[a][b] = separations[b][a] =
                fmax(separation_of(self, a, b), told_separation_of(self, a, b));
    /* A program that no poll names may still have had a little. */
    double unseen = 0.5 / (double)(self->count + 1);
    for (size_t t = 0; t < self->count; t++) {
        double near[COLUMNS] = {0}, most[COLUMNS] = {0};
        smooth_shares(self, t, near, most);
        const chain_link *now = &self->links[t];
        ergi_poll *poll = &self->holders->polls.items[t];
        /* By more than the fit, which what is remembered would otherwise go on confirming. */
        unsigned others = now->possible & ~now->named & ~(now->told & ~now->busy);
        poll->is_alone =
            is_alone(now) && !self->holders->has_pool && (!others || poll->is_remembered);
        for (size_t a = 0; a < self->order; a++) {
            ergi_holder_share *found = &poll->shares[a];
            *found = (ergi_holder_share){now->named ? now->shares[a] : near[a], 0,
                                         sqrt(fmax(near[a] * (1 - near[a]), unseen))};
            for (size_t b = 0; b < self->order; b++) {
                double fitted = power_variation * near[a] * near[b];
                double bounded = fmax(room_between(near, most, a, b) / ERGI_Z95, fitted);
                found->bias += a == b ? 0 : bounded + separations[a][b] * (fitted - bounded);
            }
            /* It cannot lose the same joule to two others. */
            found->bias = fmin(found->bias, fmax(near[a], fmin(most[a], 1) - near[a]) / ERGI_Z95);
            found->bias = hypot(found->bias, now->share_biases[a] / ERGI_Z95);
        }
    }
}

/* Null without memory. It is left unfinished if it cannot catch up with `rival`. */
static chain *fit_chain(ergi_holders *holders, double idle_watts, double most_watts,
                        double switch_chance, const chain *rival) {
    size_t count = holders->polls.count;
    chain *self = calloc(1, sizeof *self + count * sizeof(chain_link));
    if (!self)
        return NULL;
    self->switch_chance = switch_chance;
    self->holders = holders;
    self->links = (chain_link *)(self + 1);
    self->count = count;
    for (size_t t = 0; t < count; t++) {
        self->links[t].signals[POWER] = holders->polls.items[t].watts - idle_watts;
        self->links[t].signals[MEMORY] = holders->polls.items[t].memory;
    }
    read_polls(self);
    for (size_t c = 0; c < self->order; c++) {
        self->turns.lengths[c] = self->turns.duties[c] = 1;
        if (c < self->order - holders->has_pool && !read_timeline(self, c, false))
            read_timeline(self, c, true);
    }
    for (size_t t = 0; t < count; t++)
        cut_pieces(self, &self->links[t]);
    start_levels(self, POWER, most_watts, 0.01 * most_watts, 1.5 * most_watts);
    start_levels(self, MEMORY, 1, 0, 1);
    for (int round = 0; round < ROUNDS; round++) {
        find_chances(self);
        if (rival && round >= ROUNDS / 4 &&
            self->log_likelihood < rival->log_likelihood - hopeless_log_odds)
            break;
        fit_turns(self);
        fit_levels(self);
        fit_idly_busy(self);
    }
    return self;
}

erg_status ergi_holders_fit(ergi_holders *holders, double idle_watts, double most_watts) {
    chain *best = NULL;
    for (size_t i = 0; i < ERGI_COUNT_OF(switch_chances); i++) {
        chain *fitted = fit_chain(holders, idle_watts, most_watts, switch_chances[i], best);
        if (!fitted) {
            free(best);
            return ERGI_OUT_OF_MEMORY();
        }
        bool is_better = !best || fitted->log_likelihood > best->log_likelihood + decisive_log_odds;
        free(is_better ? best : fitted);
        best = is_better ? fitted : best;
    }
    for (size_t t = 0; t < best->count; t++)
        find_shares(best, &best->links[t]);
    write_shares(best);
    free(best);
    return ERG_OK;
}

void ergi_holders_forget(ergi_holders *holders, size_t count) {
    ergi_poll *polls = holders->polls.items;
    int remembered[COLUMNS] = {0};
    size_t first_kept = count;
    for (size_t t = count; t-- > 0;) {
        size_t c = column_of(holders, polls[t].programs[0]);
        if (!polls[t].is_alone || c == holders->column_count || remembered[c]++ >= REMEMBERED_ALONE)
            continue;
        polls[t].is_remembered = true;
        polls[--first_kept] = polls[t];
    }
    ERGI_DROP_FRONT(&holders->polls, first_kept);
}

ergi_holder_share ergi_holders_share(const ergi_holders *holders, const ergi_poll *poll,
                                     int program) {
    size_t c = column_of(holders, program);
    if (program == ERGI_OWN_PROGRAM || !holders->has_pool)
        return c < holders->column_count ? poll->shares[c] : (ergi_holder_share){0};
    double use = 0, all = 0;
    for (size_t i = 0; i < poll->named_count; i++) {
        use += poll->programs[i] == program ? poll->uses[i] : 0;
        all += poll->programs[i] != ERGI_OWN_PROGRAM ? poll->uses[i] : 0;
    }
    return (ergi_holder_share){.share = use > 0 ? (1 - poll->shares[0].share) * use / all : 0};
}
