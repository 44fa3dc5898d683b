#include "compute/level_zero/level_zero.h"

static erg_status register_queue(ergi_ze_queue *queue) {
    ergi_ze_state *context = queue->context;
    pthread_mutex_lock(&context->queues_lock);
    queue->number = ++context->queues_made;
    bool added = ERGI_PUSH(&context->queues, queue);
    pthread_mutex_unlock(&context->queues_lock);
    return added ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

static void unregister_queue(ergi_ze_queue *queue) {
    ergi_ze_state *context = queue->context;
    pthread_mutex_lock(&context->queues_lock);
    for (size_t i = 0; i < context->queues.count; i++)
        if (context->queues.items[i] == queue)
            context->queues.items[i] = context->queues.items[--context->queues.count];
    pthread_mutex_unlock(&context->queues_lock);
}

erg_status ergi_ze_queue_create(void *handle, bool urgent, void **created) {
    ergi_ze_state *context = handle;
    ergi_ze_command_queue_desc description = {.stype = ERGI_ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                              .ordinal = context->queue_group,
                                              .mode = ERGI_ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    ergi_ze_list list;
    ERGI_TRY(ERGI_ZE_CALL(zeCommandListCreateImmediate, context->native, context->device,
                          &description, &list));
    ergi_ze_queue *queue = malloc(sizeof *queue);
    if (!queue) {
        ergi_ze.zeCommandListDestroy(list);
        return ERGI_OUT_OF_MEMORY();
    }
    *queue = (ergi_ze_queue){.context = context, .list = list, .urgent = urgent};
    pthread_mutex_init(&queue->lock, NULL);
    erg_status status = register_queue(queue);
    if (status == ERG_OK)
        *created = queue;
    else
        ergi_ze_queue_destroy(queue);
    return status;
}

void ergi_ze_queue_destroy(void *handle) {
    ergi_ze_queue *queue = handle;
    bool idle = ergi_ze_queue_finish(queue) == ERG_OK;
    if (!idle)
        queue->context->has_stuck_queue = true;
    unregister_queue(queue);
    if (idle)
        ergi_ze.zeCommandListDestroy(queue->list);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

void *ergi_ze_queue_native(void *handle) {
    ergi_ze_queue *queue = handle;
    pthread_mutex_lock(&queue->lock);
    queue->is_shared = true;
    pthread_mutex_unlock(&queue->lock);
    return queue->list;
}

erg_status ergi_ze_queue_finish(void *handle) {
    ergi_ze_queue *queue = handle;
    pthread_mutex_lock(&queue->lock);
    uint64_t submitted = queue->submitted;
    bool idle = queue->finished >= submitted && !queue->is_shared;
    pthread_mutex_unlock(&queue->lock);
    if (idle)
        return ERG_OK;

    ergi_ze_mark *mark;
    ERGI_TRY(ergi_ze_mark_submit(queue, false, &mark));
    erg_status status = ergi_ze_mark_wait(queue->context, mark);
    ergi_ze_mark_release(queue->context, mark);
    ERGI_TRY(status);
    pthread_mutex_lock(&queue->lock);
    /* The mark is a command too, and came no earlier than next. */
    if (queue->finished < submitted + 1)
        queue->finished = submitted + 1;
    pthread_mutex_unlock(&queue->lock);
    return ERG_OK;
}

bool ergi_ze_drain(ergi_ze_state *context) {
    bool drained = true;
    pthread_mutex_lock(&context->queues_lock);
    for (size_t i = 0; i < context->queues.count; i++)
        drained &= ergi_ze_queue_finish(context->queues.items[i]) == ERG_OK;
    pthread_mutex_unlock(&context->queues_lock);
    return drained && !context->has_stuck_queue;
}
