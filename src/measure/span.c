/* Regions and launches with energy. */
#include "base/channel.h"
#include "base/error.h"
#include "base/fork.h"
#include "base/sized.h"
#include "measure/meter.h"
#include "runtime/timing.h"

#include <stdlib.h>
#include <string.h>

/* Takes over the events, also on failure. A launch has ended already. */
static erg_status begin(erg_device *device, const char *label, erg_queue *queue,
                        erg_event *start_event, erg_event *end_event, erg_span **span) {
    ergi_meter *meter = NULL;
    erg_span *begun = malloc(sizeof *begun);
    erg_status status = begun ? ergi_meter_of(device, &meter) : ERGI_OUT_OF_MEMORY();
    if (status == ERG_OK) {
        *begun = (erg_span){
            .device = erg_device_retain(device),
            .generation = ergi_generation(),
            .patience = ERGI_SENSOR_PATIENCE,
            .is_launch = end_event,
            .progress = {.end_event = end_event, .has_ended = end_event},
            .queue = queue ? ergi_queue_retain(queue) : NULL,
            .start_event = start_event,
        };
        status = ergi_tracker_begin(&meter->tracker, begun, label);
    }
    if (status == ERG_OK) {
        *span = begun;
        return ERG_OK;
    }
    erg_event_destroy(start_event);
    erg_event_destroy(end_event);
    if (meter) {
        erg_queue_destroy(queue);
        erg_device_release(device);
    }
    free(begun);
    return status;
}

static erg_device *device_of(const erg_queue *queue) {
    return erg_context_device(erg_queue_context(queue));
}

erg_status erg_region_begin(erg_device *device, const char *label, erg_span **span) {
    ERGI_REQUIRE(span);
    *span = NULL;
    ERGI_REQUIRE(label);
    return begin(device, label, NULL, NULL, NULL, span);
}

erg_status erg_region_begin_on(erg_queue *queue, const char *label, erg_span **span) {
    ERGI_REQUIRE(span);
    *span = NULL;
    ERGI_REQUIRE(queue);
    ERGI_REQUIRE(label);
    erg_event *start;
    ERGI_TRY(erg_event_record(queue, &start));
    return begin(device_of(queue), label, queue, start, NULL, span);
}

erg_status erg_region_end(erg_span *span) {
    double now = erg_now();
    ERGI_REQUIRE(span);
    ERGI_TRY(ergi_check_generation(span->generation));
    if (span->progress.has_ended)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the span \"%s\" has ended already",
                         span->label->name);
    erg_event *end = NULL;
    erg_status status = span->queue ? erg_event_record(span->queue, &end) : ERG_OK;
    ergi_tracker_end(span, now, status == ERG_OK ? end : NULL);
    return status;
}

erg_status erg_region_set_work(erg_span *span, double count, const char *unit) {
    ERGI_REQUIRE(span);
    ERGI_REQUIRE(unit);
    ERGI_TRY(ergi_check_generation(span->generation));
    erg_channel_units units = {.count = count, .id = (uintptr_t)span};
    if (!(count >= 0 && count <= 1e18))
        return ERGI_INVALID("a count of work is from 0 to 1e18, not %g", count);
    if (!*unit || strlen(unit) >= sizeof units.unit)
        return ERGI_INVALID("the name of a unit has 1 to %zu bytes", sizeof units.unit - 1);
    if (span->has_work)
        return ERGI_INVALID("the region \"%s\" has its work already", span->label->name);
    span->has_work = true;
    memcpy(units.unit, unit, strlen(unit) + 1);
    if (span->tracker->sends_spans)
        ergi_channel_send(ERG_CHANNEL_UNITS, &units, sizeof units, span->tracker->device_id,
                          span->label->name);
    return ERG_OK;
}

erg_status erg_launch_span(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                           erg_span **span) {
    ERGI_REQUIRE(span);
    *span = NULL;
    ERGI_REQUIRE(kernel);
    if (!queue)
        ERGI_TRY(ergi_context_queue(erg_kernel_context(kernel), &queue));
    erg_event *start;
    erg_event *end;
    ERGI_TRY(ergi_launch_timed(queue, kernel, range, &start, &end));
    return begin(device_of(queue), erg_kernel_name(kernel), queue, start, end, span);
}

