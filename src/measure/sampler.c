#include "measure/sampler.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "measure/sampler_round.h"
#include "model/sensor_fit.h"

/* A listener that takes nothing loses the oldest readings beyond this many: 32 MB of them. */
enum { MAX_KEPT_READINGS = 1 << 20 };

/* Without memory a reading is dropped, which the estimator shows as a gap. */
static void deliver(ergi_sampler *sampler, const erg_reading *reading) {
    ergi_ledger_add_reading(&sampler->ledger, reading);
    if (reading->kind == ERG_READING_WARNING)
        sampler->warnings = (uint32_t)reading->value;
    for (ergi_listener *listener = sampler->listeners; listener; listener = listener->next) {
        if (listener->readings.count == MAX_KEPT_READINGS)
            ERGI_DROP_FRONT(&listener->readings, MAX_KEPT_READINGS / 4);
        if (listener->keeps_readings)
            (void)ERGI_PUSH(&listener->readings, *reading);
    }
}

static void enter_driver(ergi_sampler *sampler) {
    sampler->in_driver_since = erg_now();
    pthread_mutex_unlock(&sampler->lock);
}

static void leave_driver(ergi_sampler *sampler) {
    pthread_mutex_lock(&sampler->lock);
    sampler->in_driver_since = NAN;
}

/* Looked for after a round and delivered before it, since the round may straddle the suspend. */
static void note_suspend(ergi_sampler *sampler) {
    const double shortest_suspend = 0.1;
    double seconds = ergi_suspended_seconds() - sampler->schedule.suspended_seconds;
    if (seconds < shortest_suspend)
        return;
    sampler->schedule.suspended_seconds += seconds;
    double now = erg_now();
    deliver(sampler, &(erg_reading){ERG_READING_SUSPEND, now, now, seconds});
}

static void serve_power(ergi_sampler *sampler) {
    enter_driver(sampler);
    double watts = NAN;
    erg_status status = sampler->sensor->ops->read_power(sampler->sensor, &watts);
    leave_driver(sampler);
    sampler->power_watts = watts;
    sampler->power_status = status;
    ERGI_COPY_STRING(sampler->power_error, erg_last_error());
    sampler->wants_power = false;
    sampler->power_answers++;
}

static void serve_round(ergi_sampler *sampler, ergi_round *round) {
    ergi_neighbours *neighbours = &sampler->schedule.neighbours;
    bool follows_all = false;
    for (const ergi_listener *listener = sampler->listeners; listener; listener = listener->next)
        follows_all |= listener->follows_processes;
    if (follows_all != neighbours->follows_all)
        *neighbours =
            (ergi_neighbours){.follows_all = follows_all, .has_told = neighbours->has_told};
    enter_driver(sampler);
    ergi_round_read(sampler->sensor, &sampler->schedule, round);
    leave_driver(sampler);
    note_suspend(sampler);
    for (size_t i = 0; i < round->count; i++)
        deliver(sampler, &round->readings[i]);
    if (round->looks && neighbours->seen.count > 0)
        sampler->neighbours = neighbours->seen;
    sampler->rounds++;
}

static void serve_holders(ergi_sampler *sampler) {
    erg_reading readings[ERGI_MOST_POLLED];
    enter_driver(sampler);
    size_t count = ergi_neighbours_poll(&sampler->schedule.neighbours, sampler->sensor, readings);
    leave_driver(sampler);
    for (size_t i = 0; i < count; i++)
        deliver(sampler, &readings[i]);
}

/* A process holds a GPU for longer than this, if only to make its context. */
static double users_due(const ergi_sampler *sampler) {
    const double spacing = 0.2;
    double due = INFINITY;
    for (const ergi_listener *listener = sampler->listeners; listener; listener = listener->next)
        if (listener->finds_use && !listener->use.has_own)
            due = fmin(due,
                       listener->use.has_looked ? sampler->schedule.users_listed_at + spacing : 0);
    return due;
}

