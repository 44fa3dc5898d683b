/* A server's steps are gathered into rounds, each of which is a region on every device. The caller
 * only fills the open round; a thread measures the closed ones, fits them and shares them out. */
#include "base/clock.h"
#include "base/error.h"
#include "base/fork.h"
#include "base/sized.h"
#include "measure/monitor.h"
#include "measure/tracker.h"
#include "model/energy.h"
#include "model/requests.h"

#include <stdlib.h>
#include <string.h>

/* Up to this long, the time between two steps is the scheduler's, and so part of their cost. */
static const double longest_gap = 0.1;
static const double longest_gap_within_requests = 1;
static const double pass_spacing = 0.5;
/* The first rounds wait for this many, or this long, so as not to be shared by a poor fit. */
enum { LEARNING_ROUNDS = 32 };
static const double learning_seconds = 9;
static const double step_patience = 10;

typedef struct timed_round {
    struct timed_round *next;
    ergi_round_work work;
    double start; /* NaN until its first step */
    double end;
    bool is_measured;
    erg_energy energy;
    size_t span_count;
    erg_span *spans[];
} timed_round;

typedef struct {
    timed_round *first;
    timed_round *last;
} round_list;

struct erg_server {
    unsigned generation;
    erg_monitor *monitor;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t sharing_lock; /* taken before the other, and held while waiting for a sensor */
    round_list unshared;
    ergi_cost_history history;
    ergi_step_costs latest_costs;
    ergi_requests requests;

    pthread_mutex_t lock; /* never held for long */
    pthread_cond_t changed;
    timed_round *open;
    round_list closed;
    uint64_t rounds_closed;
    size_t steps_in_flight;
    double last_step_end;
    size_t requests_going_on; /* those of the last step, less the finishes since */
    bool has_stopped;
    bool is_asleep;
    /* As of the last pass: */
    ergi_request_results results;
    ergi_step_costs costs;
    double counts[ERGI_COSTS];
    size_t open_requests;
    erg_server_totals totals;
};

static erg_status check(const erg_server *server) {
    ERGI_REQUIRE(server);
    return ergi_check_generation(server->generation);
}

static void append(round_list *list, timed_round *first, timed_round *last) {
    *(list->last ? &list->last->next : &list->first) = first;
    list->last = last;
}

static void release_spans(timed_round *round) {
    while (round->span_count)
        erg_span_release(round->spans[--round->span_count]);
}

static void free_rounds(timed_round *round) {
    for (timed_round *next; round; round = next) {
        next = round->next;
        release_spans(round);
        ergi_round_work_free(&round->work);
        free(round);
    }
}

static erg_status make_round(const erg_server *server, timed_round **round) {
    *round =
        calloc(1, sizeof **round + erg_monitor_device_count(server->monitor) * sizeof(erg_span *));
    if (!*round)
        return ERGI_OUT_OF_MEMORY();
    (*round)->start = NAN;
    return ERG_OK;
}

static erg_status begin_spans(const erg_server *server, timed_round *round) {
    for (size_t i = 0; i < erg_monitor_device_count(server->monitor); i++) {
        if (!ergi_monitor_is_first_on_sensor(server->monitor, i))
            continue;
        erg_status status = erg_region_begin(erg_monitor_device(server->monitor, i), "serving",
                                             &round->spans[round->span_count]);
        if (status != ERG_OK) {
            release_spans(round);
            return status;
        }
        round->span_count++;
    }
    round->start = erg_now();
    return ERG_OK;
}

/* The caller of the functions from here to publish() holds the lock. */

static erg_status open_round(erg_server *server) {
    if (server->has_stopped)
        return ERGI_INVALID("the server has stopped");
    if (server->is_asleep)
        pthread_cond_signal(&server->changed);
    server->is_asleep = false;
    return server->open ? ERG_OK : make_round(server, &server->open);
}

/* It ends where `next` begins, or without one, with its last step. */
static void close_round(erg_server *server, timed_round *next) {
    timed_round *round = server->open;
    round->end = next ? next->start : fmax(round->start, server->last_step_end);
    for (size_t i = 0; i < round->span_count; i++)
        ergi_tracker_end(round->spans[i], next ? next->spans[i]->start : round->end, NULL);
    append(&server->closed, round, round);
    server->rounds_closed++;
    server->open = next;
}

