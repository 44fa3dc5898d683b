#include "measure/monitor.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/sized.h"
#include "measure/meter.h"
#include "model/energy.h"

#include <gpuerg/backend.h>
#include <gpuerg_private.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    erg_device *device;
    ergi_sampler *sampler;
    /* Under the sampler's lock: */
    ergi_listener listener;
    ergi_span *span; /* NULL before the start and after the stop */
    uint64_t rounds_at_start;
    erg_energy report;
    erg_energy own_report;
} watched;

struct erg_monitor {
    unsigned generation;
    pthread_mutex_t lock; /* makes a second stop wait for the first */
    double start;
    _Atomic double stop;  /* NaN until the reports are final */
    bool leaves_gpus_out; /* of the default devices, as unreadable or lost */
    size_t count;
    watched devices[];
};

static erg_status check(const erg_monitor *monitor) {
    ERGI_REQUIRE(monitor);
    return ergi_check_generation(monitor->generation);
}

static erg_status find(erg_monitor *monitor, size_t index, watched **found) {
    ERGI_TRY(check(monitor));
    if (index >= monitor->count)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "the monitor has %zu devices, and no device %zu", monitor->count, index);
    *found = &monitor->devices[index];
    return ERG_OK;
}

static erg_status add_device(erg_monitor *monitor, erg_device *device,
                             const erg_monitor_options *options) {
    ergi_meter *meter;
    ERGI_TRY(ergi_meter_of(device, &meter));
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    ERGI_TRY(erg_device_get_identity(device, &identity));
    watched *w = &monitor->devices[monitor->count++];
    *w = (watched){
        .device = erg_device_retain(device),
        .sampler = &meter->sampler,
        .listener = {.interval = options->interval_seconds > 0 ? options->interval_seconds : 1,
                     .watches_children = options->watch_children,
                     .keeps_readings = options->keep_readings,
                     .finds_use = options->finds_used_gpus && identity.kind == ERG_DEVICE_GPU,
                     .use.is_hidden = ergi_device_is_hidden(device)},
    };
    pthread_mutex_lock(&w->sampler->lock);
    w->rounds_at_start = w->sampler->rounds;
    ergi_sampler_listen(w->sampler, &w->listener);
    ergi_sampler_want_look(w->sampler);
    ergi_sampler_want_ticks(w->sampler, 0.25);
    pthread_mutex_unlock(&w->sampler->lock);
    return ERG_OK;
}

/* For its first reading, or without a sensor its first look. The caller holds the sampler's lock.
 */
static bool is_awaited(const watched *w) {
    if (w->sampler->has_stopped)
        return w->sampler->is_running && w->listener.finds_use && !w->listener.use.has_looked;
    return w->sampler->rounds == w->rounds_at_start;
}

/* The first reading has to come before the start, but a slow sensor may not hold the caller. */
static erg_status start_spans(erg_monitor *monitor) {
    double deadline = erg_now() + 0.15;
    for (watched *w = monitor->devices; w < monitor->devices + monitor->count; w++) {
        pthread_mutex_lock(&w->sampler->lock);
        while (is_awaited(w) && ergi_sampler_wait(w->sampler, deadline))
            continue;
        pthread_mutex_unlock(&w->sampler->lock);
    }
    monitor->start = erg_now();
    erg_status status = ERG_OK;
    for (watched *w = monitor->devices; status == ERG_OK && w < monitor->devices + monitor->count;
         w++) {
        pthread_mutex_lock(&w->sampler->lock);
        status =
            ergi_ledger_add_span(&w->sampler->ledger, NULL, monitor->start, INFINITY, &w->span);
        pthread_mutex_unlock(&w->sampler->lock);
    }
    return status;
}

static erg_status start_on(const erg_monitor_options *options, erg_monitor **monitor) {
    erg_monitor *started = calloc(1, sizeof *started + options->device_count * sizeof(watched));
    if (!started)
        return ERGI_OUT_OF_MEMORY();
    started->generation = ergi_generation();
    started->stop = NAN;
    pthread_mutex_init(&started->lock, NULL);
    erg_status status = ERG_OK;
    for (size_t i = 0; status == ERG_OK && i < options->device_count; i++)
        status = add_device(started, options->devices[i], options);
    if (status == ERG_OK)
        status = start_spans(started);
    if (status == ERG_OK)
        *monitor = started;
    else
        erg_monitor_destroy(started);
    return status;
}

static bool has_lost_a_gpu(void) {
    erg_backend_report report = ERG_INIT(erg_backend_report);
    for (size_t i = 0; i < erg_backend_count(ERG_DEVICES_MEASURABLE_GPUS); i++)
        if (erg_backend_get_report(ERG_DEVICES_MEASURABLE_GPUS, i, &report) == ERG_OK &&
            (report.status == ERG_ERROR_TIMEOUT ||
             (report.status != ERG_OK && report.device_count > 0)))
            return true;
    return false;
}