static void serve_users(ergi_sampler *sampler) {
    enter_driver(sampler);
    ergi_users users = ergi_list_users(sampler->driver);
    leave_driver(sampler);
    sampler->schedule.users_listed_at = erg_now();
    for (ergi_listener *listener = sampler->listeners; listener; listener = listener->next)
        if (listener->finds_use)
            ergi_use_add(&listener->use, &users);
}

static void *run(void *argument) {
    ergi_sampler *sampler = argument;
    ergi_round round;
    pthread_mutex_lock(&sampler->lock);
    while (!sampler->is_stopping) {
        if (sampler->wants_power) {
            serve_power(sampler);
        } else if (users_due(sampler) <= erg_now()) {
            serve_users(sampler);
        } else if (!sampler->sensor) {
            ergi_condition_wait_until(&sampler->demand_changed, &sampler->lock, users_due(sampler));
        } else {
            round.reads_counter = round.reads_history = round.reads_power = false;
            double due = ergi_round_plan(sampler, &round);
            if (!round.reads_counter && !round.reads_history && !round.reads_power) {
                double holders_due = ergi_neighbours_due(&sampler->schedule.neighbours);
                if (holders_due <= erg_now())
                    serve_holders(sampler);
                else
                    ergi_condition_wait_until(&sampler->demand_changed, &sampler->lock,
                                              fmin(fmin(due, holders_due), users_due(sampler)));
                continue;
            }
            serve_round(sampler, &round);
        }
        pthread_cond_broadcast(&sampler->progressed);
    }
    sampler->has_stopped = true;
    sampler->is_running = false;
    pthread_cond_broadcast(&sampler->progressed);
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

erg_status ergi_sampler_start(ergi_sampler *sampler, ergi_sensor *sensor,
                              const erg_calibration *calibration) {
    const erg_sensor_model none = {.size = sizeof none, .power_limit_watts = NAN};
    ergi_sensor *driver =
        ergi_sensor_is_readable(sensor) || ergi_sensor_lists_users(sensor) ? sensor : NULL;
    sensor = ergi_sensor_is_readable(sensor) ? sensor : NULL;
    erg_sensor_model model = sensor ? ergi_calibrated_model(&sensor->model, calibration) : none;
    *sampler = (ergi_sampler){.sensor = sensor,
                              .driver = driver,
                              .schedule.suspended_seconds = ergi_suspended_seconds(),
                              .has_stopped = !sensor,
                              .is_running = driver != NULL,
                              .in_driver_since = NAN};
    ERGI_TRY(ergi_ledger_init(&sampler->ledger, &model));
    pthread_mutex_init(&sampler->lock, NULL);
    ergi_condition_init(&sampler->demand_changed);
    ergi_condition_init(&sampler->progressed);
    erg_status status =
        driver ? ergi_thread_start(&sampler->thread, "gpuerg-sampler", run, sampler) : ERG_OK;
    if (status != ERG_OK)
        ergi_sampler_free(sampler);
    return status;
}

bool ergi_sampler_stop(ergi_sampler *sampler) {
    pthread_mutex_lock(&sampler->lock);
    /* Far longer than a healthy call takes, yet it keeps a stop after a full wait under 2 s. */
    double deadline = ergi_sampler_deadline(sampler, 0.15);
    bool is_first = !sampler->is_stopping;
    sampler->is_stopping = true;
    pthread_cond_signal(&sampler->demand_changed);
    while (is_first && sampler->is_running && ergi_sampler_wait(sampler, deadline))
        continue;
    bool has_stopped = !sampler->is_running;
    pthread_mutex_unlock(&sampler->lock);
    if (is_first && sampler->driver && has_stopped)
        pthread_join(sampler->thread, NULL);
    else if (is_first && sampler->driver)
        pthread_detach(sampler->thread);
    return has_stopped;
}

void ergi_sampler_free(ergi_sampler *sampler) {
    ergi_ledger_free(&sampler->ledger);
    pthread_cond_destroy(&sampler->progressed);
    pthread_cond_destroy(&sampler->demand_changed);
    pthread_mutex_destroy(&sampler->lock);
}

void ergi_sampler_listen(ergi_sampler *sampler, ergi_listener *listener) {
    listener->next = sampler->listeners;
    sampler->listeners = listener;
    pthread_cond_signal(&sampler->demand_changed);
}

void ergi_sampler_unlisten(ergi_sampler *sampler, ergi_listener *listener) {
    for (ergi_listener **link = &sampler->listeners; *link; link = &(*link)->next) {
        if (*link == listener) {
            *link = listener->next;
            return;
        }
    }
}

void ergi_sampler_want_ticks(ergi_sampler *sampler, double seconds) {
    double now = erg_now();
    if (now >= sampler->every_tick_until) {
        sampler->wants_reading_now = true;
        /* The device may have woken while nobody looked. */
        sampler->warnings &= ~(uint32_t)ERG_WARNING_ASLEEP;
        pthread_cond_signal(&sampler->demand_changed);
    }
    sampler->every_tick_until = fmax(sampler->every_tick_until, now + seconds);
}

void ergi_sampler_want_look(ergi_sampler *sampler) {
    sampler->wants_look = true;
}

void ergi_sampler_add_queued(ergi_sampler *sampler, int program, double start, double end) {
    deliver(sampler, &(erg_reading){ERG_READING_QUEUED, start, end, program});
}

void ergi_sampler_note_silence(ergi_sampler *sampler) {
    double now = erg_now();
    double patience = fmax(1, ergi_round_longest_pause(sampler)) + 0.5;
    if (!sampler->sensor || !(sampler->ledger.timeline.newest > now - patience))
        deliver(sampler, &(erg_reading){ERG_READING_FAILED, now, now, 0});
}

bool ergi_sampler_wait(ergi_sampler *sampler, double deadline) {
    return ergi_condition_wait_until(&sampler->progressed, &sampler->lock, deadline);
}

double ergi_sampler_deadline(const ergi_sampler *sampler, double patience) {
    /* A process that was stopped in the middle of a healthy call needs a moment to finish it. */
    const double least_share = 0.1;
    double now = erg_now();
    return fmax(fmin(sampler->in_driver_since, now) + patience, now + least_share * patience);
}

static bool is_asleep(const ergi_sampler *sampler) {
    return sampler->warnings & ERG_WARNING_ASLEEP;
}

bool ergi_sampler_has_settled(const ergi_sampler *sampler, double end) {
    const ergi_timeline *timeline = &sampler->ledger.timeline;
    return sampler->has_stopped || ergi_timeline_has_settled(timeline, end) ||
           (is_asleep(sampler) && timeline->newest > end) ||
           erg_now() >= end + ERGI_SENSOR_PATIENCE;
}

void ergi_sampler_await_settled(ergi_sampler *sampler, double end, double patience) {
    double deadline = end + fmin(patience, ERGI_SENSOR_PATIENCE);
    while (!ergi_sampler_has_settled(sampler, end) && erg_now() < deadline) {
        ergi_sampler_want_ticks(sampler, 0.5);
        sampler->prompt_until = erg_now() + 0.3;
        ergi_sampler_wait(sampler, fmin(erg_now() + 0.25, deadline));
    }
    ergi_sampler_note_silence(sampler);
}

void ergi_sampler_await_current(ergi_sampler *sampler, double seconds) {
    const ergi_timeline *timeline = &sampler->ledger.timeline;
    double start = erg_now();
    bool was_reading = timeline->newest > start - 1.5;
    ergi_sampler_want_ticks(sampler, seconds + 1);
    while (!sampler->has_stopped && !is_asleep(sampler)) {
        double horizon = ergi_timeline_horizon(timeline);
        double since = was_reading || timeline->model.has_history ? timeline->oldest : start;
        if ((horizon > start - 1.5 * ergi_timeline_resolution(timeline) &&
             horizon >= since + seconds) ||
            !ergi_sampler_wait(sampler, start + seconds + 0.6))
            return;
    }
}

double ergi_sampler_idle_watts(ergi_sampler *sampler) {
    const ergi_cells *cells;
    if (ergi_ledger_cells(&sampler->ledger, &cells) != ERG_OK || cells->count == 0)
        return NAN;
    return cells->items[cells->count - 1].idle_watts;
}
