#include "runtime/device_clock.h"
#include "runtime/objects.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SPARE_EVENTS = 1 << 16 };

static erg_status create(erg_context *context, erg_event **created) {
    erg_event *event = calloc(1, sizeof *event);
    if (!event)
        return ERGI_OUT_OF_MEMORY();
    event->context = context;
    erg_status status = context->ops->event_create(context->handle, &event->handle);
    if (status == ERG_OK)
        *created = event;
    else
        free(event);
    return status;
}

erg_status ergi_event_take(erg_context *context, erg_event **event) {
    pthread_mutex_lock(&context->mutex);
    *event = context->spare_events;
    if (*event) {
        context->spare_events = (*event)->next_spare;
        context->spare_event_count--;
    }
    pthread_mutex_unlock(&context->mutex);
    if (!*event)
        ERGI_TRY(create(context, event));
    atomic_store_explicit(&(*event)->has_happened, false, memory_order_relaxed);
    (*event)->taken_at = erg_now();
    ergi_context_retain(context);
    return ERG_OK;
}

void erg_event_destroy(erg_event *event) {
    if (!event || ergi_is_inherited(event->context->generation))
        return;
    erg_context *context = event->context;
    pthread_mutex_lock(&context->mutex);
    bool is_kept = context->spare_event_count < MOST_SPARE_EVENTS;
    if (is_kept) {
        event->next_spare = context->spare_events;
        context->spare_events = event;
        context->spare_event_count++;
    }
    pthread_mutex_unlock(&context->mutex);
    if (!is_kept)
        ergi_event_free(event);
    erg_context_destroy(context);
}

erg_status erg_event_record(erg_queue *queue, erg_event **event) {
    ERGI_REQUIRE(event);
    *event = NULL;
    ERGI_REQUIRE_HANDLE(queue);
    erg_event *taken;
    ERGI_TRY(ergi_event_take(queue->context, &taken));
    erg_status status = queue->context->ops->event_record(queue->handle, taken->handle);
    if (status == ERG_OK)
        *event = taken;
    else
        erg_event_destroy(taken);
    return status;
}

/* Asks the driver only until the event has happened. */
static erg_status settle(erg_event *event, erg_status (*ask)(void *context, void *event)) {
    if (!event->has_happened) {
        ERGI_TRY(ask(event->context->handle, event->handle));
        event->has_happened = true;
    }
    return ERG_OK;
}

erg_status erg_event_query(erg_event *event) {
    ERGI_REQUIRE_HANDLE(event);
    erg_status status = settle(event, event->context->ops->event_query);
    return status == ERG_ERROR_NOT_READY ? ERGI_FAIL(status, "the event has not happened yet")
                                         : status;
}

erg_status erg_event_wait(erg_event *event) {
    ERGI_REQUIRE_HANDLE(event);
    return settle(event, event->context->ops->event_wait);
}

erg_status erg_event_elapsed(erg_event *start, erg_event *end, double *seconds) {
    ERGI_REQUIRE_HANDLE(start);
    ERGI_REQUIRE_HANDLE(end);
    ERGI_REQUIRE(seconds);
    erg_context *context = start->context;
    ERGI_TRY(ergi_check_same_context(context, end->context, "the events"));
    ERGI_TRY(erg_event_wait(end));
    ERGI_TRY(erg_event_wait(start));
    return context->ops->event_elapsed(context->handle, start->handle, end->handle, seconds);
}

erg_status erg_event_time(erg_event *event, double *seconds) {
    ERGI_REQUIRE(seconds);
    ERGI_TRY(erg_event_wait(event));
    ERGI_TRY(ergi_device_clock_place(event->context->clock, event->handle, seconds));
    /* A device's clock that has run on can place it too early. */
    *seconds = fmax(*seconds, event->taken_at);
    return ERG_OK;
}