erg_status erg_monitor_start(const erg_monitor_options *options, erg_monitor **monitor) {
    enum { MAX_DEVICES = 1024 };
    ERGI_REQUIRE(monitor);
    *monitor = NULL;
    erg_monitor_options whole;
    ERGI_TRY(ERGI_SIZED_READ(&whole, options));
    if (!(whole.interval_seconds >= 0))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the interval is %g s",
                         whole.interval_seconds);
    if (whole.device_count > MAX_DEVICES || (whole.device_count && !whole.devices))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "`devices` has to hold `device_count` "
                         "devices, and at most %d",
                         MAX_DEVICES);
    if (whole.devices)
        return start_on(&whole, monitor);

    erg_device *gpus[MAX_DEVICES];
    size_t count, unreadable;
    ERGI_TRY(erg_device_list(ERG_DEVICES_UNREADABLE_GPUS, NULL, 0, &unreadable));
    ERGI_TRY(erg_device_list(ERG_DEVICES_DEFAULT_GPUS, gpus, MAX_DEVICES, &count));
    whole.devices = gpus;
    whole.device_count = count < MAX_DEVICES ? count : MAX_DEVICES;
    erg_status status = start_on(&whole, monitor);
    if (status == ERG_OK)
        (*monitor)->leaves_gpus_out = unreadable > 0 || has_lost_a_gpu();
    for (size_t i = 0; i < whole.device_count; i++)
        erg_device_release(gpus[i]);
    return status;
}

/* The caller holds the sampler's lock. */
static erg_status estimate(watched *w, double seconds, bool wants_own, erg_energy *energy) {
    *energy = ergi_unknown_energy(seconds, w->sampler->sensor ? ERG_WARNING_SENSOR_GAP
                                                              : ERG_WARNING_NO_SENSOR);
    if (!w->sampler->sensor)
        return ERG_OK;
    ergi_sampler_note_silence(w->sampler);
    ERGI_TRY((wants_own ? ergi_ledger_own_energy : ergi_ledger_span_energy)(&w->sampler->ledger,
                                                                            w->span, energy));
    energy->warnings |= ergi_meter_part_warnings(w->device);
    return ERG_OK;
}

/* The caller holds the sampler's lock. */
static void detach(watched *w) {
    ergi_sampler_unlisten(w->sampler, &w->listener);
    if (!w->span)
        return;
    if (isinf(w->span->end))
        ergi_ledger_end_span(&w->sampler->ledger, w->span, erg_now());
    ergi_ledger_release_span(w->span);
    w->span = NULL;
}

static erg_status stop_devices(erg_monitor *monitor) {
    double stop = erg_now();
    for (watched *w = monitor->devices; w < monitor->devices + monitor->count; w++) {
        pthread_mutex_lock(&w->sampler->lock);
        ergi_ledger_end_span(&w->sampler->ledger, w->span, stop);
        ergi_sampler_want_look(w->sampler);
        ergi_sampler_want_ticks(w->sampler, 0.5);
        pthread_mutex_unlock(&w->sampler->lock);
    }
    erg_status status = ERG_OK;
    for (watched *w = monitor->devices; w < monitor->devices + monitor->count; w++) {
        pthread_mutex_lock(&w->sampler->lock);
        ergi_sampler_await_settled(w->sampler, stop, ERGI_SENSOR_PATIENCE);
        erg_status estimated = estimate(w, stop - monitor->start, false, &w->report);
        w->own_report = w->report;
        if (estimated == ERG_OK && w->sampler->ledger.estimator.split.contexts.count > 0)
            estimated = estimate(w, stop - monitor->start, true, &w->own_report);
        status = status == ERG_OK ? estimated : status;
        detach(w);
        pthread_mutex_unlock(&w->sampler->lock);
    }
    monitor->stop = stop;
    return status;
}

erg_status erg_monitor_stop(erg_monitor *monitor) {
    ERGI_TRY(check(monitor));
    pthread_mutex_lock(&monitor->lock);
    erg_status status = isnan(monitor->stop) ? stop_devices(monitor) : ERG_OK;
    pthread_mutex_unlock(&monitor->lock);
    return status;
}

void erg_monitor_destroy(erg_monitor *monitor) {
    if (!monitor || ergi_is_inherited(monitor->generation))
        return;
    for (watched *w = monitor->devices; w < monitor->devices + monitor->count; w++) {
        pthread_mutex_lock(&w->sampler->lock);
        detach(w);
        pthread_mutex_unlock(&w->sampler->lock);
        free(w->listener.readings.items);
        erg_device_release(w->device);
    }
    pthread_mutex_destroy(&monitor->lock);
    free(monitor);
}

