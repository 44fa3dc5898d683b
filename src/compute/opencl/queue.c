#include "compute/opencl/opencl.h"

#include <stdlib.h>

/* Takes over one reference to `native`. */
static erg_status wrap(void *context, ergi_cl_queue native, bool has_profiling, void **created) {
    ergi_opencl_queue *queue = malloc(sizeof *queue);
    void *scratch = NULL;
    erg_status status = queue ? ERG_OK : ERGI_OUT_OF_MEMORY();
    if (queue && has_profiling)
        status = ergi_opencl_allocate(context, 0, sizeof(uint32_t), &scratch);
    if (status != ERG_OK) {
        ergi_opencl.clReleaseCommandQueue(native);
        free(queue);
        return status;
    }
    *queue = (ergi_opencl_queue){native, scratch};
    *created = queue;
    return ERG_OK;
}

erg_status ergi_opencl_queue_create(void *context, bool urgent, void **created) {
    (void)urgent;
    ergi_opencl_context *owner = context;
    int32_t result;
    ergi_cl_queue native = ergi_opencl.clCreateCommandQueue(
        owner->native, owner->device, ERGI_CL_QUEUE_PROFILING_ENABLE, &result);
    ERGI_TRY(ergi_opencl_check(result, "create a command queue"));
    return wrap(context, native, true, created);
}

erg_status ergi_opencl_queue_borrow(void *context, void *native, void **created) {
    uint64_t properties;
    ERGI_TRY(
        ergi_opencl_check(ergi_opencl.clGetCommandQueueInfo(native, ERGI_CL_QUEUE_PROPERTIES,
                                                            sizeof properties, &properties, NULL),
                          "examine the command queue"));
    if (properties & ERGI_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED,
                         "the command queue runs out of order: create it without "
                         "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
    ERGI_TRY(
        ergi_opencl_check(ergi_opencl.clRetainCommandQueue(native), "retain the command queue"));
    return wrap(context, native, properties & ERGI_CL_QUEUE_PROFILING_ENABLE, created);
}

void ergi_opencl_queue_destroy(void *handle) {
    ergi_opencl_queue *queue = handle;
    ergi_opencl.clReleaseCommandQueue(queue->native);
    if (queue->scratch)
        ergi_opencl.clReleaseMemObject(queue->scratch);
    free(queue);
}

void *ergi_opencl_queue_native(void *handle) {
    return ((ergi_opencl_queue *)handle)->native;
}

erg_status ergi_opencl_queue_finish(void *handle) {
    return ergi_opencl_check(ergi_opencl.clFinish(ergi_opencl_queue_native(handle)),
                             "finish the queued work");
}

erg_status ergi_opencl_submit(const ergi_opencl_queue *queue, int32_t result, const char *action) {
    return ergi_opencl_check(result ? result : ergi_opencl.clFlush(queue->native), action);
}

erg_status ergi_opencl_require_profiling(const ergi_opencl_queue *queue) {
    if (queue->scratch)
        return ERG_OK;
    return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "the command queue cannot time its work: create it "
                                            "with CL_QUEUE_PROFILING_ENABLE");
}

erg_status ergi_opencl_event_create(void *context, void **event) {
    (void)context;
    *event = calloc(1, sizeof(ergi_opencl_event));
    return *event ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

void ergi_opencl_event_assign(ergi_opencl_event *event, ergi_cl_event command, uint32_t moment) {
    if (event->command)
        ergi_opencl.clReleaseEvent(event->command);
    *event = (ergi_opencl_event){command, moment};
}

void ergi_opencl_event_destroy(void *context, void *event) {
    (void)context;
    ergi_opencl_event_assign(event, NULL, 0);
    free(event);
}

erg_status ergi_opencl_event_record(void *handle, void *event) {
    ergi_opencl_queue *queue = handle;
    ERGI_TRY(ergi_opencl_require_profiling(queue));
    /* A tiny real command: some drivers give a marker no time, or one before earlier work ended. */
    uint32_t word = 0;
    ergi_cl_event command = NULL;
    int32_t result = ergi_opencl.clEnqueueFillBuffer(
        queue->native, queue->scratch, &word, sizeof word, 0, sizeof word, 0, NULL, &command);
    ergi_opencl_event_assign(event, command, ERGI_CL_PROFILING_COMMAND_END);
    return ergi_opencl_submit(queue, result, "record an event");
}

erg_status ergi_opencl_event_query(void *context, void *event) {
    (void)context;
    int32_t state;
    ERGI_TRY(ergi_opencl_check(ergi_opencl.clGetEventInfo(((ergi_opencl_event *)event)->command,
                                                          ERGI_CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                          sizeof state, &state, NULL),
                               "query an event"));
    if (state < 0)
        return ERGI_FAIL(ERG_ERROR_LAUNCH, "the queued work failed with OpenCL error %d", state);
    return state == ERGI_CL_COMPLETE ? ERG_OK : ERG_ERROR_NOT_READY;
}

erg_status ergi_opencl_event_wait(void *context, void *event) {
    (void)context;
    return ergi_opencl_check(ergi_opencl.clWaitForEvents(1, &((ergi_opencl_event *)event)->command),
                             "wait for an event");
}

static erg_status read_time(const ergi_opencl_event *event, uint64_t *nanoseconds) {
    ERGI_TRY(ergi_opencl_check(ergi_opencl.clGetEventProfilingInfo(event->command, event->moment,
                                                                   sizeof *nanoseconds, nanoseconds,
                                                                   NULL),
                               "read an event's time"));
    if (*nanoseconds == 0)
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "the OpenCL driver gave an event no timestamp");
    return ERG_OK;
}

erg_status ergi_opencl_event_elapsed(void *context, void *start, void *end, double *seconds) {
    (void)context;
    uint64_t from, to;
    ERGI_TRY(read_time(start, &from));
    ERGI_TRY(read_time(end, &to));
    *seconds = (double)(int64_t)(to - from) * 1e-9;
    return ERG_OK;
}
