#include "model/split.h"

#include "base/error.h"
#include "model/energy.h"
#include "model/statistics.h"

#include <limits.h>
#include <stdlib.h>

enum { KEPT_POLLS = 300, MOST_PERIODS = 1 << 15 };

/* In seconds. A longer gap between polls is time for which the driver gave none. */
static const double usual_poll_spacing = 0.2;
static const double longest_poll_spacing = 1.1;
/* Looks that find no neighbour are not told, so one that does speaks for the time since the last
 * look, or else for the usual time between two. */
static const double usual_look_spacing = 1.2;
static const double longest_look_spacing = 2.5;
/* Of a typical idle power, where the board was never seen at rest. */
static const double guessed_idle_deviation = 0.5;
/* Of the idle power: less is not worth another fit. */
static const double idle_drift = 0.03;

void ergi_split_free(ergi_split *split) {
    free(split->contexts.items);
    free(split->holders.polls.items);
    free(split->holders.queued.items);
    free(split->holders.awake.items);
}

static erg_status add_context(ergi_split *split, double time, int program) {
    size_t count = split->contexts.count;
    if ((count && time < split->contexts.items[count - 1].time) ||
        count - ERGI_FIRST_FROM(&split->contexts, time) >= ERG_MOST_PROCESSES)
        return ERG_OK;
    split->has_own |= program == ERGI_OWN_PROGRAM;
    return ERGI_PUSH(&split->contexts, (ergi_held_context){time, program}) ? ERG_OK
                                                                           : ERGI_OUT_OF_MEMORY();
}

static bool has_worked(const ergi_holders *holders, int program) {
    for (size_t t = holders->polls.count; t-- > 0;)
        for (size_t i = 0; i < holders->polls.items[t].named_count; i++)
            if (holders->polls.items[t].programs[i] == program &&
                holders->polls.items[t].uses[i] > 0)
                return true;
    return false;
}

static erg_status add_use(ergi_split *split, double time, double use) {
    ergi_holders *holders = &split->holders;
    size_t count = holders->polls.count;
    double last = count ? holders->polls.items[count - 1].end : -INFINITY;
    if (time < last)
        return ERG_OK;
    if (split->has_own && use > 0 && time > split->learns_until &&
        !has_worked(holders, split->holder))
        split->learns_until = time + KEPT_POLLS * usual_poll_spacing;
    double start = time - last <= longest_poll_spacing ? last : time - usual_poll_spacing;
    if (time > last + ERGI_SAME_POLL_SECONDS &&
        !ERGI_PUSH(&holders->polls,
                   (ergi_poll){.end = time, .start = start, .memory = NAN, .watts = NAN}))
        return ERGI_OUT_OF_MEMORY();
    ergi_poll *poll = &holders->polls.items[holders->polls.count - 1];
    if (poll->named_count < ERGI_MOST_NAMED) {
        poll->programs[poll->named_count] = split->holder;
        poll->uses[poll->named_count++] = use;
    }
    split->is_fitted = false;
    return ERG_OK;
}

static void add_memory(ergi_split *split, double time, double use) {
    size_t count = split->holders.polls.count;
    ergi_poll *poll = count ? &split->holders.polls.items[count - 1] : NULL;
    if (!poll || fabs(time - poll->end) > ERGI_SAME_POLL_SECONDS)
        return;
    poll->memory = isnan(poll->memory) ? use : poll->memory + use;
    split->is_fitted = false;
}