size_t erg_monitor_device_count(const erg_monitor *monitor) {
    return monitor ? monitor->count : 0;
}

erg_device *erg_monitor_device(const erg_monitor *monitor, size_t index) {
    return monitor && index < monitor->count ? monitor->devices[index].device : NULL;
}

static erg_status read_device(const erg_monitor *monitor, watched *w, bool wants_own,
                              erg_energy *energy) {
    pthread_mutex_lock(&w->sampler->lock);
    *energy = wants_own ? w->own_report : w->report;
    erg_status status =
        w->span ? estimate(w, erg_now() - monitor->start, wants_own, energy) : ERG_OK;
    pthread_mutex_unlock(&w->sampler->lock);
    return status;
}

bool ergi_monitor_leaves_gpus_out(const erg_monitor *monitor) {
    return monitor->leaves_gpus_out;
}

bool ergi_monitor_is_first_on_sensor(const erg_monitor *monitor, size_t index) {
    size_t first = 0;
    while (monitor->devices[first].sampler != monitor->devices[index].sampler)
        first++;
    return first == index;
}

/* The caller holds the sampler's lock. */
static bool is_behind(const erg_monitor *monitor, const watched *w) {
    const ergi_timeline *timeline = &w->sampler->ledger.timeline;
    double spacing = w->listener.wants_every_tick ? 0 : w->listener.interval;
    double allowed = spacing + 2 * ergi_timeline_resolution(timeline) + 0.3;
    return w->span && !(w->sampler->warnings & ERG_WARNING_ASLEEP) &&
           erg_now() - fmax(ergi_timeline_reach(timeline), monitor->start) > allowed;
}

bool ergi_monitor_is_silent(erg_monitor *monitor, size_t index, double patience) {
    watched *w = &monitor->devices[index];
    double deadline = erg_now() + patience;
    pthread_mutex_lock(&w->sampler->lock);
    while (patience > 0 && is_behind(monitor, w) && ergi_sampler_wait(w->sampler, deadline))
        continue;
    bool is_silent = is_behind(monitor, w);
    pthread_mutex_unlock(&w->sampler->lock);
    return is_silent;
}

static ergi_use_evidence evidence_of(const watched *w) {
    pthread_mutex_lock(&w->sampler->lock);
    ergi_use_evidence evidence = w->listener.use;
    pthread_mutex_unlock(&w->sampler->lock);
    return evidence;
}

erg_status erg_monitor_get_use(erg_monitor *monitor, size_t index, erg_use *use) {
    watched *w;
    ERGI_TRY(find(monitor, index, &w));
    ERGI_REQUIRE(use);
    *use = ERG_USE_COUNTS;
    if (!w->listener.finds_use)
        return ERG_OK;
    ergi_use_overview overview = {0};
    ergi_use_evidence own = evidence_of(w);
    for (const watched *each = monitor->devices; each < monitor->devices + monitor->count; each++) {
        ergi_use_evidence evidence = each == w ? own : evidence_of(each);
        if (each->listener.finds_use)
            ergi_use_survey(&overview, &evidence);
    }
    *use = ergi_use_judge(&overview, &own);
    return ERG_OK;
}

erg_status erg_monitor_mark_used(erg_monitor *monitor, size_t index) {
    watched *w;
    ERGI_TRY(find(monitor, index, &w));
    pthread_mutex_lock(&w->sampler->lock);
    w->listener.use.is_marked = true;
    pthread_mutex_unlock(&w->sampler->lock);
    return ERG_OK;
}

static erg_status read_all(erg_monitor *monitor, erg_energy *total) {
    double start = NAN;
    double stop = NAN;
    ERGI_TRY(erg_monitor_get_times(monitor, &start, &stop));
    bool is_whole = monitor->count > 0 && !monitor->leaves_gpus_out;
    *total =
        ergi_unknown_energy(fmin(stop, erg_now()) - start, is_whole ? 0 : ERG_WARNING_NO_SENSOR);
    for (watched *w = monitor->devices; w < monitor->devices + monitor->count; w++) {
        if (!ergi_monitor_is_first_on_sensor(monitor, (size_t)(w - monitor->devices)))
            continue;
        erg_energy part;
        ERGI_TRY(read_device(monitor, w, false, &part));
        ERGI_TRY(erg_energy_add(total, &part));
    }
    return ERG_OK;
}

erg_status erg_monitor_energy(erg_monitor *monitor, size_t index, erg_energy *energy) {
    erg_energy result;
    if (index == ERG_MONITOR_TOTAL) {
        ERGI_TRY(read_all(monitor, &result));
    } else {
        watched *w;
        ERGI_TRY(find(monitor, index, &w));
        ERGI_TRY(read_device(monitor, w, false, &result));
    }
    return ERGI_SIZED_WRITE(energy, &result);
}

