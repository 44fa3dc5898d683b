#include "serve/collector.h"

#include "analysis/history.h"
#include "common/text.h"
#include "core/devices.h"
#include "core/message.h"
#include "serve/owners.h"

#include <gpuerg/monitor.h>
#include <gpuerg_private.h>

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In intervals. The state costs several driver calls, and nothing is lost between two reads. */
static const double advance_spacing = 0.25;
static const double state_spacing = 2.5;
/* In seconds: how much later than planned a reading normally is, and before it counts as missed. */
static const double usual_lateness = 0.4;
static const double longest_lateness = 1.5;

typedef struct {
    energy_history history;
    double counter; /* as last read */
    double counted_at;
    double heard_at;
    double coverage;
    uint32_t warnings;
} sensor_news;

typedef struct {
    cli_collector *collector;
    erg_device *device;
    pthread_t thread;
    cli_owners owners;
    /* Written under the collector's lock: */
    energy_accounts *accounts; /* NULL for a processor */
    sensor_news news;
    erg_device_state state;
    double state_read_at;
} collected;

struct cli_collector {
    erg_monitor *monitor;
    double interval;
    double start;
    pthread_mutex_t lock; /* never held during a call into the library */
    pthread_cond_t stopping;
    bool is_stopping;
    size_t count; /* of the devices whose thread has started */
    collected devices[];
};