static void close_after_gap(erg_server *server, double gap) {
    if (server->open && !server->steps_in_flight && erg_now() - server->last_step_end >= gap)
        close_round(server, NULL);
}

static void close_if_at_rest(erg_server *server) {
    close_after_gap(server, server->requests_going_on ? longest_gap_within_requests : longest_gap);
}

/* Comes between two steps' work. If it fails, the round just goes on. */
static void renew_full_round(erg_server *server) {
    timed_round *next;
    if (!(erg_now() - server->open->start >= ERGI_ROUND_SECONDS) ||
        make_round(server, &next) != ERG_OK)
        return;
    if (begin_spans(server, next) == ERG_OK)
        close_round(server, next);
    else
        free(next);
}

static erg_status begin_step(erg_server *server) {
    if (server->open_requests > ERG_MOST_REQUESTS)
        return ERGI_INVALID("over %d requests are unfinished, which is the limit: finish each "
                            "after its last step",
                            ERG_MOST_REQUESTS);
    close_if_at_rest(server);
    ERGI_TRY(open_round(server));
    if (isnan(server->open->start))
        ERGI_TRY(begin_spans(server, server->open));
    else if (!server->steps_in_flight)
        renew_full_round(server);
    server->steps_in_flight++;
    return ERG_OK;
}

static erg_status end_step(erg_server *server, const erg_request_step *requests, size_t count) {
    if (!server->steps_in_flight)
        return ERGI_INVALID(server->has_stopped ? "the server has stopped" : "no step has begun");
    server->last_step_end = erg_now();
    server->requests_going_on = count;
    erg_status status = ergi_round_work_add_step(&server->open->work, requests, count);
    if (--server->steps_in_flight && status == ERG_OK)
        renew_full_round(server);
    return status;
}

static erg_status publish(erg_server *server) {
    ergi_request_results *results = &server->results, *finished = &server->requests.finished;
    server->costs = server->latest_costs;
    memcpy(server->counts, server->requests.counts, sizeof server->counts);
    server->open_requests = server->requests.open.count;
    server->totals.step_joules = server->requests.joules;
    if (!ERGI_RESERVE(results, results->count + finished->count))
        return ERGI_OUT_OF_MEMORY();
    for (size_t i = 0; i < finished->count; i++)
        results->items[results->count++] = finished->items[i];
    server->totals.finished_requests += (int64_t)finished->count;
    finished->count = 0;
    if (results->count > ERG_MOST_REQUESTS) {
        server->totals.dropped_requests += (int64_t)(results->count - ERG_MOST_REQUESTS);
        ERGI_DROP_FRONT(results, results->count - ERG_MOST_REQUESTS);
    }
    return ERG_OK;
}

static bool is_ready(timed_round *round) {
    for (size_t i = 0; i < round->span_count; i++)
        if (!erg_span_is_ready(round->spans[i]))
            return false;
    return true;
}

static erg_status measure(const erg_server *server, timed_round *round) {
    bool is_whole = round->span_count && !ergi_monitor_leaves_gpus_out(server->monitor);
    round->energy =
        ergi_unknown_energy(round->end - round->start, is_whole ? 0 : ERG_WARNING_NO_SENSOR);
    for (size_t i = 0; i < round->span_count; i++) {
        erg_energy part = ERG_INIT(erg_energy);
        ERGI_TRY(erg_span_energy(round->spans[i], &part));
        ERGI_TRY(erg_energy_add(&round->energy, &part));
    }
    release_spans(round);
    round->is_measured = true;
    return ERG_OK;
}

/* The caller of this and the next holds the sharing lock alone. */
static erg_status share_rounds(erg_server *server, bool waits) {
    size_t known = server->history.added;
    erg_status status = ERG_OK;
    for (timed_round *round = server->unshared.first; round; round = round->next) {
        if (round->is_measured)
            continue;
        if (!(waits || is_ready(round)) || (status = measure(server, round)) != ERG_OK)
            break;
        ergi_round_work_learn(&round->work, &round->energy, &server->history);
    }
    if (server->history.added > known)
        server->latest_costs = ergi_step_costs_fit(&server->history);
    bool is_learning = !waits && server->history.added < LEARNING_ROUNDS;
    for (timed_round *round; (round = server->unshared.first) && round->is_measured;) {
        if (is_learning && erg_now() < round->end + learning_seconds)
            break;
        ERGI_TRY(ergi_requests_share(&server->requests, &round->work, &round->energy,
                                     &server->latest_costs));
        server->unshared.first = round->next;
        server->unshared.last = round->next ? server->unshared.last : NULL;
        round->next = NULL;
        free_rounds(round);
    }
    return status;
}

