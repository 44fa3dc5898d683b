#include "compute/opencl/opencl.h"

#include <stdlib.h>

struct ergi_opencl_mapping {
    ergi_opencl_mapping *next;
    void *queue; /* of its own, so that mapping waits for no other work */
    void *buffer;
    void *memory;
};

erg_status ergi_opencl_buffer_create(void *context, size_t bytes, void **buffer) {
    return ergi_opencl_allocate(context, 0, bytes, buffer);
}

erg_status ergi_opencl_buffer_check(void *context, void *buffer, size_t bytes) {
    void *owner = NULL;
    size_t size = 0;
    int32_t result =
        ergi_opencl.clGetMemObjectInfo(buffer, ERGI_CL_MEM_CONTEXT, sizeof owner, &owner, NULL);
    if (!result)
        result = ergi_opencl.clGetMemObjectInfo(buffer, ERGI_CL_MEM_SIZE, sizeof size, &size, NULL);
    ERGI_TRY(ergi_opencl_check(result, "examine the cl_mem"));
    if (owner != ergi_opencl_context_native(context))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the cl_mem belongs to another context");
    if (size < bytes)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the cl_mem holds fewer than %zu bytes",
                         bytes);
    return ERG_OK;
}

void ergi_opencl_buffer_destroy(void *context, void *buffer) {
    (void)context;
    ergi_opencl.clReleaseMemObject(buffer);
}

static erg_status map(ergi_opencl_context *context, size_t bytes, ergi_opencl_mapping *mapping) {
    ERGI_TRY(ergi_opencl_queue_create(context, false, &mapping->queue));
    ERGI_TRY(ergi_opencl_allocate(context, ERGI_CL_MEM_ALLOC_HOST_PTR, bytes, &mapping->buffer));
    int32_t result;
    mapping->memory = ergi_opencl.clEnqueueMapBuffer(
        ergi_opencl_queue_native(mapping->queue), mapping->buffer, true,
        ERGI_CL_MAP_READ | ERGI_CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &result);
    return ergi_opencl_check(result, "pin host memory");
}

static void unmap(ergi_opencl_mapping *mapping) {
    if (mapping->memory) {
        ergi_opencl.clEnqueueUnmapMemObject(ergi_opencl_queue_native(mapping->queue),
                                            mapping->buffer, mapping->memory, 0, NULL, NULL);
        ergi_opencl_queue_finish(mapping->queue);
    }
    if (mapping->buffer)
        ergi_opencl.clReleaseMemObject(mapping->buffer);
    if (mapping->queue)
        ergi_opencl_queue_destroy(mapping->queue);
    free(mapping);
}

erg_status ergi_opencl_pinned_alloc(void *context, size_t bytes, void **memory) {
    ergi_opencl_context *owner = context;
    ergi_opencl_mapping *mapping = calloc(1, sizeof *mapping);
    if (!mapping)
        return ERGI_OUT_OF_MEMORY();
    erg_status status = map(owner, bytes, mapping);
    if (status != ERG_OK) {
        unmap(mapping);
        return status;
    }
    *memory = mapping->memory;
    pthread_mutex_lock(&owner->mutex);
    mapping->next = owner->mappings;
    owner->mappings = mapping;
    pthread_mutex_unlock(&owner->mutex);
    return ERG_OK;
}

void ergi_opencl_pinned_free(void *context, void *memory) {
    ergi_opencl_context *owner = context;
    pthread_mutex_lock(&owner->mutex);
    ergi_opencl_mapping **link = &owner->mappings;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    ergi_opencl_mapping *mapping = *link;
    if (mapping)
        *link = mapping->next;
    pthread_mutex_unlock(&owner->mutex);
    if (mapping)
        unmap(mapping);
}

erg_status ergi_opencl_write(void *handle, void *buffer, size_t offset, const void *source,
                             size_t bytes) {
    ergi_opencl_queue *queue = handle;
    int32_t result = ergi_opencl.clEnqueueWriteBuffer(queue->native, buffer, false, offset, bytes,
                                                      source, 0, NULL, NULL);
    return ergi_opencl_submit(queue, result, "write to a buffer");
}

erg_status ergi_opencl_read(void *handle, void *buffer, size_t offset, void *destination,
                            size_t bytes) {
    ergi_opencl_queue *queue = handle;
    int32_t result = ergi_opencl.clEnqueueReadBuffer(queue->native, buffer, false, offset, bytes,
                                                     destination, 0, NULL, NULL);
    return ergi_opencl_submit(queue, result, "read from a buffer");
}

erg_status ergi_opencl_copy(void *handle, void *destination, size_t destination_offset,
                            void *source, size_t source_offset, size_t bytes) {
    ergi_opencl_queue *queue = handle;
    int32_t result =
        ergi_opencl.clEnqueueCopyBuffer(queue->native, source, destination, source_offset,
                                        destination_offset, bytes, 0, NULL, NULL);
    return ergi_opencl_submit(queue, result, "copy between buffers");
}

erg_status ergi_opencl_fill(void *handle, void *buffer, size_t offset, const void *pattern,
                            size_t pattern_bytes, size_t bytes) {
    ergi_opencl_queue *queue = handle;
    int32_t result = ergi_opencl.clEnqueueFillBuffer(queue->native, buffer, pattern, pattern_bytes,
                                                     offset, bytes, 0, NULL, NULL);
    return ergi_opencl_submit(queue, result, "fill a buffer");
}
