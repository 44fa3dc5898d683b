#include "replay/keys.h"

#include "base/array.h"
#include "base/channel.h"
#include "base/table.h"
#include "log.h"
#include "replay/loop.h"
#include "replay/permit.h"
#include "replay/remembered.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_KEYS = 1 << 16, MOST_ATTEMPTS = 3, MOST_MISSES = 200, LEAST_CALLS = 2 };

static const double same_key_fraction = 0.12;
static const double same_launch_fraction = 0.2; /* alone on the GPU, it may be a little off */
static const double covered_share = 0.98;
static const double familiar_share = 0.9; /* of recent GPU time, once warm-up is over */
static const double least_busy_seconds = 0.1;
static const double heavy_share = 0.05; /* from which a key's loop is never brief */
/* In GPU time: a key has stopped once it has been absent for much longer than ever before. */
static const double least_stale_seconds = 0.5, most_stale_seconds = 3;

typedef struct {
    uint32_t sibling; /* an earlier key of the shape, or 0 */
    uint32_t device, name, registers;
    uint64_t shape;
    uint64_t calls;
    uint64_t last_direct_call; /* the count of calls after the last outside a graph */
    double seconds;
    double last_start, last_seconds;
    double busy_at_last_call, longest_absence;
    bool is_familiar, is_chosen, is_brief, is_settled, is_measured;
    int attempts, misses;
    const char *obstacle; /* why its latest launch was passed over */
} key;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ERGI_ARRAY(key) keys; /* numbered from 1 */
static ergi_table latest_keys;
static double busy_seconds, recent_seconds, recent_familiar_seconds;
static bool has_repeated_itself, allows_brief_loops;
static atomic_size_t chosen_count;

#define FOR_KEYS_OF(shape, item)                                                                   \
    for (key *item /* NOLINT(bugprone-macro-parentheses) */ =                                      \
             key_numbered(ergi_table_get(&latest_keys, shape));                                    \
         item; (item) = key_numbered((item)->sibling))

static key *key_numbered(uint32_t number) {
    return number ? &keys.items[number - 1] : NULL;
}

static uint32_t number_of(const key *self) {
    return (uint32_t)(self - keys.items) + 1;
}

static double mean_seconds(const key *self) {
    return self->seconds / (double)self->calls;
}

/* A graph's kernels are launched directly a few times first, to warm up. */
static bool runs_only_in_graphs(const key *self) {
    return 2 * self->last_direct_call <= self->calls;
}

static bool has_stopped(const key *self) {
    return busy_seconds - self->busy_at_last_call >
           fmin(fmax(3 * self->longest_absence, least_stale_seconds), most_stale_seconds);
}

static double cost_of(const key *self, double overhead_seconds) {
    return ergi_loop_seconds(mean_seconds(self), self->is_brief) + overhead_seconds;
}

static key *nearer(key *best, key *other, double seconds, double fraction) {
    if (!ergi_is_about(seconds, mean_seconds(other), fraction))
        return best;
    return best && fabs(mean_seconds(best) - seconds) <= fabs(mean_seconds(other) - seconds)
               ? best
               : other;
}

static key *add_key(uint64_t shape, const erg_channel_kernel *kernel) {
    key fresh = {ergi_table_get(&latest_keys, shape), kernel->work.device, kernel->name,
                 kernel->registers, .shape = shape};
    /* A collective waits for its peers, and so finds new durations long after warm-up. */
    fresh.is_familiar = fresh.sibling && key_numbered(fresh.sibling)->is_familiar;
    if (keys.count == MOST_KEYS || !ERGI_RESERVE(&keys, keys.count + 1) ||
        !ergi_table_set(&latest_keys, shape, (uint32_t)keys.count + 1))
        return NULL;
    keys.items[keys.count] = fresh;
    return &keys.items[keys.count++];
}

uint32_t ergi_keys_add(uint64_t shape, const erg_channel_kernel *kernel) {
    double seconds = kernel->work.end - kernel->work.start;
    pthread_mutex_lock(&mutex);
    key *found = NULL;
    FOR_KEYS_OF(shape, item) {
        if (item->device == kernel->work.device)
            found = nearer(found, item, seconds, same_key_fraction);
    }
    found = found ? found : add_key(shape, kernel);
    busy_seconds += seconds;
    recent_seconds += seconds;
    if (found) {
        recent_familiar_seconds += found->is_familiar ? seconds : 0;
        if (found->calls++)
            found->longest_absence =
                fmax(found->longest_absence, busy_seconds - found->busy_at_last_call);
        found->last_direct_call = kernel->work.in_graph ? found->last_direct_call : found->calls;
        found->seconds += seconds;
        found->last_start = kernel->work.start;
        found->last_seconds = seconds;
        found->busy_at_last_call = busy_seconds;
    }
    uint32_t number = found ? number_of(found) : 0;
    pthread_mutex_unlock(&mutex);
    return number;
}

static int heavier_first(const void *left, const void *right) {
    double difference = (*(key *const *)right)->seconds - (*(key *const *)left)->seconds;
    return (difference > 0) - (difference < 0);
}

