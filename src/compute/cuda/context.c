#include "compute/cuda/cuda.h"

#include <stdlib.h>

ergi_cu_result ergi_cuda_enter(const ergi_cuda_context *context, ergi_cuda_scope *scope) {
    ergi_cu_result result = ergi_cuda_push(context, &scope->pushed);
    scope->capture_mode = ERGI_CU_STREAM_CAPTURE_MODE_RELAXED;
    if (result == ERGI_CUDA_SUCCESS)
        ergi_cuda.cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
    return result;
}

void ergi_cuda_leave(ergi_cuda_scope *scope) {
    ergi_cuda.cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
    ergi_cuda_pop(scope->pushed);
}

static int device_of(const ergi_compute_device *view) {
    return (int)(intptr_t)view->native_device;
}

/* A NULL `native` takes the primary context. */
static erg_status wrap(const ergi_compute_device *view, ergi_cu_context native, void **created) {
    ergi_cuda_context *context = malloc(sizeof *context);
    if (!context)
        return ERGI_OUT_OF_MEMORY();
    *context = (ergi_cuda_context){native, device_of(view), !native, view};
    ergi_cu_result result =
        native ? ERGI_CUDA_SUCCESS
               : ergi_cuda.cuDevicePrimaryCtxRetain(&context->native, context->device);
    if (result != ERGI_CUDA_SUCCESS) {
        free(context);
        return ergi_cuda_fail(result, "create a CUDA context");
    }
    *created = context;
    return ERG_OK;
}

erg_status ergi_cuda_context_create(const ergi_compute_device *view, void **created) {
    return wrap(view, NULL, created);
}

/* NULL, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD name a stream of whichever context is current. */
static bool is_default_stream(const void *stream) {
    return (uintptr_t)stream <= 2;
}

erg_status ergi_cuda_context_borrow(const ergi_compute_device *view, void *stream, void **created) {
    ergi_cuda_context theirs = {0};
    if (is_default_stream(stream))
        ergi_cuda.cuCtxGetCurrent(&theirs.native);
    else
        ERGI_TRY(ergi_cuda_check(ergi_cuda.cuStreamGetCtx(stream, &theirs.native),
                                 "find the stream's context"));
    if (theirs.native) {
        ergi_cu_result result;
        ERGI_CUDA_CALL(result, &theirs, ergi_cuda.cuCtxGetDevice(&theirs.device));
        ERGI_TRY(ergi_cuda_check(result, "find the stream's device"));
        if (theirs.device == device_of(view))
            return wrap(view, theirs.native, created);
    }
    if (is_default_stream(stream))
        return wrap(view, NULL, created);
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                     "the stream belongs to CUDA device %d, not to %s (CUDA device %d)",
                     theirs.device, view->id.name, device_of(view));
}

void ergi_cuda_context_destroy(void *handle) {
    ergi_cuda_context *context = handle;
    if (context->is_retained)
        ergi_cuda.cuDevicePrimaryCtxRelease_v2(context->device);
    free(context);
}

void *ergi_cuda_context_native(void *handle) {
    return ((ergi_cuda_context *)handle)->native;
}
