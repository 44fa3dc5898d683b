#include "model/holders.h"

#include "base/error.h"
#include "model/series.h"
#include "model/solver.h"
#include "model/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = ERGI_HOLDER_COLUMNS, STATES = 1 << COLUMNS, ROUNDS = 12, SLOTS = 32 };
/* In polls: how long a program can have work unnamed, and over how many shares are smoothed. */
enum { LONGEST_UNNAMED = 12, SMOOTHING = 5 };

/* What a poll measures. Each is the sum of the programs' own levels, weighted by their turns. */
enum { POWER, MEMORY, SIGNALS };

/* That a program starts or stops from one poll to the next: spells of about a second. */
static const double switch_chance = 0.15;
/* Of Student's t. A poll in which a spell ends fits no state, and must not pull the powers. */
static const double residual_freedom = 4;
/* By how much a program's power and turns in company differ from those fitted. */
static const double power_variation = 0.2;
/* By how much a set's level differs from its programs' own: they share caches, clocks and heat. */
static const double company_deviation = 0.1;
static const double least_use = 0.02;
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
    double shares[COLUMNS]; /* of the energy */
    double turns[COLUMNS];  /* of the use */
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
    signal_fit fits[SIGNALS];
    unsigned watched; /* their timeline is only of when they were awake */
    double
        idly_busy[COLUMNS]; /* the chance that a timeline has a poll in which there was no work */
    double turn_lengths[COLUMNS]; /* relative to each other */
    bool are_turns_unequal;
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
            if (!(poll->uses[i] > 0))
                continue;
            size_t c = take_column(holders, poll->programs[i]);
            now->uses[c] += poll->uses[i];
            now->named |= 1U << c;
        }
        for (size_t u = t > LONGEST_UNNAMED ? t - LONGEST_UNNAMED : 0;
             u <= t + LONGEST_UNNAMED && u < self->count; u++)
            self->links[u].possible |= now->named;
    }
    self->order = holders->column_count;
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
 * first and its last, and a watch goes on as long as the polls. */
static bool read_timeline(chain *self, size_t c, bool is_watch) {
    const ergi_holders *holders = self->holders;
    const ergi_program_periods *periods = is_watch ? &holders->awake : &holders->queued;
    double start = INFINITY, end = is_watch ? INFINITY : -INFINITY;
    for (size_t t = 0; t < self->count; t++)
        self->links[t].slots[c] = 0;
    for (size_t i = 0; i < periods->count; i++) {
        const ergi_program_period *each = &periods->items[i];
        if (each->program != holders->programs[c])
            continue;
        start = fmin(start, each->start);
        end = fmax(end, each->end);
        mark_slots(self, c, each);
    }
    size_t from = ERGI_FIRST_FROM(&holders->polls, start) + 1;
    size_t to = ERGI_FIRST_FROM(&holders->polls, end);
    if (from >= to)
        return false;
    chain_link *first = self->links + from, *last = self->links + to;
    if (lacks_work(first, last, c) || (!is_watch && holds_rest(first, last, c)))
        return false;
    double busy = 0;
    for (chain_link *now = first; now < last; now++) {
        now->told |= 1U << c;
        now->busy |= now->slots[c] ? 1U << c : 0;
        busy += now->slots[c] != 0;
    }
    /* A program may be awake for other reasons, so at first that says little. */
    self->idly_busy[c] = is_watch ? within_chances(busy / (double)(to - from)) : misreport_chance;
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
            round += (active >> c & 1) * self->turn_lengths[c];
        for (size_t c = 0; c < self->order && active; c++)
            turns[c] += (active >> c & 1) * self->turn_lengths[c] / round * now->pieces[i].slots;
        sum += active ? now->pieces[i].slots : 0;
    }
    for (size_t c = 0; c < self->order; c++)
        turns[c] *= now->use / sum;
}

typedef struct {
    double residuals[SIGNALS]; /* NaN where the signal is */
    double weight;
    double likelihood;
} misfit;

