/* A driver's event may not be reset or signalled again while it is pending, so each recording
 * takes a mark from its context's pool, which grows by blocks. */
#include "compute/level_zero/level_zero.h"

enum { MARKS_PER_BLOCK = 64 };

/* A long wait stops this often to note which marks are still pending. */
static const uint64_t wait_slice_nanoseconds = 100000000;

struct ergi_ze_mark {
    ergi_ze_event event; /* NULL until first used */
    uint64_t *ticks;
    ergi_ze_mark_block *block;
    ergi_ze_mark *next_free;
    double not_before;
    bool pending;
    bool abandoned; /* released while pending */
};

struct ergi_ze_mark_block {
    ergi_ze_mark_block *next;
    ergi_ze_event_pool pool;
    void *ticks; /* host memory that the device can write */
    ergi_ze_mark marks[MARKS_PER_BLOCK];
};

static void push_free(ergi_ze_state *context, ergi_ze_mark *mark) {
    mark->abandoned = false;
    mark->next_free = context->free_marks;
    context->free_marks = mark;
}

static void destroy_block(ergi_ze_state *context, ergi_ze_mark_block *block) {
    for (size_t i = 0; i < MARKS_PER_BLOCK; i++)
        if (block->marks[i].event)
            ergi_ze.zeEventDestroy(block->marks[i].event);
    if (block->ticks)
        ergi_ze.zeMemFree(context->native, block->ticks);
    if (block->pool)
        ergi_ze.zeEventPoolDestroy(block->pool);
    free(block);
}

