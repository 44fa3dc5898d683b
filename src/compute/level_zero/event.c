/* Events, timed by the device's global counter. */
#include "compute/level_zero/level_zero.h"

#include <math.h>

typedef struct {
    ergi_ze_mark *mark; /* NULL when the counter was read directly, into `ticks` */
    uint64_t ticks;
    double recorded; /* on the clock of erg_now() */
    uint64_t queue_number;
} event;

erg_status ergi_ze_event_create(void *context, void **created) {
    (void)context;
    *created = calloc(1, sizeof(event));
    return *created ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

void ergi_ze_event_destroy(void *context, void *handle) {
    ergi_ze_mark_release(context, ((event *)handle)->mark);
    free(handle);
}

erg_status ergi_ze_event_record(void *queue_handle, void *handle) {
    ergi_ze_queue *queue = queue_handle;
    event *self = handle;
    ergi_ze_mark_release(queue->context, self->mark);
    *self = (event){.recorded = erg_now(), .queue_number = queue->number};
    /* Command lists share an engine, so only a direct read never waits behind other work. */
    uint64_t host_ticks;
    if (queue->urgent && ergi_ze.zeDeviceGetGlobalTimestamps &&
        ergi_ze.zeDeviceGetGlobalTimestamps(queue->context->device, &host_ticks, &self->ticks) ==
            ERGI_ZE_RESULT_SUCCESS)
        return ERG_OK;
    return ergi_ze_mark_submit(queue, true, &self->mark);
}

erg_status ergi_ze_event_query(void *context, void *handle) {
    event *self = handle;
    return self->mark ? ergi_ze_mark_query(context, self->mark) : ERG_OK;
}

erg_status ergi_ze_event_wait(void *context, void *handle) {
    event *self = handle;
    return self->mark ? ergi_ze_mark_wait(context, self->mark) : ERG_OK;
}

static uint64_t ticks_of(ergi_ze_state *context, const event *self, double *not_before) {
    *not_before = self->recorded;
    return self->mark ? ergi_ze_mark_ticks(context, self->mark, not_before) : self->ticks;
}

erg_status ergi_ze_event_elapsed(void *handle, void *start_handle, void *end_handle,
                                 double *seconds) {
    ergi_ze_state *context = handle;
    const event *start = start_handle;
    const event *end = end_handle;
    if (context->tick_seconds <= 0 || context->tick_bits == 0)
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "the device has no timer for its events");
    double start_bound;
    double end_bound;
    uint64_t ticks = ticks_of(context, end, &end_bound) - ticks_of(context, start, &start_bound);
    if (context->tick_bits >= 64) {
        *seconds = (double)(int64_t)ticks * context->tick_seconds;
        return ERG_OK;
    }

    /* The counter wraps, in as little as four minutes. The host's clock says how often it has. */
    uint64_t range = UINT64_C(1) << context->tick_bits;
    bool forward = end->recorded >= start->recorded;
    double sign = forward ? 1 : -1;
    double part = (double)((forward ? ticks : -ticks) % range);
    double expected = sign * (end_bound - start_bound) / context->tick_seconds;
    double wraps = round((expected - part) / (double)range);
    /* A queue keeps the order of recording, but for threads that record at the same moment. */
    bool is_just_before = (double)range - part < (double)range / 16;
    if (start->queue_number == end->queue_number && !is_just_before)
        wraps = fmax(wraps, 0);
    *seconds = sign * (part + wraps * (double)range) * context->tick_seconds;
    return ERG_OK;
}