typedef ERGI_ARRAY(key *) key_list;

/* The heaviest keys, which make up nearly all the time of those that have not been given up. */
static key_list heavy_keys(bool with_stopped) {
    key_list list = {0};
    double total = 0;
    for (key *item = keys.items; item < keys.items + keys.count; item++)
        if (item->calls >= LEAST_CALLS && (item->is_measured || !item->is_settled) &&
            (with_stopped || !has_stopped(item)) && ERGI_PUSH(&list, item))
            total += item->seconds;
    if (list.count)
        qsort(list.items, list.count, ERGI_ITEM_SIZE(&list), heavier_first);
    size_t count = 0;
    for (double covered = 0; count < list.count && covered < covered_share * total; count++)
        covered += list.items[count]->seconds;
    list.count = count;
    return list;
}

static void recall(key *self) {
    erg_channel_remembered found = {.key = number_of(self)};
    if (self->is_settled || !ergi_remembered_find(self->device, self->shape, self->registers,
                                                  mean_seconds(self), &found))
        return;
    self->is_settled = self->is_measured = true;
    ergi_channel_send(ERG_CHANNEL_REMEMBERED, &found, sizeof found, NULL, NULL);
}

static void choose(double seconds_left, double overhead_seconds) {
    for (size_t i = 0; i < keys.count; i++)
        keys.items[i].is_chosen = false;
    key_list heavy = heavy_keys(false);
    size_t count = 0;
    double total = 0;
    for (size_t i = 0; i < heavy.count; i++)
        total += heavy.items[i]->seconds;
    for (size_t i = 0; i < heavy.count; i++) {
        key *item = heavy.items[i];
        item->is_brief = allows_brief_loops && item->seconds < heavy_share * total;
        double cost = cost_of(item, overhead_seconds);
        recall(item);
        item->is_chosen = !item->is_settled && cost <= seconds_left;
        seconds_left -= item->is_chosen ? cost : 0;
        count += item->is_chosen;
    }
    double longer = ergi_loop_seconds(0, false) - ergi_loop_seconds(0, true);
    for (size_t i = 0; i < heavy.count && longer <= seconds_left; i++) {
        key *item = heavy.items[i];
        if (item->is_chosen && item->is_brief) {
            item->is_brief = false;
            seconds_left -= longer;
        }
    }
    if (count != chosen_count)
        ergi_log("chose %zu of %zu heavy keys; %zu in all", count, heavy.count, keys.count);
    chosen_count = count;
    free(heavy.items);
}

void ergi_keys_choose(double seconds_left, double overhead_seconds) {
    pthread_mutex_lock(&mutex);
    if (recent_seconds >= least_busy_seconds) {
        bool is_warm = recent_familiar_seconds >= familiar_share * recent_seconds;
        for (size_t i = 0; i < keys.count; i++)
            keys.items[i].is_familiar = true;
        has_repeated_itself |= is_warm;
        if (is_warm)
            choose(seconds_left, overhead_seconds);
        else
            ergi_log("still warming up: %zu keys", keys.count);
        recent_seconds = recent_familiar_seconds = 0;
    }
    pthread_mutex_unlock(&mutex);
}

void ergi_keys_choose_again(double seconds_left, double overhead_seconds) {
    pthread_mutex_lock(&mutex);
    choose(seconds_left, overhead_seconds);
    pthread_mutex_unlock(&mutex);
}

void ergi_keys_allow_brief_loops(void) {
    pthread_mutex_lock(&mutex);
    allows_brief_loops = true;
    pthread_mutex_unlock(&mutex);
}

bool ergi_keys_is_brief(uint32_t number) {
    pthread_mutex_lock(&mutex);
    bool is_brief = key_numbered(number)->is_brief;
    pthread_mutex_unlock(&mutex);
    return is_brief;
}

bool ergi_keys_has_chosen(void) {
    return chosen_count > 0;
}

bool ergi_keys_wants(uint64_t shape) {
    bool is_wanted = false;
    pthread_mutex_lock(&mutex);
    FOR_KEYS_OF(shape, item) {
        is_wanted |= item->is_chosen;
    }
    pthread_mutex_unlock(&mutex);
    return is_wanted;
}

void ergi_keys_note_obstacle(uint64_t shape, const char *obstacle) {
    pthread_mutex_lock(&mutex);
    FOR_KEYS_OF(shape, item) {
        item->obstacle = obstacle;
    }
    pthread_mutex_unlock(&mutex);
}

static void describe(const key *self, erg_channel_replay *result) {
    result->device = self->device;
    result->name = self->name;
    result->key = number_of(self);
    result->original_seconds = mean_seconds(self);
}

static void close_key(key *self) {
    chosen_count -= self->is_chosen;
    self->is_chosen = false;
    self->is_settled = true;
}

static void send_result(const erg_channel_replay *result, const char *failure) {
    ergi_log("key %u, name %u: %.0f ns, looped %.0f ns, in %.0f ms: %s", result->key, result->name,
             result->original_seconds * 1e9, result->looped_seconds * 1e9,
             (result->end - result->start) * 1e3, failure ? failure : "valid");
    ergi_channel_send(ERG_CHANNEL_REPLAY, result, sizeof *result, failure ? failure : "", NULL);
}