/* What fails is left for the next pass. */
static erg_status pass(erg_server *server, bool waits) {
    pthread_mutex_lock(&server->lock);
    close_if_at_rest(server);
    if (server->closed.first)
        append(&server->unshared, server->closed.first, server->closed.last);
    server->closed = (round_list){0};
    bool is_last = server->has_stopped && waits;
    pthread_mutex_unlock(&server->lock);

    erg_status status = share_rounds(server, waits);
    if (status == ERG_OK && is_last)
        status = ergi_requests_finish_all(&server->requests);
    pthread_mutex_lock(&server->lock);
    erg_status published = publish(server);
    server->is_asleep =
        published == ERG_OK && !server->open && !server->closed.first && !server->unshared.first;
    if (!server->is_asleep)
        pthread_cond_signal(&server->changed);
    pthread_mutex_unlock(&server->lock);
    return status == ERG_OK ? published : status;
}

static erg_status lock_and_pass(erg_server *server, bool waits) {
    pthread_mutex_lock(&server->sharing_lock);
    erg_status status = pass(server, waits);
    pthread_mutex_unlock(&server->sharing_lock);
    return status;
}

/* False once the server has stopped. */
static bool await_pass(erg_server *server) {
    pthread_mutex_lock(&server->lock);
    while (server->is_asleep && !server->has_stopped)
        pthread_cond_wait(&server->changed, &server->lock);
    double due = erg_now() + pass_spacing;
    while (!server->has_stopped && ergi_condition_wait_until(&server->changed, &server->lock, due))
        continue;
    bool goes_on = !server->has_stopped;
    pthread_mutex_unlock(&server->lock);
    return goes_on;
}

static void *run(void *server) {
    while (await_pass(server))
        lock_and_pass(server, false);
    return NULL;
}

erg_status erg_server_start(const erg_server_options *options, erg_server **server) {
    ERGI_REQUIRE(server);
    *server = NULL;
    erg_server_options whole;
    ERGI_TRY(ERGI_SIZED_READ(&whole, options));
    erg_server *started = calloc(1, sizeof *started);
    if (!started)
        return ERGI_OUT_OF_MEMORY();
    started->generation = ergi_generation();
    started->totals = (erg_server_totals){sizeof started->totals, .unassigned_joules = NAN};
    pthread_mutex_init(&started->sharing_lock, NULL);
    pthread_mutex_init(&started->lock, NULL);
    ergi_condition_init(&started->changed);
    erg_monitor_options watched = {sizeof watched, whole.devices,
                                   .device_count = whole.device_count};
    erg_status status = erg_monitor_start(&watched, &started->monitor);
    if (status == ERG_OK)
        status = ergi_thread_start(&started->thread, "gpuerg-server", run, started);
    started->has_thread = status == ERG_OK;
    if (status == ERG_OK)
        *server = started;
    else
        erg_server_destroy(started);
    return status;
}

/* A step that is still in flight is left to no request. */
static void refuse_steps(erg_server *server) {
    pthread_mutex_lock(&server->lock);
    server->has_stopped = true;
    server->steps_in_flight = 0;
    close_after_gap(server, 0);
    pthread_cond_signal(&server->changed);
    pthread_mutex_unlock(&server->lock);
}

erg_status erg_server_stop(erg_server *server) {
    ERGI_TRY(check(server));
    refuse_steps(server);
    erg_status stopped = erg_monitor_stop(server->monitor);
    ERGI_TRY(lock_and_pass(server, true));
    ERGI_TRY(stopped);
    erg_energy total = ERG_INIT(erg_energy);
    ERGI_TRY(erg_monitor_energy(server->monitor, ERG_MONITOR_TOTAL, &total));
    pthread_mutex_lock(&server->lock);
    double rest = total.joules - server->totals.step_joules;
    server->totals.unassigned_joules = rest < 0 ? 0 : rest;
    pthread_mutex_unlock(&server->lock);
    return ERG_OK;
}

