#include "runtime/objects.h"

#include <stdlib.h>

/* Takes over `handle`, but no reference to the context. */
static erg_status wrap(erg_context *context, void *handle, erg_queue **queue) {
    *queue = malloc(sizeof **queue);
    if (!*queue) {
        context->ops->queue_destroy(handle);
        return ERGI_OUT_OF_MEMORY();
    }
    **queue = (erg_queue){.context = context, .handle = handle, .references = 1};
    return ERG_OK;
}

static erg_status create(erg_context *context, erg_queue **queue) {
    void *handle;
    ERGI_TRY(context->ops->queue_create(context->handle, false, &handle));
    return wrap(context, handle, queue);
}

erg_status erg_queue_create(erg_context *context, erg_queue **queue) {
    ERGI_REQUIRE(queue);
    *queue = NULL;
    ERGI_REQUIRE_CONTEXT(context);
    ERGI_TRY(create(context, queue));
    ergi_context_retain(context);
    return ERG_OK;
}

erg_status erg_queue_borrow(erg_device *device, erg_framework framework, void *native,
                            erg_queue **queue) {
    ERGI_REQUIRE(queue);
    *queue = NULL;
    erg_context *context;
    ERGI_TRY(ergi_context_borrow(device, framework, native, &context));
    void *handle;
    erg_status status = context->ops->queue_borrow(context->handle, native, &handle);
    if (status == ERG_OK)
        status = wrap(context, handle, queue);
    if (status != ERG_OK)
        erg_context_destroy(context);
    return status;
}

erg_status ergi_context_queue(erg_context *context, erg_queue **queue) {
    ERGI_REQUIRE_CONTEXT(context);
    *queue = context->own_queue;
    if (*queue)
        return ERG_OK;
    erg_queue *created;
    ERGI_TRY(create(context, &created));
    created->is_contexts_own = true;
    if (atomic_compare_exchange_strong(&context->own_queue, queue, created))
        *queue = created;
    else
        ergi_queue_free(created);
    return ERG_OK;
}

erg_queue *ergi_queue_retain(erg_queue *queue) {
    if (queue->is_contexts_own)
        ergi_context_retain(queue->context);
    else
        queue->references++;
    return queue;
}

void erg_queue_destroy(erg_queue *queue) {
    if (queue && queue->is_contexts_own) {
        erg_context_destroy(queue->context);
    } else if (ERGI_DROP(queue)) {
        erg_context *context = queue->context;
        ergi_queue_free(queue);
        erg_context_destroy(context);
    }
}

erg_context *erg_queue_context(const erg_queue *queue) {
    return queue ? queue->context : NULL;
}

void *erg_queue_native(const erg_queue *queue) {
    return queue ? queue->context->ops->queue_native(queue->handle) : NULL;
}

erg_status erg_queue_finish(erg_queue *queue) {
    ERGI_REQUIRE_HANDLE(queue);
    return queue->context->ops->queue_finish(queue->handle);
}