static void give_up(key *self, const char *reason) {
    erg_channel_replay result = {.start = erg_now()};
    result.end = result.steady_start = result.steady_end = result.start;
    describe(self, &result);
    send_result(&result, reason);
    close_key(self);
}

static void refuse(uint64_t shape, const char *reason, bool is_for_graphs) {
    pthread_mutex_lock(&mutex);
    FOR_KEYS_OF(shape, item) {
        if (item->is_chosen && (!is_for_graphs || runs_only_in_graphs(item)))
            give_up(item, reason);
    }
    pthread_mutex_unlock(&mutex);
}

void ergi_keys_refuse(uint64_t shape, const char *reason) {
    refuse(shape, reason, false);
}

void ergi_keys_refuse_in_graphs(uint64_t shape, const char *reason) {
    refuse(shape, reason, true);
}

void ergi_keys_send_pause(uint64_t shape, erg_channel_replay *pause) {
    pthread_mutex_lock(&mutex);
    FOR_KEYS_OF(shape, item) {
        pause->device = item->device;
        pause->name = item->name;
    }
    pthread_mutex_unlock(&mutex);
    pause->steady_start = pause->steady_end = pause->start;
    send_result(pause, "no loop");
}

/* `latest` is the key that the launch would join, or NULL. */
static bool match(uint64_t shape, const key *latest, double seconds, bool is_lenient,
                  erg_channel_replay *result) {
    if (isnan(seconds))
        ergi_log("the launch has not been traced yet");
    key *found = NULL;
    FOR_KEYS_OF(shape, item) {
        bool takes_any = is_lenient || item->misses >= MOST_MISSES / 4;
        /* A launch of a neighbouring key that has been measured is likely to be other work. */
        if (!item->is_chosen || (!takes_any && latest && latest->is_measured))
            continue;
        if (!isnan(seconds))
            found = nearer(found, item, seconds,
                           takes_any ? ERGI_LOOP_TOLERANCE : same_launch_fraction);
        else if (!found || item->seconds > found->seconds)
            found = item;
    }
    if (found)
        describe(found, result);
    return found;
}

bool ergi_keys_match(uint64_t shape, double since, erg_channel_replay *result) {
    pthread_mutex_lock(&mutex);
    const key *latest = NULL;
    FOR_KEYS_OF(shape, item) {
        if (item->last_start >= (latest ? latest->last_start : since))
            latest = item;
    }
    bool is_found = match(shape, latest, latest ? latest->last_seconds : NAN, false, result);
    FOR_KEYS_OF(shape, item) {
        if (is_found || !item->is_chosen)
            continue;
        item->obstacle = ERGI_NO_SUCH_LAUNCH;
        if (++item->misses == MOST_MISSES)
            give_up(item, item->obstacle);
    }
    pthread_mutex_unlock(&mutex);
    return is_found;
}

bool ergi_keys_match_duration(uint64_t shape, double seconds, bool is_lenient,
                              erg_channel_replay *result) {
    pthread_mutex_lock(&mutex);
    key *nearest = NULL;
    FOR_KEYS_OF(shape, item) {
        nearest = nearer(nearest, item, seconds, same_key_fraction);
    }
    bool is_found = match(shape, nearest, seconds, is_lenient, result);
    pthread_mutex_unlock(&mutex);
    return is_found;
}

void ergi_keys_settle(const erg_channel_replay *result, const char *failure) {
    pthread_mutex_lock(&mutex);
    key *self = key_numbered(result->key);
    self->is_measured = !failure;
    self->attempts += result->launches ? MOST_ATTEMPTS - 1 : 1; /* a whole loop is dear */
    if (!failure || self->attempts >= MOST_ATTEMPTS)
        close_key(self);
    send_result(result, failure);
    pthread_mutex_unlock(&mutex);
}

static const char *why_not_replayed(const key *self, const char *reason_to_stop, bool fits) {
    if (reason_to_stop)
        return reason_to_stop;
    if (!fits && !has_stopped(self))
        return ERGI_OUT_OF_TIME;
    if (self->obstacle)
        return self->obstacle;
    return has_repeated_itself ? "the program did not launch it again in time for a replay"
                               : "the program ended before it had settled into repeating itself";
}

size_t ergi_keys_finish(const char *reason_to_stop, double seconds_left, double overhead_seconds) {
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < keys.count; i++)
        recall(&keys.items[i]);
    key_list heavy = heavy_keys(true);
    for (size_t i = 0; i < heavy.count; i++) {
        key *item = heavy.items[i];
        bool fits = cost_of(item, overhead_seconds) <= seconds_left;
        if (!item->is_settled && !item->attempts)
            give_up(item, why_not_replayed(item, reason_to_stop, fits));
    }
    free(heavy.items);
    size_t measured = 0;
    for (size_t i = 0; i < keys.count; i++)
        measured += keys.items[i].is_measured;
    pthread_mutex_unlock(&mutex);
    return measured;
}
