#include "compute/opencl/opencl.h"

#include <stdlib.h>

/* Takes over one reference to `native`. */
static erg_status wrap(const ergi_compute_device *view, ergi_cl_context native, void **created) {
    ergi_opencl_context *context = malloc(sizeof *context);
    if (!context) {
        ergi_opencl.clReleaseContext(native);
        return ERGI_OUT_OF_MEMORY();
    }
    *context = (ergi_opencl_context){.native = native,
                                     .device = view->native_device,
                                     .platform = view->native_platform,
                                     .vendor = view->id.vendor,
                                     .mutex = PTHREAD_MUTEX_INITIALIZER};
    *created = context;
    return ERG_OK;
}

erg_status ergi_opencl_context_create(const ergi_compute_device *view, void **created) {
    intptr_t properties[] = {ERGI_CL_CONTEXT_PLATFORM, (intptr_t)view->native_platform, 0};
    ergi_cl_device device = view->native_device;
    int32_t result;
    ergi_cl_context native =
        ergi_opencl.clCreateContext(properties, 1, &device, NULL, NULL, &result);
    ERGI_TRY(ergi_opencl_check(result, "create an OpenCL context"));
    return wrap(view, native, created);
}

static erg_status query_handle(ergi_cl_queue queue, uint32_t name, void **handle) {
    return ergi_opencl_check(
        ergi_opencl.clGetCommandQueueInfo(queue, name, sizeof *handle, handle, NULL),
        "examine the command queue");
}

erg_status ergi_opencl_context_borrow(const ergi_compute_device *view, void *native,
                                      void **created) {
    ERGI_REQUIRE(native);
    void *device, *context;
    ERGI_TRY(query_handle(native, ERGI_CL_QUEUE_DEVICE, &device));
    ERGI_TRY(query_handle(native, ERGI_CL_QUEUE_CONTEXT, &context));
    if (device != view->native_device)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "the command queue belongs to another device or platform than %s",
                         view->id.name);
    ERGI_TRY(ergi_opencl_check(ergi_opencl.clRetainContext(context), "retain the queue's context"));
    return wrap(view, context, created);
}

void ergi_opencl_context_destroy(void *handle) {
    ergi_opencl_context *context = handle;
    ergi_opencl.clReleaseContext(context->native);
    pthread_mutex_destroy(&context->mutex);
    free(context);
}

void *ergi_opencl_context_native(void *handle) {
    return ((ergi_opencl_context *)handle)->native;
}

erg_status ergi_opencl_allocate(const ergi_opencl_context *context, uint64_t flags, size_t bytes,
                                void **buffer) {
    int32_t result;
    *buffer = ergi_opencl.clCreateBuffer(context->native, ERGI_CL_MEM_READ_WRITE | flags, bytes,
                                         NULL, &result);
    return ergi_opencl_check(result, "allocate memory");
}
