#include "compute/cuda/cuda.h"

#include <stdlib.h>

erg_status ergi_cuda_queue_borrow(void *context, void *stream, void **created) {
    ergi_cuda_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return ERGI_OUT_OF_MEMORY();
    *queue = (ergi_cuda_queue){.context = context, .native = stream, .may_capture = true};
    *created = queue;
    return ERG_OK;
}

static ergi_cu_result create_stream(bool urgent, ergi_cu_stream *stream) {
    int least, priority = 0;
    if (urgent && ergi_cuda.cuCtxGetStreamPriorityRange(&least, &priority) != ERGI_CUDA_SUCCESS)
        priority = 0;
    return ergi_cuda.cuStreamCreateWithPriority(stream, ERGI_CU_STREAM_NON_BLOCKING, priority);
}

erg_status ergi_cuda_queue_create(void *context, bool urgent, void **created) {
    ergi_cuda_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return ERGI_OUT_OF_MEMORY();
    *queue = (ergi_cuda_queue){.context = context, .is_owned = true};
    ergi_cu_result result;
    ERGI_CUDA_CALL(result, context, create_stream(urgent, &queue->native));
    if (result != ERGI_CUDA_SUCCESS) {
        free(queue);
        return ergi_cuda_fail(result, "create a stream");
    }
    *created = queue;
    return ERG_OK;
}

void ergi_cuda_queue_destroy(void *handle) {
    ergi_cuda_queue *queue = handle;
    if (queue->is_owned)
        ERGI_CUDA_RELEASE(queue->context, ergi_cuda.cuStreamDestroy_v2(queue->native));
    free(queue);
}

void *ergi_cuda_queue_native(void *handle) {
    ergi_cuda_queue *queue = handle;
    queue->may_capture = true;
    return queue->native;
}

ergi_cu_result ergi_cuda_refuse_capture(const ergi_cuda_queue *queue) {
    if (!queue->may_capture)
        return ERGI_CUDA_SUCCESS;
    unsigned capture = ERGI_CU_STREAM_CAPTURE_STATUS_NONE;
    ergi_cu_result result = ergi_cuda.cuStreamIsCapturing(queue->native, &capture);
    bool capturing = result == ERGI_CUDA_SUCCESS && capture != ERGI_CU_STREAM_CAPTURE_STATUS_NONE;
    return capturing ? ERGI_CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : result;
}

static ergi_cu_result synchronize(const ergi_cuda_queue *queue) {
    ergi_cu_result result = ergi_cuda_refuse_capture(queue);
    return result ? result : ergi_cuda.cuStreamSynchronize(queue->native);
}

erg_status ergi_cuda_queue_finish(void *handle) {
    ergi_cuda_queue *queue = handle;
    ERGI_CUDA_RETURN(queue->context, synchronize(queue), "finish the queued work");
}

erg_status ergi_cuda_event_create(void *context, void **event) {
    ergi_cu_event native = NULL;
    ergi_cu_result result;
    ERGI_CUDA_CALL(result, context, ergi_cuda.cuEventCreate(&native, 0));
    *event = native;
    return ergi_cuda_check(result, "create an event");
}

void ergi_cuda_event_destroy(void *context, void *event) {
    ERGI_CUDA_RELEASE(context, ergi_cuda.cuEventDestroy_v2(event));
}

static ergi_cu_result record(const ergi_cuda_queue *queue, ergi_cu_event event) {
    ergi_cu_result result = ergi_cuda_refuse_capture(queue);
    return result ? result : ergi_cuda.cuEventRecord(event, queue->native);
}

erg_status ergi_cuda_event_record(void *handle, void *event) {
    ergi_cuda_queue *queue = handle;
    ERGI_CUDA_RETURN(queue->context, record(queue, event), "record an event");
}

erg_status ergi_cuda_event_query(void *context, void *event) {
    ergi_cu_result result;
    ERGI_CUDA_CALL(result, context, ergi_cuda.cuEventQuery(event));
    return result == ERGI_CUDA_ERROR_NOT_READY ? ERG_ERROR_NOT_READY
                                               : ergi_cuda_check(result, "query an event");
}

erg_status ergi_cuda_event_wait(void *context, void *event) {
    ERGI_CUDA_RETURN(context, ergi_cuda.cuEventSynchronize(event), "wait for an event");
}

static ergi_cu_result elapsed(ergi_cu_event start, ergi_cu_event end, double *seconds) {
    float milliseconds = 0;
    ergi_cu_result result = ergi_cuda.cuEventElapsedTime(&milliseconds, start, end);
    *seconds = milliseconds * 1e-3;
    return result;
}

erg_status ergi_cuda_event_elapsed(void *context, void *start, void *end, double *seconds) {
    ERGI_CUDA_RETURN(context, elapsed(start, end, seconds), "time two events");
}