static struct timespec timespec_of(double seconds) {
    return (struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
}

/* A thread for each device, so that one whose driver blocks does not delay the others. */
static void *follow_state(void *argument) {
    collected *one = argument;
    cli_collector *collector = one->collector;
    for (bool is_stopping = false; !is_stopping;) {
        erg_device_state state = ERG_INIT(erg_device_state);
        bool is_read = erg_device_get_state(one->device, &state) == ERG_OK;
        double now = erg_now();
        struct timespec due = timespec_of(now + state_spacing * collector->interval);
        pthread_mutex_lock(&collector->lock);
        one->state = state;
        one->state_read_at = is_read ? now : -INFINITY;
        while (!collector->is_stopping &&
               pthread_cond_timedwait(&collector->stopping, &collector->lock, &due) == 0)
            continue;
        is_stopping = collector->is_stopping;
        pthread_mutex_unlock(&collector->lock);
    }
    return NULL;
}

static int add_device(cli_collector *collector, erg_device *device) {
    collected *one = &collector->devices[collector->count];
    *one = (collected){
        .collector = collector,
        .device = device,
        .news = {.counter = NAN, .counted_at = -INFINITY, .heard_at = -INFINITY, .coverage = NAN},
        .state_read_at = -INFINITY,
    };
    history_add(&one->news.history, (running_total){.time = collector->start});
    int error = pthread_create(&one->thread, NULL, follow_state, one);
    if (error)
        return cli_fail("cannot start a thread: %s", strerror(error));
    if (cli_identity_of(device).kind == ERG_DEVICE_GPU)
        one->accounts = accounts_create();
    collector->count++;
    return CLI_EXIT_OK;
}

cli_collector *cli_collector_start(erg_device *const *devices, size_t count, double interval) {
    cli_collector *collector = xalloc(sizeof *collector + count * sizeof(collected));
    collector->interval = interval;
    pthread_mutex_init(&collector->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&collector->stopping, &monotonic);
    pthread_condattr_destroy(&monotonic);

    const erg_monitor_options options = {
        .size = sizeof options,
        .devices = devices,
        .device_count = count,
        .interval_seconds = interval,
        .keep_readings = true,
    };
    double stop;
    int status = CLI_EXIT_OK;
    if (erg_monitor_start(&options, &collector->monitor) != ERG_OK ||
        erg_monitor_follow_processes(collector->monitor) != ERG_OK ||
        erg_monitor_get_times(collector->monitor, &collector->start, &stop) != ERG_OK)
        status = cli_library_failure();
    for (size_t i = 0; i < count && status == CLI_EXIT_OK; i++)
        status = add_device(collector, devices[i]);
    if (status == CLI_EXIT_OK)
        return collector;
    cli_collector_destroy(collector);
    return NULL;
}

void cli_collector_destroy(cli_collector *collector) {
    pthread_mutex_lock(&collector->lock);
    collector->is_stopping = true;
    pthread_cond_broadcast(&collector->stopping);
    pthread_mutex_unlock(&collector->lock);
    for (size_t i = 0; i < collector->count; i++) {
        pthread_join(collector->devices[i].thread, NULL);
        accounts_free(collector->devices[i].accounts);
        cli_owners_free(&collector->devices[i].owners);
    }
    erg_monitor_destroy(collector->monitor);
    pthread_cond_destroy(&collector->stopping);
    pthread_mutex_destroy(&collector->lock);
    free(collector);
}

/* A total's warnings cover all time since the start, so the present health comes from the readings.
 * A counter that repeats its value is no sign of life. Returns whether there was one. */
static bool hear_sensor(erg_monitor *monitor, size_t index, sensor_news *news) {
    erg_reading readings[128];
    size_t count = COUNT_OF(readings);
    bool is_heard = false;
    while (count == COUNT_OF(readings) &&
           erg_monitor_take_readings(monitor, index, readings, count, &count) == ERG_OK) {
        for (const erg_reading *reading = readings; reading < readings + count; reading++) {
            if (reading->kind == ERG_READING_COUNTER && reading->value != news->counter) {
                news->counter = reading->value;
                news->counted_at = reading->start;
            } else if (reading->kind != ERG_READING_POWER) {
                continue;
            }
            news->heard_at = fmax(news->heard_at, reading->start);
            is_heard = true;
        }
    }
    return is_heard;
}

static void advance_device(cli_collector *collector, size_t index) {
    sensor_news news = collector->devices[index].news;
    erg_energy energy = ERG_INIT(erg_energy);
    if (!hear_sensor(collector->monitor, index, &news))
        return;
    if (erg_monitor_energy(collector->monitor, index, &energy) == ERG_OK) {
        history_add(&news.history, (running_total){collector->start + energy.seconds, energy.joules,
                                                   energy.seconds * energy.coverage});
        news.coverage = energy.coverage;
        news.warnings = energy.warnings;
    }
    pthread_mutex_lock(&collector->lock);
    collector->devices[index].news = news;
    pthread_mutex_unlock(&collector->lock);
}

/* The latest total is anything up to this old. Serving it as it is would make rate() jitter by that
 * much, and extrapolating would overshoot when a load ends, so the counters are always this late.
 */
static double counter_delay(const cli_collector *collector) {
    return (1 + advance_spacing) * collector->interval + usual_lateness;
}

/* The counters are late, so it is already known whose their next joules are. */
static void divide_energy(cli_collector *collector, size_t index) {
    collected *one = &collector->devices[index];
    double start = erg_now() - counter_delay(collector);
    cli_owners_update(&one->owners, collector->monitor, index, start,
                      start + advance_spacing * collector->interval);
    pthread_mutex_lock(&collector->lock);
    double now = erg_now();
    accounts_settle(one->accounts,
                    history_joules_at(&one->news.history, now - counter_delay(collector)));
    for (size_t i = 0; i < one->owners.count; i++)
        if (one->owners.items[i].labels)
            accounts_assign(one->accounts, one->owners.items[i].labels, one->owners.items[i].share,
                            now);
    pthread_mutex_unlock(&collector->lock);
}

void cli_collector_advance(cli_collector *collector) {
    struct timespec pause = timespec_of(advance_spacing * collector->interval);
    nanosleep(&pause, NULL);
    for (size_t i = 0; i < collector->count; i++) {
        advance_device(collector, i);
        if (collector->devices[i].accounts)
            divide_energy(collector, i);
    }
}

bool cli_collector_is_ready(const cli_collector *collector) {
    return erg_now() > collector->start + counter_delay(collector);
}

static double known(int64_t value) {
    return value < 0 ? NAN : (double)value;
}

device_figures cli_collector_figures(cli_collector *collector, size_t index) {
    const uint32_t implausible = ERG_WARNING_IMPLAUSIBLE_POWER | ERG_WARNING_SENSORS_DISAGREE;
    pthread_mutex_lock(&collector->lock);
    const collected *live = &collector->devices[index];
    collected one = {
        .news = live->news, .state = live->state, .state_read_at = live->state_read_at};
    energy_accounts *accounts = live->accounts ? accounts_copy(live->accounts) : NULL;
    double now = erg_now();
    pthread_mutex_unlock(&collector->lock);

    double recently = now - counter_delay(collector) - longest_lateness;
    bool is_up = one.news.heard_at > recently;
    if (now > one.state_read_at + state_spacing * collector->interval + longest_lateness)
        one.state =
            (erg_device_state){sizeof one.state, NAN, NAN, NAN, NAN, NAN, -1, -1, .throttled = -1};
    return (device_figures){
        .joules = history_joules_at(&one.news.history, now - counter_delay(collector)),
        .watts = is_up ? history_watts(&one.news.history, collector->interval) : NAN,
        .coverage = is_up ? one.news.coverage : NAN,
        .sensor_up = is_up,
        .sensor_counting = one.news.counted_at > recently,
        .sensor_plausible = !(one.news.warnings & implausible),
        .utilization = one.state.utilization,
        .memory_used_bytes =
            known(one.state.memory_total_bytes) - known(one.state.memory_free_bytes),
        .memory_free_bytes = known(one.state.memory_free_bytes),
        .memory_total_bytes = known(one.state.memory_total_bytes),
        .temperature_celsius = one.state.temperature_celsius,
        .core_clock_hertz = one.state.core_clock_hertz,
        .memory_clock_hertz = one.state.memory_clock_hertz,
        .power_limit_watts = one.state.power_limit_watts,
        .throttled = known(one.state.throttled),
        .accounts = accounts,
    };
}
