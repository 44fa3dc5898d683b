#include "analysis/cycles.h"

#include "common/memory.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_MARKS = 1 << 18, FEWEST_STEADY = 5 };

/* By how much a cycle's events, and the time of the first steady one, may differ from the median.
 */
#define EVENT_TOLERANCE 0.1
#define SETTLED_TOLERANCE 0.25
/* Waits that recur, as for a data loader, belong to the steady state. A rare long one does not. */
#define USUAL_SHARE 0.95
#define INTERRUPTED_FACTOR 3

cycle_finder cycle_finder_create(size_t kind_count) {
    return (cycle_finder){xalloc(kind_count * sizeof(event_history)), kind_count, 0};
}

void cycle_finder_destroy(cycle_finder *finder) {
    for (size_t i = 0; i < finder->kind_count; i++)
        free(finder->kinds[i].marks);
    free(finder->kinds);
}

static int by_falling_count(const void *a, const void *b) {
    const event_history *left = *(event_history *const *)a, *right = *(event_history *const *)b;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return (left < right) - (left > right);
}

/* The most frequent events are the least likely to come once a cycle. */
static void drop_frequent(cycle_finder *finder) {
    event_history **order = xresize(NULL, finder->kind_count, sizeof(event_history *));
    size_t count = 0;
    for (size_t i = 0; i < finder->kind_count; i++)
        if (finder->kinds[i].count > 0)
            order[count++] = &finder->kinds[i];
    qsort(order, count, sizeof(event_history *), by_falling_count);
    for (size_t i = 0; i < count && finder->mark_count > MOST_MARKS / 2; i++) {
        finder->mark_count -= order[i]->count;
        free(order[i]->marks);
        *order[i] = (event_history){.is_dropped = true};
    }
    free(order);
}

void cycle_finder_add(cycle_finder *finder, size_t kind, cycle_mark mark) {
    event_history *history = &finder->kinds[kind];
    if (history->is_dropped)
        return;
    history->marks = xgrow(history->marks, history->count, sizeof mark);
    history->marks[history->count++] = mark;
    if (++finder->mark_count >= MOST_MARKS)
        drop_frequent(finder);
}

typedef struct {
    double seconds, work_seconds, events, hash;
    bool is_paused, is_broken;
} cycle;

static cycle cycle_from(const cycle_mark *mark) {
    const cycle_mark *next = mark + 1;
    return (cycle){next->time - mark->time,
                   next->work_seconds - mark->work_seconds,
                   next->events - mark->events,
                   next->hash - mark->hash,
                   next->paused_seconds > mark->paused_seconds,
                   next->breaks > mark->breaks};
}

/* One member of the cycles without a replay, sorted. Returns their number. */
static size_t sort_member(const event_history *history, size_t offset, double *values) {
    size_t count = 0;
    for (size_t i = 0; i + 1 < history->count; i++) {
        cycle each = cycle_from(&history->marks[i]);
        if (!each.is_paused && !each.is_broken)
            values[count++] = *(const double *)((const char *)&each + offset);
    }
    qsort(values, count, sizeof *values, compare_doubles);
    return count;
}

static double mode_of(const double *sorted, size_t count) {
    size_t best = 0, best_length = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[first] == sorted[end])
            end++;
        if (end - first > best_length) {
            best = first;
            best_length = end - first;
        }
    }
    return sorted[best];
}

typedef struct {
    double events, hash, seconds, longest_seconds;
} cycle_norm;

static bool find_norm(const event_history *history, cycle_norm *norm) {
    double *values = xresize(NULL, history->count, sizeof *values);
    size_t count = sort_member(history, offsetof(cycle, events), values);
    if (count >= FEWEST_STEADY) {
        norm->events = values[count / 2];
        norm->hash = mode_of(values, sort_member(history, offsetof(cycle, hash), values));
        sort_member(history, offsetof(cycle, seconds), values);
        norm->seconds = values[count / 2];
        norm->longest_seconds =
            INTERRUPTED_FACTOR * values[(size_t)(USUAL_SHARE * (double)(count - 1))];
    }
    free(values);
    return count >= FEWEST_STEADY;
}

static bool is_typical(const cycle *each, const cycle_norm *norm) {
    return !each->is_broken &&
           fabs(each->events - norm->events) <= EVENT_TOLERANCE * norm->events &&
           (each->is_paused || each->seconds <= norm->longest_seconds);
}

static double find_odd_seconds(const event_history *history, const cycle_norm *norm,
                               double work_seconds) {
    double usual = 0, count = 0;
    for (size_t i = 0; i + 1 < history->count; i++) {
        cycle each = cycle_from(&history->marks[i]);
        usual += each.hash == norm->hash ? each.work_seconds : 0;
        count += each.hash == norm->hash;
    }
    usual /= count;
    /* The last mark starts a cycle that no mark ends. */
    double within = history->marks[history->count - 1].work_seconds - history->marks->work_seconds;
    double odd = fmax(0, work_seconds - within - usual);
    for (size_t i = 0; i + 1 < history->count; i++) {
        cycle each = cycle_from(&history->marks[i]);
        odd += each.hash == norm->hash || each.is_broken ? 0 : fabs(each.work_seconds - usual);
    }
    return odd;
}

static size_t first_settled(const event_history *history, const cycle_norm *norm) {
    size_t first = 0;
    for (; first + 1 < history->count; first++) {
        cycle each = cycle_from(&history->marks[first]);
        if (is_typical(&each, norm) && (each.is_paused || fabs(each.seconds - norm->seconds) <=
                                                              SETTLED_TOLERANCE * norm->seconds))
            break;
    }
    return first;
}

static void list_steady(cycle_list *cycles, const event_history *history, const cycle_norm *norm,
                        size_t first) {
    int64_t listed = 0;
    for (const cycle_mark *mark = &history->marks[first]; listed < cycles->count; mark++) {
        cycle each = cycle_from(mark);
        if (each.is_paused || !is_typical(&each, norm))
            continue;
        size_t block = (size_t)(listed++ * CYCLE_BLOCKS / cycles->count);
        periods_add(&cycles->steady, (time_period){mark->time, mark[1].time, block});
        cycles->block_counts[block]++;
    }
}

cycle_list cycles_marked_by(const event_history *history, double work_seconds) {
    cycle_norm norm;
    if (history->count <= FEWEST_STEADY || !find_norm(history, &norm) || !(norm.seconds > 0))
        return (cycle_list){0};
    size_t first = first_settled(history, &norm);
    cycle_list cycles = {.repeats = (int64_t)history->count,
                         .settled = history->marks[first].time,
                         .work_seconds_before = history->marks[first].work_seconds,
                         .events = norm.events,
                         .odd_seconds = find_odd_seconds(history, &norm, work_seconds)};
    double typical = 0, whole = 0;
    for (size_t i = first; i + 1 < history->count; i++) {
        const cycle_mark *mark = &history->marks[i];
        cycle each = cycle_from(mark);
        whole += !each.is_broken;
        if (!is_typical(&each, &norm))
            continue;
        cycles.count += !each.is_paused;
        cycles.work_seconds += each.work_seconds;
        cycles.seconds += each.seconds;
        cycles.typical_share = ++typical / whole;
        cycles.punctual_share +=
            each.is_paused || (each.seconds > norm.seconds / 2 && each.seconds < 2 * norm.seconds);
    }
    if (cycles.count < FEWEST_STEADY)
        return (cycle_list){0};
    cycles.punctual_share /= (double)(history->count - 1);
    list_steady(&cycles, history, &norm, first);
    return cycles;
}