static erg_status add_block(ergi_ze_state *context) {
    ergi_ze_mark_block *block = calloc(1, sizeof *block);
    if (!block)
        return ERGI_OUT_OF_MEMORY();
    ergi_ze_event_pool_desc description = {.stype = ERGI_ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                           .flags = ERGI_ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                           .count = MARKS_PER_BLOCK};
    erg_status status = ERGI_ZE_CALL(zeEventPoolCreate, context->native, &description, 1,
                                     &context->device, &block->pool);
    ergi_ze_host_mem_alloc_desc memory = {.stype = ERGI_ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    if (status == ERG_OK)
        status = ERGI_ZE_CALL(zeMemAllocHost, context->native, &memory,
                              MARKS_PER_BLOCK * sizeof(uint64_t), sizeof(uint64_t), &block->ticks);
    if (status != ERG_OK) {
        destroy_block(context, block);
        return status;
    }
    for (size_t i = 0; i < MARKS_PER_BLOCK; i++) {
        block->marks[i] = (ergi_ze_mark){.block = block, .ticks = (uint64_t *)block->ticks + i};
        push_free(context, &block->marks[i]);
    }
    block->next = context->mark_blocks;
    context->mark_blocks = block;
    return ERG_OK;
}

static ergi_ze_result poll_mark(ergi_ze_mark *mark) {
    if (!mark->pending)
        return ERGI_ZE_RESULT_SUCCESS;
    double now = erg_now();
    ergi_ze_result result = ergi_ze.zeEventHostSynchronize(mark->event, 0);
    if (result == ERGI_ZE_RESULT_NOT_READY)
        mark->not_before = now;
    mark->pending = result != ERGI_ZE_RESULT_SUCCESS;
    return result;
}

static void poll_all(ergi_ze_state *context) {
    for (ergi_ze_mark_block *block = context->mark_blocks; block; block = block->next)
        for (ergi_ze_mark *mark = block->marks; mark < block->marks + MARKS_PER_BLOCK; mark++)
            if (poll_mark(mark) == ERGI_ZE_RESULT_SUCCESS && mark->abandoned)
                push_free(context, mark);
}

static erg_status take_mark(ergi_ze_state *context, ergi_ze_mark **taken) {
    if (!context->free_marks)
        poll_all(context);
    if (!context->free_marks)
        ERGI_TRY(add_block(context));
    ergi_ze_mark *mark = context->free_marks;
    ergi_ze_event_desc description = {.stype = ERGI_ZE_STRUCTURE_TYPE_EVENT_DESC,
                                      .index = (uint32_t)(mark - mark->block->marks),
                                      .signal = ERGI_ZE_EVENT_SCOPE_FLAG_HOST,
                                      .wait = ERGI_ZE_EVENT_SCOPE_FLAG_HOST};
    ERGI_TRY(mark->event
                 ? ERGI_ZE_CALL(zeEventHostReset, mark->event)
                 : ERGI_ZE_CALL(zeEventCreate, mark->block->pool, &description, &mark->event));
    context->free_marks = mark->next_free;
    mark->not_before = erg_now();
    *taken = mark;
    return ERG_OK;
}

erg_status ergi_ze_mark_submit(ergi_ze_queue *queue, bool timed, ergi_ze_mark **submitted) {
    ergi_ze_state *context = queue->context;
    ergi_ze_mark *mark = NULL;
    pthread_mutex_lock(&context->marks_lock);
    erg_status status = take_mark(context, &mark);
    pthread_mutex_unlock(&context->marks_lock);
    ERGI_TRY(status);

    ergi_ze_list list = queue->list;
    status = ergi_ze_command_begin(queue);
    if (timed && queue->is_shared && status == ERG_OK)
        status = ERGI_ZE_CALL(zeCommandListAppendBarrier, list, NULL, 0, NULL);
    if (timed && status == ERG_OK)
        status =
            ERGI_ZE_CALL(zeCommandListAppendWriteGlobalTimestamp, list, mark->ticks, NULL, 0, NULL);
    /* After a failure the mark is never used again, since the device may yet write to it. */
    ERGI_TRY(ergi_ze_command_end(queue, status, mark->event));

    pthread_mutex_lock(&context->marks_lock);
    mark->pending = true;
    pthread_mutex_unlock(&context->marks_lock);
    *submitted = mark;
    return ERG_OK;
}

erg_status ergi_ze_mark_query(ergi_ze_state *context, ergi_ze_mark *mark) {
    pthread_mutex_lock(&context->marks_lock);
    ergi_ze_result result = poll_mark(mark);
    pthread_mutex_unlock(&context->marks_lock);
    if (result == ERGI_ZE_RESULT_NOT_READY)
        return ERG_ERROR_NOT_READY;
    return ergi_ze_check(result, "zeEventHostSynchronize");
}

erg_status ergi_ze_mark_wait(ergi_ze_state *context, ergi_ze_mark *mark) {
    ergi_ze_result result;
    while ((result = ergi_ze.zeEventHostSynchronize(mark->event, wait_slice_nanoseconds)) ==
           ERGI_ZE_RESULT_NOT_READY) {
        pthread_mutex_lock(&context->marks_lock);
        poll_all(context);
        pthread_mutex_unlock(&context->marks_lock);
    }
    ERGI_TRY(ergi_ze_check(result, "zeEventHostSynchronize"));
    pthread_mutex_lock(&context->marks_lock);
    mark->pending = false;
    pthread_mutex_unlock(&context->marks_lock);
    return ERG_OK;
}

uint64_t ergi_ze_mark_ticks(ergi_ze_state *context, const ergi_ze_mark *mark, double *not_before) {
    pthread_mutex_lock(&context->marks_lock);
    *not_before = mark->not_before;
    pthread_mutex_unlock(&context->marks_lock);
    return *mark->ticks;
}

void ergi_ze_mark_release(ergi_ze_state *context, ergi_ze_mark *mark) {
    if (!mark)
        return;
    pthread_mutex_lock(&context->marks_lock);
    if (mark->pending)
        mark->abandoned = true;
    else
        push_free(context, mark);
    pthread_mutex_unlock(&context->marks_lock);
}

void ergi_ze_marks_destroy(ergi_ze_state *context) {
    while (context->mark_blocks) {
        ergi_ze_mark_block *block = context->mark_blocks;
        context->mark_blocks = block->next;
        if (context->has_stuck_queue)
            free(block);
        else
            destroy_block(context, block);
    }
}