static erg_status add_period(ergi_split *split, ergi_program_periods *periods,
                             const erg_reading *reading) {
    if (!(reading->end > reading->start))
        return ERG_OK;
    if (periods->count == MOST_PERIODS)
        ERGI_DROP_FRONT(periods, MOST_PERIODS / 4);
    split->is_fitted = false;
    ergi_program_period period = {reading->start, reading->end, (int)reading->value};
    return ERGI_PUSH(periods, period) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

erg_status ergi_split_add(ergi_split *split, const erg_reading *reading) {
    double value = reading->value;
    if (!isfinite(reading->start) || !(value >= ERGI_INSEPARABLE_PROGRAMS && value <= INT_MAX))
        return ERG_OK;
    if (reading->kind == ERG_READING_CONTEXT)
        return add_context(split, reading->start, (int)value);
    if (reading->kind == ERG_READING_HOLDER)
        split->holder = (int)value;
    if (reading->kind == ERG_READING_HOLDER_USE && value >= 0 && value <= 1)
        return add_use(split, reading->start, value);
    if (reading->kind == ERG_READING_HOLDER_MEMORY && value >= 0 && value <= 1)
        add_memory(split, reading->start, value);
    if (reading->kind == ERG_READING_QUEUED)
        return add_period(split, &split->holders.queued, reading);
    if (reading->kind == ERG_READING_AWAKE)
        return add_period(split, &split->holders.awake, reading);
    return ERG_OK;
}

/* The contexts of one look. */
typedef struct {
    size_t first;
    size_t end;
} look;

static look look_with(const ergi_split *split, size_t index) {
    double time = split->contexts.items[index].time;
    return (look){ERGI_FIRST_FROM(&split->contexts, time),
                  ERGI_FIRST_FROM(&split->contexts, nextafter(time, INFINITY))};
}

static void forget_periods(ergi_program_periods *periods, double time) {
    size_t stale = 0;
    while (stale < periods->count && periods->items[stale].end < time)
        stale++;
    if (stale > 0)
        ERGI_DROP_FRONT(periods, stale);
}

void ergi_split_forget_before(ergi_split *split, double time) {
    size_t next = ERGI_FIRST_FROM(&split->contexts, time);
    if (next > 0)
        ERGI_DROP_FRONT(&split->contexts, look_with(split, next - 1).first);
    size_t old = ERGI_FIRST_FROM(&split->holders.polls, time);
    if (old > KEPT_POLLS)
        ergi_holders_forget(&split->holders, old - KEPT_POLLS);
    forget_periods(&split->holders.queued, time - KEPT_POLLS * usual_poll_spacing);
    forget_periods(&split->holders.awake, time - KEPT_POLLS * usual_poll_spacing);
}

/* With nobody listed, all is the measured program's, as on a board that is not shared. */
static double even_share(const ergi_split *split, look listed, int program) {
    double own = 0, all = 0;
    for (size_t i = listed.first; i < listed.end; i++) {
        own += split->contexts.items[i].program == program;
        all += split->contexts.items[i].program >= 0;
    }
    return all > 0 ? own / all : program == ERGI_OWN_PROGRAM;
}

/* By the looks on either side. */
static ergi_holder_share idle_share(const ergi_split *split, double time, int program) {
    const ergi_held_context *contexts = split->contexts.items;
    size_t next = ERGI_FIRST_FROM(&split->contexts, time);
    double before = even_share(split, next ? look_with(split, next - 1) : (look){0}, program);
    double after = before;
    if (next < split->contexts.count &&
        (contexts[next].time - time <= usual_look_spacing ||
         (next && contexts[next].time - contexts[next - 1].time <= longest_look_spacing)))
        after = even_share(split, look_with(split, next), program);
    return (ergi_holder_share){(before + after) / 2, fabs(after - before) / 2 / ERGI_Z95, 0};
}

static bool is_inseparable(const ergi_split *split, double time) {
    size_t next = ERGI_FIRST_FROM(&split->contexts, time);
    return next > 0 && split->contexts.items[next - 1].program == ERGI_INSEPARABLE_PROGRAMS;
}

/* Where no poll tells, any program with a context may have had all of it, or none. */
static ergi_holder_share unpolled_share(ergi_holder_share idle) {
    bool is_contested = idle.share > 0 && idle.share < 1;
    return (ergi_holder_share){idle.share,
                               is_contested ? fmax(idle.share, 1 - idle.share) / ERGI_Z95 : 0, 0};
}

static void add_share(ergi_holder_share *sum, ergi_holder_share part, double weight) {
    sum->share += weight * part.share;
    sum->bias += weight * part.bias;
    sum->scatter += weight * part.scatter;
}

static bool is_assigned(const ergi_holders *holders, const ergi_poll *poll) {
    double assigned = 0;
    for (size_t c = 0; c < holders->column_count; c++)
        assigned += poll->shares[c].share;
    return assigned > 0;
}

static ergi_holder_share work_share(const ergi_split *split, const ergi_cell *cell, int program,
                                    ergi_holder_share idle) {
    const ergi_holders *holders = &split->holders;
    ergi_holder_share sum = {0}, mean = {0};
    double weights = 0, unpolled = ergi_cell_seconds(cell);
    for (size_t t = ERGI_FIRST_FROM(&holders->polls, cell->start);
         t < holders->polls.count && holders->polls.items[t].start < cell->end; t++) {
        const ergi_poll *poll = &holders->polls.items[t];
        double seconds = fmin(poll->end, cell->end) - fmax(poll->start, cell->start);
        double weight = seconds * (ergi_poll_use(poll) + 0.01);
        /* Long after the last work, what is left above idle is the chip's warmth. */
        ergi_holder_share part = is_assigned(holders, poll)
                                     ? ergi_holders_share(holders, poll, program)
                                     : unpolled_share(idle);
        part.bias += ergi_holders_share(holders, poll, ERGI_UNKNOWN_PROGRAM).share / ERGI_Z95;
        add_share(&sum, part, weight);
        weights += weight;
        unpolled -= seconds;
    }
    ergi_holder_share rest = unpolled_share(idle);
    /* The next poll is on its way, and the latest is the best guess until then. */
    const ergi_poll *latest =
        holders->polls.count ? &holders->polls.items[holders->polls.count - 1] : NULL;
    if (latest && cell->end > latest->end && cell->start < latest->end + 2 * usual_poll_spacing &&
        is_assigned(holders, latest))
        rest = (ergi_holder_share){ergi_holders_share(holders, latest, program).share,
                                   2 * rest.bias, 0};
    add_share(&sum, rest, fmax(unpolled, 0));
    add_share(&mean, sum, 1 / (weights + fmax(unpolled, 0)));
    return mean;
}

static bool is_known(const ergi_cell *cell) {
    return cell->source != ERGI_CELL_UNKNOWN && cell->end > cell->start;
}

static double idle_watts_of(const ergi_cell *cell, const erg_power_profile *typical) {
    return fmin(isnan(cell->idle_watts) ? typical->idle_watts : cell->idle_watts,
                ergi_cell_watts(cell));
}

/* What all but `program` drew. */
static ergi_others others_in(const ergi_split *split, const ergi_cell *cell, int program,
                             const erg_power_profile *typical) {
    double middle = (cell->start + cell->end) / 2;
    if (is_inseparable(split, middle) && program == ERGI_OWN_PROGRAM)
        return (ergi_others){.bias_watts = ergi_cell_watts(cell) / ERGI_Z95};
    ergi_holder_share idle = idle_share(split, middle, program);
    /* Alone, whatever the polls that nobody asked for would have said. */
    if (idle.share == 1)
        return (ergi_others){0};
    ergi_holder_share work = work_share(split, cell, program, idle);
    double idle_watts = idle_watts_of(cell, typical);
    double work_watts = ergi_cell_watts(cell) - idle_watts;
    double guessed = isnan(cell->idle_watts) ? guessed_idle_deviation * typical->idle_watts : 0;
    return (ergi_others){
        .idle_watts = (1 - idle.share) * idle_watts,
        .work_watts = (1 - work.share) * work_watts,
        .bias_watts = idle.bias * idle_watts + work.bias * work_watts +
                      guessed * fabs(idle.share - work.share),
        .variance_per_second = ergi_square(work.scatter * work_watts) * usual_poll_spacing,
    };
}

/* NaN unless known cells cover most of it. */
static double watts_in(const ergi_poll *poll, const ergi_cells *cells) {
    double joules = 0, seconds = 0;
    for (size_t k = ERGI_FIRST_FROM(cells, poll->start);
         k < cells->count && cells->items[k].start < poll->end; k++) {
        const ergi_cell *cell = &cells->items[k];
        if (!is_known(cell))
            continue;
        double overlap = fmin(poll->end, cell->end) - fmax(poll->start, cell->start);
        joules += overlap * ergi_cell_watts(cell);
        seconds += overlap;
    }
    return seconds > 0.9 * (poll->end - poll->start) ? joules / seconds : NAN;
}

void ergi_split_weigh_polls(ergi_split *split, const ergi_cells *cells) {
    ergi_holders *holders = &split->holders;
    for (size_t t = ERGI_FIRST_FROM(&holders->polls, cells->items[0].start);
         t < holders->polls.count; t++) {
        ergi_poll *poll = &holders->polls.items[t];
        double watts = watts_in(poll, cells);
        if (!isfinite(watts))
            continue;
        split->is_fitted &= watts == poll->watts;
        poll->watts = watts;
    }
}

erg_status ergi_split_cells(ergi_split *split, ergi_cells *cells, double limit_watts) {
    if (split->contexts.count == 0 || cells->count == 0)
        return ERG_OK;
    const erg_power_profile typical = ergi_estimated_profile(ERG_DEVICE_GPU, limit_watts);
    ergi_holders *holders = &split->holders;
    /* The latest serves for all polls: an earlier one may be from before there was a context. */
    double idle_watts = cells->items[cells->count - 1].idle_watts;
    idle_watts = isnan(idle_watts) ? typical.idle_watts : idle_watts;
    if (split->is_catching_up)
        split->is_fitted &= fabs(idle_watts - split->fitted_idle_watts) <= idle_drift * idle_watts;
    else
        ergi_split_weigh_polls(split, cells);
    if (!split->is_fitted) {
        ERGI_TRY(ergi_holders_fit(holders, idle_watts, typical.peak_watts - typical.idle_watts));
        split->fitted_idle_watts = idle_watts;
    }
    split->is_fitted = true;
    for (ergi_cell *cell = cells->items; cell < cells->items + cells->count; cell++)
        if (is_known(cell))
            cell->others = others_in(split, cell, ERGI_OWN_PROGRAM, &typical);
    return ERG_OK;
}

static size_t list_programs(const ergi_split *split, double start, double end,
                            erg_process_share *shares) {
    size_t count = 0, i = ERGI_FIRST_FROM(&split->contexts, start);
    for (i = i ? look_with(split, i - 1).first : 0;
         i < split->contexts.count && count < ERG_MOST_PROCESSES &&
         split->contexts.items[i].time <= end + longest_look_spacing;
         i++) {
        int program = split->contexts.items[i].program;
        size_t known = 0;
        while (known < count && shares[known].pid != program)
            known++;
        if (known == count && program >= 0)
            shares[count++] = (erg_process_share){.pid = program};
    }
    return count;
}

static int by_falling_power(const void *a, const void *b) {
    const erg_process_share *left = a, *right = b;
    return left->watts != right->watts ? (left->watts < right->watts) - (left->watts > right->watts)
                                       : left->pid - right->pid;
}

size_t ergi_split_list(const ergi_split *split, const ergi_cells *cells, double limit_watts,
                       double start, double end, erg_process_share shares[ERG_MOST_PROCESSES]) {
    const erg_power_profile typical = ergi_estimated_profile(ERG_DEVICE_GPU, limit_watts);
    size_t count = list_programs(split, start, end, shares), kept = 0;
    double joules = 0, known_seconds = 0;
    for (size_t k = ERGI_FIRST_FROM(cells, start); k < cells->count && cells->items[k].start < end;
         k++) {
        const ergi_cell *cell = &cells->items[k];
        if (!is_known(cell))
            continue;
        double seconds = fmin(end, cell->end) - fmax(start, cell->start);
        joules += seconds * ergi_cell_watts(cell);
        known_seconds += seconds;
        for (size_t i = 0; i < count; i++) {
            ergi_others others = others_in(split, cell, shares[i].pid, &typical);
            shares[i].share +=
                seconds * (ergi_cell_watts(cell) - others.idle_watts - others.work_watts);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (shares[i].share > 1e-9 * joules)
            shares[kept++] = (erg_process_share){shares[i].pid, shares[i].share / joules,
                                                 shares[i].share / known_seconds};
    qsort(shares, kept, sizeof *shares, by_falling_power);
    return kept;
}
