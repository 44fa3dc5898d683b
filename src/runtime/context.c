#include "device/device.h"
#include "runtime/device_clock.h"
#include "runtime/objects.h"

#include <stdlib.h>

/* Borrows the context of *native_queue, unless that pointer is NULL. */
static erg_status open_context(erg_device *device, erg_framework framework, void **native_queue,
                               erg_context **created) {
    const ergi_compute_device *view;
    ERGI_TRY(ergi_device_compute(device, framework, &view));
    const ergi_compute_ops *ops = view->backend->ops;
    if (!ops || (native_queue && !ops->context_borrow))
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "%s cannot %s", erg_framework_name(framework),
                         ops ? "borrow a queue" : "run work");
    void *handle;
    ERGI_TRY(native_queue ? ops->context_borrow(view, *native_queue, &handle)
                          : ops->context_create(view, &handle));
    erg_context *context = malloc(sizeof *context);
    if (!context) {
        ops->context_destroy(handle);
        return ERGI_OUT_OF_MEMORY();
    }
    *context = (erg_context){.references = 1,
                             .generation = ergi_generation(),
                             .ops = ops,
                             .handle = handle,
                             .native = ops->context_native(handle),
                             .device = erg_device_retain(device),
                             .view = view,
                             .mutex = PTHREAD_MUTEX_INITIALIZER};
    erg_status status = ergi_device_clock_create(ops, handle, &context->clock);
    if (status == ERG_OK)
        *created = context;
    else
        erg_context_destroy(context);
    return status;
}

static erg_status open_first_that_works(erg_device *device, erg_context **context) {
    char reasons[2048];
    ergi_text text = ergi_text_start(reasons, sizeof reasons);
    erg_status first_failure = ERG_OK;
    for (const ergi_compute_backend *const *backend = ergi_compute_backends; *backend; backend++) {
        erg_framework framework = (*backend)->framework;
        const ergi_compute_device *view;
        if (ergi_device_compute(device, framework, &view) == ERG_OK) {
            erg_status status = open_context(device, framework, NULL, context);
            if (status == ERG_OK)
                return ERG_OK;
            if (first_failure == ERG_OK)
                first_failure = status;
        }
        ergi_text_add(&text, "\n  %s: %s", erg_framework_name(framework), erg_last_error());
    }
    return ERGI_FAIL(first_failure == ERG_OK ? ERG_ERROR_UNSUPPORTED : first_failure,
                     "no framework can run work on this device:%s", reasons);
}

erg_status erg_context_create(erg_device *device, erg_framework framework, erg_context **context) {
    ERGI_REQUIRE(context);
    *context = NULL;
    ERGI_TRY(ergi_device_check(device));
    return framework == ERG_FRAMEWORK_NONE ? open_first_that_works(device, context)
                                           : open_context(device, framework, NULL, context);
}

erg_status ergi_context_borrow(erg_device *device, erg_framework framework, void *native_queue,
                               erg_context **context) {
    ERGI_TRY(ergi_device_check(device));
    /* A guess would hand one driver's pointer to another. */
    if (framework == ERG_FRAMEWORK_NONE)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "name the framework that the queue belongs to");
    return open_context(device, framework, &native_queue, context);
}

void ergi_queue_free(erg_queue *queue) {
    queue->context->ops->queue_destroy(queue->handle);
    free(queue);
}

void ergi_event_free(erg_event *event) {
    event->context->ops->event_destroy(event->context->handle, event->handle);
    free(event);
}

static void free_spare_events(erg_context *context) {
    while (context->spare_events) {
        erg_event *event = context->spare_events;
        context->spare_events = event->next_spare;
        ergi_event_free(event);
    }
}

void erg_context_destroy(erg_context *context) {
    if (!context || ergi_is_inherited(context->generation) || --context->references > 0)
        return;
    if (context->own_queue)
        ergi_queue_free(context->own_queue);
    free_spare_events(context);
    ergi_device_clock_destroy(context->clock);
    context->ops->context_destroy(context->handle);
    erg_device_release(context->device);
    pthread_mutex_destroy(&context->mutex);
    free(context);
}

erg_device *erg_context_device(const erg_context *context) {
    return context ? context->device : NULL;
}

erg_framework erg_context_framework(const erg_context *context) {
    return context ? context->view->backend->framework : ERG_FRAMEWORK_NONE;
}

void *erg_context_native(const erg_context *context) {
    return context ? context->native : NULL;
}
