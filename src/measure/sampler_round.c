#include "measure/sampler_round.h"

/* NVIDIA's driver keeps 2.4 s of samples, so no demand is served less often than this, and the
 * samples are fetched before they are this old. */
static const double longest_spacing = 2;
static const double oldest_history = 2.2;
static const double look_spacing = 1;
/* Fetching them costs nearly a millisecond, so it is done often only while somebody waits. */
static const double prompt_history_spacing = 0.05;
static const double relaxed_history_spacing = 0.45;
/* After a failure, and between checks on a suspended device. */
static const double retry_spacing = 0.1;

double ergi_round_longest_pause(const ergi_sampler *sampler) {
    double pause = sampler->listeners ? longest_spacing : 0;
    for (const ergi_listener *listener = sampler->listeners; listener; listener = listener->next)
        pause = fmin(pause, listener->interval);
    return pause;
}

/* The time between readings that satisfies every demand: 0 for every tick, infinity for none. */
static double wanted_spacing(const ergi_sampler *sampler, double now,
                             ergi_expected_users *expected_users) {
    double spacing = now < sampler->every_tick_until ? 0 : INFINITY;
    *expected_users = ERGI_USERS_SELF;
    for (const ergi_listener *listener = sampler->listeners; listener; listener = listener->next) {
        double interval = listener->wants_every_tick ? 0 : listener->interval;
        spacing = fmin(spacing, fmin(interval, longest_spacing));
        if (listener->watches_children)
            *expected_users = ERGI_USERS_CHILDREN;
    }
    /* Programs are told apart by how the power follows the polls. */
    return sampler->schedule.neighbours.is_polling && isfinite(spacing) ? 0 : spacing;
}

/* Over twice a period, so that no value is missed. Where each is the energy of its period, polls at
 * ever new phases close in on the tick, and more of them place it better for spans. */
static double power_spacing(const ergi_timeline *timeline, double spacing) {
    double part = 0.5;
    if (ergi_timeline_holds_samples(timeline) && !ergi_timeline_uses_counter(timeline))
        part = spacing == 0 ? 0.13 : 0.38;
    return fmin(fmax(part * timeline->model.power_period_seconds, 0.01), 0.1);
}

double ergi_round_plan(ergi_sampler *sampler, ergi_round *round) {
    const ergi_timeline *timeline = &sampler->ledger.timeline;
    const erg_sensor_model *model = &timeline->model;
    const ergi_sampler_schedule *schedule = &sampler->schedule;
    double now = erg_now();
    double spacing = wanted_spacing(sampler, now, &round->expected_users);
    if (isinf(spacing))
        return INFINITY;
    if (now < schedule->retry_at)
        return schedule->retry_at;

    double counter_due = INFINITY;
    double counter_spacing =
        ergi_drain_check_is_on_trial(&timeline->drain, model, &timeline->samples) ? 0 : spacing;
    if (model->has_counter && (!timeline->drain.is_drained || now < timeline->clock.poll_until))
        counter_due = sampler->wants_reading_now
                          ? now
                          : ergi_tick_clock_next_read(&timeline->clock, counter_spacing);
    /* Beside a running counter the samples come along with its reads, and cost no wake-up. */
    double history_spacing =
        now < sampler->prompt_until
            ? prompt_history_spacing
            : fmin(relaxed_history_spacing, oldest_history - ergi_round_longest_pause(sampler));
    double history_due = INFINITY;
    if (model->has_history && !ergi_timeline_uses_counter(timeline))
        history_due = sampler->wants_reading_now
                          ? now
                          : schedule->history_read_at + fmax(spacing, prompt_history_spacing);
    double power_due = model->has_power && !model->has_history ? schedule->next_power : INFINITY;
    double due = fmin(counter_due, fmin(history_due, power_due));
    if (due > now)
        return due;

    round->reads_counter = counter_due <= now;
    round->reads_history =
        model->has_history && (history_due <= now || sampler->wants_reading_now ||
                               now >= schedule->history_read_at + history_spacing);
    round->reads_power = power_due <= now;
    round->power_spacing = power_spacing(timeline, spacing);
    round->looks = sampler->wants_look || now >= schedule->next_look;
    sampler->wants_reading_now = false;
    sampler->wants_look = false;
    return now;
}

static void add(ergi_round *round, erg_reading_kind kind, double start, double end, double value) {
    round->readings[round->count++] = (erg_reading){kind, start, end, value};
}