erg_status erg_launch_energy(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                             erg_energy *energy) {
    ERGI_REQUIRE(kernel);
    ERGI_TRY(ERGI_SIZED_CHECK(energy));
    ergi_meter *meter;
    ERGI_TRY(ergi_meter_of(erg_context_device(erg_kernel_context(kernel)), &meter));
    /* The tick before the launch, and the idle power, have to be in hand. */
    double called_at = erg_now();
    pthread_mutex_lock(&meter->sampler.lock);
    ergi_sampler_await_current(&meter->sampler, 0.3);
    pthread_mutex_unlock(&meter->sampler.lock);
    /* A silent sensor is not waited for twice. At most half goes before the launch. */
    double waited = fmin(erg_now() - called_at, ERGI_SENSOR_PATIENCE / 2);
    erg_span *span;
    ERGI_TRY(erg_launch_span(queue, kernel, range, &span));
    span->patience -= waited;
    erg_energy result = ERG_INIT(erg_energy);
    erg_status status = erg_span_energy(span, &result);
    erg_span_release(span);
    ERGI_TRY(status);
    ergi_kernel_remember(kernel, range, result.joules);
    return ERGI_SIZED_WRITE(energy, &result);
}

static bool is_complete(erg_span *span) {
    ergi_tracker *tracker = span->tracker;
    pthread_mutex_lock(&tracker->tracking_lock);
    bool complete = span->is_complete;
    pthread_mutex_unlock(&tracker->tracking_lock);
    return complete;
}

static bool completes_now(erg_span *span) {
    if (!is_complete(span))
        ergi_tracker_catch_up(span->tracker);
    return is_complete(span);
}

bool erg_span_is_ready(erg_span *span) {
    if (!span || ergi_is_inherited(span->generation) || !span->progress.has_ended)
        return true;
    if (!completes_now(span))
        return false;
    ergi_sampler *sampler = span->tracker->sampler;
    pthread_mutex_lock(&sampler->lock);
    bool is_ready = span->failure != ERG_OK || erg_now() >= span->entry->end + span->patience ||
                    ergi_sampler_has_settled(sampler, span->entry->end);
    span->patience = is_ready ? -INFINITY : span->patience;
    pthread_mutex_unlock(&sampler->lock);
    return is_ready;
}

erg_status erg_span_energy(erg_span *span, erg_energy *energy) {
    ERGI_REQUIRE(span);
    ERGI_TRY(ergi_check_generation(span->generation));
    ERGI_TRY(ERGI_SIZED_CHECK(energy));
    if (!span->progress.has_ended)
        return ERGI_FAIL(ERG_ERROR_NOT_READY, "the region \"%s\" is still open: end it first",
                         span->label->name);
    for (double start = erg_now(); !completes_now(span);)
        ergi_tracker_pause(start);
    if (span->failure != ERG_OK)
        return ERGI_FAIL(span->failure, "the work of \"%s\" could not be timed: %s",
                         span->label->name, erg_status_string(span->failure));

    ergi_sampler *sampler = span->tracker->sampler;
    erg_energy result;
    pthread_mutex_lock(&sampler->lock);
    ergi_sampler_await_settled(sampler, span->entry->end, span->patience);
    span->patience = -INFINITY;
    erg_status status = ergi_ledger_span_energy(&sampler->ledger, span->entry, &result);
    pthread_mutex_unlock(&sampler->lock);
    ERGI_TRY(status);
    ERGI_TRY(ergi_meter_finish_energy(span->device, &result));
    return ERGI_SIZED_WRITE(energy, &result);
}

void erg_span_release(erg_span *span) {
    /* The tracker that would free an inherited span has stayed in the parent. */
    if (!span || ergi_is_inherited(span->generation)) {
        free(span);
        return;
    }
    if (!span->progress.has_ended)
        erg_region_end(span);
    erg_device *device = span->device;
    ergi_tracker_release(span);
    erg_device_release(device);
}