static misfit misfit_of(const chain *self, const chain_link *now, unsigned state,
                        const double *turns) {
    misfit found;
    double freedom = residual_freedom, squares = residual_freedom;
    for (size_t s = 0; s < SIGNALS; s++) {
        const signal_fit *fit = &self->fits[s];
        found.residuals[s] = now->signals[s] - ergi_dot(turns, fit->solver.values, self->order) -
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
    for (unsigned state = 0; state < self->states; state++) {
        now->likelihoods[state] = !now->named;
        if (!now->named || (state & now->named) != now->named ||
            state & ~(now->names_all ? now->named : possible))
            continue;
        double turns[COLUMNS] = {0};
        find_turns(self, now, state, turns);
        double likelihood = (misfit_of(self, now, state, turns).likelihood + 1e-12) *
                            timeline_chance(self, now, state);
        now->likelihoods[state] = likelihood * turns[__builtin_ctz(now->named)] / now->use;
    }
}

/* The chain is its own reverse, so this serves both directions. */
static void step_chain(const chain *self, double *chances) {
    for (unsigned bit = 1; bit < self->states; bit <<= 1) {
        for (unsigned state = 0; state < self->states; state++) {
            if (state & bit)
                continue;
            double flow = switch_chance * (chances[state] - chances[state | bit]);
            chances[state] -= flow;
            chances[state | bit] += flow;
        }
    }
}

static void weigh(const chain *self, double *chances, const double *weights) {
    double sum = ergi_dot(chances, weights, self->states);
    for (unsigned state = 0; state < self->states; state++)
        chances[state] *= weights[state] / sum;
}

/* Forward, then backward. */
static void find_chances(chain *self) {
    double carried[STATES];
    for (int is_backward = 0; is_backward < 2; is_backward++) {
        for (unsigned state = 0; state < STATES; state++)
            carried[state] = 1;
        for (size_t i = 0; i < self->count; i++) {
            chain_link *now = &self->links[is_backward ? self->count - 1 - i : i];
            if (is_backward)
                weigh(self, now->chances, carried);
            else
                find_likelihoods(self, i);
            weigh(self, carried, now->likelihoods);
            if (!is_backward)
                memcpy(now->chances, carried, sizeof carried);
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
static void solve_levels(const chain *self, signal_fit *fit, const state_sums *sums) {
    ergi_solver *solver = &fit->solver;
    double variances[STATES] = {0};
    for (unsigned state = 1; state < self->states; state++) {
        const state_sums *sum = &sums[state];
        if (__builtin_popcount(state) == 1 || !(sum->use > 0))
            continue;
        double prior = evidence_for(self, state, sum) *
                       ergi_square(company_deviation * sum->signal / sum->use);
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
            if (now->chances[state] == 0)
                continue;
            double turns[COLUMNS] = {0};
            find_turns(self, now, state, turns);
            misfit found = misfit_of(self, now, state, turns);
            for (size_t s = 0; s < SIGNALS; s++) {
                signal_fit *fit = &self->fits[s];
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
        solve_levels(self, fit, sums[s]);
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

/* Programs with long queues get turns of exactly one length. One that keeps running out of work
 * has shorter ones, and is then named too seldom for that to be chance. */
static void fit_turn_lengths(chain *self) {
    const double beyond_chance = 3, prior_polls = 2;
    double named[COLUMNS] = {0}, expected[COLUMNS] = {0};
    for (const chain_link *now = self->links; now < self->links + self->count; now++) {
        for (unsigned state = 1; state < self->states && now->named && !now->names_all; state++) {
            if (now->chances[state] == 0 || __builtin_popcount(state) == 1)
                continue;
            double turns[COLUMNS] = {0};
            find_turns(self, now, state, turns);
            named[__builtin_ctz(now->named)] += now->chances[state];
            for (size_t c = 0; c < self->order; c++)
                expected[c] += now->chances[state] * turns[c] / now->use;
        }
    }
    for (size_t c = 0; c < self->order; c++)
        self->are_turns_unequal |= expected[c] - named[c] > beyond_chance * sqrt(expected[c]);
    for (size_t c = 0; c < self->order && self->are_turns_unequal; c++)
        self->turn_lengths[c] =
            (named[c] + prior_polls) / (expected[c] / self->turn_lengths[c] + prior_polls);
}

/* Each starts from the mean of the polls that name it. */
static void start_levels(chain *self, size_t s, double most, double lowest) {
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
            (ergi_prior){fit->solver.values[c], 0.4 * most, lowest, fmax(1.5 * most, sum / use)};
    }
}

static void find_shares(const chain *self, chain_link *now) {
    for (unsigned state = 1; state < self->states && now->named; state++) {
        if (now->chances[state] == 0)
            continue;
        double turns[COLUMNS] = {0};
        find_turns(self, now, state, turns);
        const double *powers = self->fits[POWER].solver.values;
        double watts = ergi_dot(turns, powers, self->order);
        for (size_t c = 0; c < self->order; c++) {
            now->shares[c] += now->chances[state] * turns[c] * powers[c] / watts;
            now->turns[c] += now->chances[state] * turns[c] / now->use;
        }
    }
}

/* How far, 0 to 1, two programs' powers can be told apart. That takes spells in which one has more
 * of the device than at other times, and those make a poll tend to repeat the one before. Without
 * them the chain fits whatever the power does by chance. */
static double separation_of(const chain *self, size_t a, size_t b) {
    const double clear_correlation = 0.1;
    double n[2][2] = {{0}};
    for (size_t t = 1; t < self->count; t++) {
        unsigned before = self->links[t - 1].named, now = self->links[t].named;
        if ((before == 1U << a || before == 1U << b) && (now == 1U << a || now == 1U << b))
            n[before >> a & 1][now >> a & 1]++;
    }
    double spread =
        sqrt((n[0][0] + n[0][1]) * (n[1][0] + n[1][1]) * (n[0][0] + n[1][0]) * (n[0][1] + n[1][1]));
    if (spread == 0)
        return 0;
    double correlation = (n[0][0] * n[1][1] - n[0][1] * n[1][0]) / spread;
    double by_chance = ERGI_Z95 / sqrt(n[0][0] + n[0][1] + n[1][0] + n[1][1]);
    return fmin(fmax((correlation - by_chance) / clear_correlation, 0), 1);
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
            separations[a][b] = separations[b][a] = separation_of(self, a, b);
    /* A program that no poll names may still have had a little. */
    double unseen = 0.5 / (double)(self->count + 1);
    for (size_t t = 0; t < self->count; t++) {
        double near[COLUMNS] = {0}, most[COLUMNS] = {0};
        smooth_shares(self, t, near, most);
        const chain_link *now = &self->links[t];
        for (size_t a = 0; a < self->order; a++) {
            ergi_holder_share *found = &self->holders->polls.items[t].shares[a];
            *found = (ergi_holder_share){now->named ? now->shares[a] : near[a], 0,
                                         sqrt(fmax(near[a] * (1 - near[a]), unseen))};
            for (size_t b = 0; b < self->order; b++) {
                double fitted = power_variation * near[a] * near[b];
                double bounded = fmax(room_between(near, most, a, b) / ERGI_Z95, fitted);
                found->bias += a == b ? 0 : bounded + separations[a][b] * (fitted - bounded);
            }
            /* It cannot lose the same joule to two others. */
            found->bias = fmin(found->bias, fmax(near[a], fmin(most[a], 1) - near[a]) / ERGI_Z95);
        }
    }
}

erg_status ergi_holders_fit(ergi_holders *holders, double idle_watts, double most_watts) {
    size_t count = holders->polls.count;
    chain *self = calloc(1, sizeof *self + count * sizeof(chain_link));
    if (!self)
        return ERGI_OUT_OF_MEMORY();
    self->holders = holders;
    self->links = (chain_link *)(self + 1);
    self->count = count;
    for (size_t t = 0; t < count; t++) {
        self->links[t].signals[POWER] = holders->polls.items[t].watts - idle_watts;
        self->links[t].signals[MEMORY] = holders->polls.items[t].memory;
    }
    read_polls(self);
    for (size_t c = 0; c < self->order; c++) {
        self->turn_lengths[c] = 1;
        if (c < self->order - holders->has_pool && !read_timeline(self, c, false))
            read_timeline(self, c, true);
    }
    for (size_t t = 0; t < count; t++)
        cut_pieces(self, &self->links[t]);
    start_levels(self, POWER, most_watts, 0.01 * most_watts);
    start_levels(self, MEMORY, 1, 0);
    for (int round = 0; round < ROUNDS; round++) {
        find_chances(self);
        fit_levels(self);
        fit_idly_busy(self);
        fit_turn_lengths(self);
    }
    for (size_t t = 0; t < count; t++)
        find_shares(self, &self->links[t]);
    write_shares(self);
    free(self);
    return ERG_OK;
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