static bool read_value(ergi_round *round, ergi_sensor *sensor, erg_reading_kind kind) {
    double value;
    double start = erg_now();
    erg_status status = kind == ERG_READING_COUNTER ? sensor->ops->read_counter(sensor, &value)
                                                    : sensor->ops->read_power(sensor, &value);
    double end = erg_now();
    bool is_read = status == ERG_OK && isfinite(value) && value >= 0;
    add(round, is_read ? kind : ERG_READING_FAILED, start, end, is_read ? value : 0);
    return is_read;
}

static void read_history(ergi_round *round, ergi_sensor *sensor, ergi_sampler_schedule *schedule) {
    const size_t room_for_others = 4 + ERG_MOST_PROCESSES;
    size_t count = 0;
    bool is_first = schedule->history_read_at == 0;
    schedule->history_read_at = erg_now();
    if (sensor->ops->read_history(sensor, is_first, round->readings + round->count,
                                  ERGI_ROUND_READINGS - round->count - room_for_others,
                                  &count) == ERG_OK)
        round->count += count;
}

/* Returns whether the driver lists one that is not expected. */
static bool look_at_processes(ergi_round *round, ergi_sensor *sensor,
                              ergi_sampler_schedule *schedule, double utilization) {
    /* A program that may well be alone is spared the search for clients. Where the utilisation is
     * unknown, as on Intel's GPUs, the first search decides. */
    const double least_foreign_use = 0.1;
    bool is_first = schedule->next_look == 0 && round->expected_users == ERGI_USERS_CHILDREN;
    if (schedule->next_look == 0)
        schedule->was_busy_before = is_first && utilization > least_foreign_use;
    bool tries = is_first && isnan(utilization);
    bool searches = tries || schedule->was_busy_before || schedule->neighbours.follows_all;
    const ergi_sensor_ops *ops = sensor->ops;
    pid_t pids[ERGI_MOST_LISTED];
    size_t count = 0;
    if (!(ops->list_processes || (ops->list_clients && searches)) ||
        (ops->list_processes ? ops->list_processes
                             : ops->list_clients)(sensor, pids, ERGI_MOST_LISTED, &count) != ERG_OK)
        return false;
    schedule->was_busy_before |= tries && count > 0;
    schedule->neighbours.is_in_program = round->expected_users == ERGI_USERS_SELF;
    bool is_shared = ergi_sharing_look(&schedule->sharing, pids, count, round->expected_users);
    round->count += ergi_neighbours_look(&schedule->neighbours, sensor, pids, count, is_shared,
                                         round->readings + round->count);
    return is_shared || schedule->neighbours.outsiders.is_found;
}

static void look(ergi_round *round, ergi_sensor *sensor, ergi_sampler_schedule *schedule) {
    erg_device_state state = {.size = sizeof state, .utilization = NAN, .throttled = -1};
    if (sensor->ops->read_load)
        sensor->ops->read_load(sensor, &state);
    uint32_t warnings = state.throttled == 1 ? ERG_WARNING_THROTTLED : 0;
    if (look_at_processes(round, sensor, schedule, state.utilization))
        warnings |= ERG_WARNING_OTHER_PROCESS;
    double now = erg_now();
    bool is_polled = schedule->neighbours.newest_poll > now - look_spacing / 2;
    if (!isnan(state.utilization) && !is_polled)
        add(round, ERG_READING_UTILIZATION, now, now, state.utilization);
    add(round, ERG_READING_WARNING, now, now, warnings);
    if (state.throttled == 1 &&
        !(sensor->ops->is_only_power_capped && sensor->ops->is_only_power_capped(sensor)))
        add(round, ERG_READING_SLOWDOWN, now, now, 1);
    /* A little early, so that it goes with the counter's read of a second later. */
    schedule->next_look = now + 0.9 * look_spacing;
}

void ergi_round_read(ergi_sensor *sensor, ergi_sampler_schedule *schedule, ergi_round *round) {
    double now = erg_now();
    round->count = 0;
    if (sensor->ops->is_asleep && sensor->ops->is_asleep(sensor)) {
        add(round, ERG_READING_POWER, now, now, 0);
        add(round, ERG_READING_WARNING, now, now, ERG_WARNING_ASLEEP);
        schedule->retry_at = now + retry_spacing;
        schedule->next_look = now;
        return;
    }
    if (round->reads_counter && !read_value(round, sensor, ERG_READING_COUNTER))
        schedule->retry_at = erg_now() + retry_spacing;
    if (round->reads_power) {
        read_value(round, sensor, ERG_READING_POWER);
        schedule->next_power = now + round->power_spacing;
    }
    if (round->reads_history)
        read_history(round, sensor, schedule);
    if (round->looks)
        look(round, sensor, schedule);
}