erg_status erg_monitor_get_times(erg_monitor *monitor, double *start, double *stop) {
    ERGI_TRY(check(monitor));
    ERGI_REQUIRE(start);
    ERGI_REQUIRE(stop);
    *start = monitor->start;
    *stop = monitor->stop;
    return ERG_OK;
}

erg_status erg_monitor_get_sensor_model(erg_monitor *monitor, size_t index,
                                        erg_sensor_model *model) {
    watched *w;
    ERGI_TRY(find(monitor, index, &w));
    erg_sensor_model whole = w->sampler->ledger.timeline.model;
    whole.warnings |= ergi_meter_part_warnings(w->device);
    return ERGI_SIZED_WRITE(model, &whole);
}

erg_status erg_monitor_take_readings(erg_monitor *monitor, size_t index, erg_reading *readings,
                                     size_t capacity, size_t *count) {
    watched *w;
    ERGI_TRY(find(monitor, index, &w));
    if (capacity)
        ERGI_REQUIRE(readings);
    ERGI_REQUIRE(count);
    if (!w->listener.keeps_readings)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "the monitor was started without `keep_readings`");
    pthread_mutex_lock(&w->sampler->lock);
    *count = w->listener.readings.count < capacity ? w->listener.readings.count : capacity;
    if (*count)
        memcpy(readings, w->listener.readings.items, *count * sizeof *readings);
    ERGI_DROP_FRONT(&w->listener.readings, *count);
    pthread_mutex_unlock(&w->sampler->lock);
    return ERG_OK;
}

erg_status erg_monitor_set_every_tick(erg_monitor *monitor, bool enabled) {
    ERGI_TRY(check(monitor));
    for (watched *w = monitor->devices; w < monitor->devices + monitor->count; w++) {
        pthread_mutex_lock(&w->sampler->lock);
        if (enabled && !w->listener.wants_every_tick && w->span)
            ergi_sampler_want_ticks(w->sampler, 0);
        w->listener.wants_every_tick = enabled;
        pthread_mutex_unlock(&w->sampler->lock);
    }
    return ERG_OK;
}

erg_status erg_monitor_own_energy(erg_monitor *monitor, size_t index, erg_energy *energy) {
    watched *w;
    erg_energy result;
    ERGI_TRY(find(monitor, index, &w));
    ERGI_TRY(read_device(monitor, w, true, &result));
    return ERGI_SIZED_WRITE(energy, &result);
}

erg_status erg_monitor_list_neighbours(erg_monitor *monitor, size_t index,
                                       erg_neighbour_list *neighbours) {
    watched *w;
    ERGI_TRY(find(monitor, index, &w));
    ERGI_REQUIRE(neighbours);
    pthread_mutex_lock(&w->sampler->lock);
    *neighbours = w->sampler->neighbours;
    pthread_mutex_unlock(&w->sampler->lock);
    return ERG_OK;
}

erg_status erg_monitor_add_queued(erg_monitor *monitor, size_t index, int program, double start,
                                  double end) {
    watched *w;
    ERGI_TRY(find(monitor, index, &w));
    pthread_mutex_lock(&w->sampler->lock);
    ergi_sampler_add_queued(w->sampler, program, start, end);
    pthread_mutex_unlock(&w->sampler->lock);
    return ERG_OK;
}

erg_status erg_monitor_follow_processes(erg_monitor *monitor) {
    ERGI_TRY(check(monitor));
    for (watched *w = monitor->devices; w < monitor->devices + monitor->count; w++) {
        pthread_mutex_lock(&w->sampler->lock);
        w->listener.follows_processes = true;
        w->sampler->wants_reading_now = true;
        ergi_sampler_want_look(w->sampler);
        pthread_cond_signal(&w->sampler->demand_changed);
        pthread_mutex_unlock(&w->sampler->lock);
    }
    return ERG_OK;
}

erg_status erg_monitor_split(erg_monitor *monitor, size_t index, double start, double end,
                             erg_process_share shares[ERG_MOST_PROCESSES], size_t *count) {
    watched *w;
    ERGI_TRY(find(monitor, index, &w));
    ERGI_REQUIRE(shares);
    ERGI_REQUIRE(count);
    ergi_ledger *ledger = &w->sampler->ledger;
    const ergi_cells *cells = NULL;
    pthread_mutex_lock(&w->sampler->lock);
    bool has_any = ledger->estimator.split.contexts.count > 0;
    erg_status status = has_any ? ergi_ledger_cells(ledger, &cells) : ERG_OK;
    *count = !has_any || status != ERG_OK
                 ? 0
                 : ergi_split_list(&ledger->estimator.split, cells,
                                   ledger->timeline.model.power_limit_watts, start, end, shares);
    pthread_mutex_unlock(&w->sampler->lock);
    return status;
}