void erg_server_destroy(erg_server *server) {
    if (!server || ergi_is_inherited(server->generation))
        return;
    refuse_steps(server);
    if (server->has_thread)
        pthread_join(server->thread, NULL);
    free_rounds(server->unshared.first);
    free_rounds(server->closed.first);
    ergi_requests_free(&server->requests);
    free(server->results.items);
    erg_monitor_destroy(server->monitor);
    pthread_cond_destroy(&server->changed);
    pthread_mutex_destroy(&server->lock);
    pthread_mutex_destroy(&server->sharing_lock);
    free(server);
}

erg_status erg_server_begin_step(erg_server *server) {
    ERGI_TRY(check(server));
    pthread_mutex_lock(&server->lock);
    erg_status status = begin_step(server);
    pthread_mutex_unlock(&server->lock);
    return status;
}

erg_status erg_server_end_step(erg_server *server, const erg_request_step *requests, size_t count) {
    ERGI_TRY(check(server));
    pthread_mutex_lock(&server->lock);
    erg_status status = end_step(server, requests, count);
    pthread_mutex_unlock(&server->lock);
    return status;
}

erg_status erg_server_finish_request(erg_server *server, uint64_t id) {
    ERGI_TRY(check(server));
    pthread_mutex_lock(&server->lock);
    erg_status status = open_round(server);
    if (status == ERG_OK)
        status = ergi_round_work_add_finish(&server->open->work, id);
    server->requests_going_on -= server->requests_going_on > 0;
    pthread_mutex_unlock(&server->lock);
    return status;
}

erg_status erg_server_take_requests(erg_server *server, erg_request_energy *requests,
                                    size_t capacity, size_t *count) {
    ERGI_TRY(check(server));
    if (capacity)
        ERGI_REQUIRE(requests);
    ERGI_REQUIRE(count);
    pthread_mutex_lock(&server->lock);
    *count = server->results.count < capacity ? server->results.count : capacity;
    if (*count)
        memcpy(requests, server->results.items, *count * sizeof *requests);
    ERGI_DROP_FRONT(&server->results, *count);
    pthread_mutex_unlock(&server->lock);
    return ERG_OK;
}

/* A round cannot be cut within a step, so that of another thread is waited for. */
static bool await_open_round(erg_server *server) {
    double start = erg_now();
    pthread_mutex_lock(&server->lock);
    uint64_t closed = server->rounds_closed;
    bool is_due = server->open && server->open->work.entries.count;
    while (is_due && server->rounds_closed == closed && server->steps_in_flight &&
           erg_now() < start + step_patience) {
        pthread_mutex_unlock(&server->lock);
        ergi_tracker_pause(start);
        pthread_mutex_lock(&server->lock);
    }
    close_after_gap(server, 0);
    bool has_closed = !is_due || server->rounds_closed != closed;
    pthread_mutex_unlock(&server->lock);
    return has_closed;
}

erg_status erg_server_flush(erg_server *server) {
    ERGI_TRY(check(server));
    if (!await_open_round(server))
        return ERGI_FAIL(ERG_ERROR_TIMEOUT, "a step has not ended within %g s: end it first",
                         step_patience);
    return lock_and_pass(server, true);
}

erg_status erg_server_get_cost(erg_server *server, erg_cost_kind kind, erg_cost *cost) {
    ERGI_TRY(check(server));
    if ((unsigned)kind >= ERGI_COSTS)
        return ERGI_INVALID("there is no kind of cost %d", (int)kind);
    pthread_mutex_lock(&server->lock);
    const ergi_step_costs *costs = &server->costs;
    erg_cost found = {sizeof found, NAN, NAN, server->counts[kind]};
    if (costs->is_known[kind]) {
        found.joules = costs->joules[kind];
        found.joules_error = ergi_step_cost_error(costs, kind);
    }
    pthread_mutex_unlock(&server->lock);
    return ERGI_SIZED_WRITE(cost, &found);
}

erg_status erg_server_get_totals(erg_server *server, erg_server_totals *totals) {
    ERGI_TRY(check(server));
    pthread_mutex_lock(&server->lock);
    erg_server_totals found = server->totals;
    /* Requests have finished, and not one of their steps could be measured. */
    if (found.finished_requests && server->counts[ERG_COST_STEP] == 0)
        found.step_joules = NAN;
    pthread_mutex_unlock(&server->lock);
    return ERGI_SIZED_WRITE(totals, &found);
}

erg_monitor *erg_server_monitor(const erg_server *server) {
    return server ? server->monitor : NULL;
}
