#include "compute/cuda/cuda.h"

#include <string.h>

static ergi_cu_pointer address(const void *buffer, size_t offset) {
    return (uintptr_t)buffer + offset;
}

erg_status ergi_cuda_buffer_create(void *context, size_t bytes, void **buffer) {
    ergi_cu_pointer pointer = 0;
    ergi_cu_result result;
    ERGI_CUDA_CALL(result, context, ergi_cuda.cuMemAlloc_v2(&pointer, bytes));
    *buffer = (void *)(uintptr_t)pointer;
    return ergi_cuda_check(result, "allocate device memory");
}

static bool is_mapped(const ergi_cuda_context *context, ergi_cu_pointer pointer) {
    unsigned type;
    ergi_cu_result result;
    ERGI_CUDA_CALL(
        result, context,
        ergi_cuda.cuPointerGetAttribute(&type, ERGI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer));
    return result == ERGI_CUDA_SUCCESS;
}

/* Only the ends are checked: a pooling allocator's block may span several mappings. */
erg_status ergi_cuda_buffer_check(void *context, void *buffer, size_t bytes) {
    if (!is_mapped(context, address(buffer, 0)))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "%p is not a CUDA device pointer", buffer);
    if (bytes > UINTPTR_MAX - (uintptr_t)buffer || !is_mapped(context, address(buffer, bytes - 1)))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the memory at %p holds fewer than %zu bytes",
                         buffer, bytes);
    return ERG_OK;
}

void ergi_cuda_buffer_destroy(void *context, void *buffer) {
    ERGI_CUDA_RELEASE(context, ergi_cuda.cuMemFree_v2(address(buffer, 0)));
}

erg_status ergi_cuda_pinned_alloc(void *context, size_t bytes, void **memory) {
    ERGI_CUDA_RETURN(context, ergi_cuda.cuMemAllocHost_v2(memory, bytes), "pin host memory");
}

void ergi_cuda_pinned_free(void *context, void *memory) {
    ERGI_CUDA_RELEASE(context, ergi_cuda.cuMemFreeHost(memory));
}

erg_status ergi_cuda_write(void *handle, void *buffer, size_t offset, const void *source,
                           size_t bytes) {
    ergi_cuda_queue *queue = handle;
    ERGI_CUDA_RETURN(
        queue->context,
        ergi_cuda.cuMemcpyHtoDAsync_v2(address(buffer, offset), source, bytes, queue->native),
        "write to a buffer");
}

erg_status ergi_cuda_read(void *handle, void *buffer, size_t offset, void *destination,
                          size_t bytes) {
    ergi_cuda_queue *queue = handle;
    ERGI_CUDA_RETURN(
        queue->context,
        ergi_cuda.cuMemcpyDtoHAsync_v2(destination, address(buffer, offset), bytes, queue->native),
        "read from a buffer");
}

erg_status ergi_cuda_copy(void *handle, void *destination, size_t destination_offset, void *source,
                          size_t source_offset, size_t bytes) {
    ergi_cuda_queue *queue = handle;
    ERGI_CUDA_RETURN(queue->context,
                     ergi_cuda.cuMemcpyDtoDAsync_v2(address(destination, destination_offset),
                                                    address(source, source_offset), bytes,
                                                    queue->native),
                     "copy between buffers");
}

static ergi_cu_result fill(ergi_cu_stream stream, ergi_cu_pointer start, const uint8_t *pattern,
                           size_t pattern_bytes, size_t bytes) {
    if (memcmp(pattern, pattern + 1, pattern_bytes - 1) == 0)
        return ergi_cuda.cuMemsetD8Async(start, pattern[0], bytes, stream);
    uint32_t word;
    if (pattern_bytes == sizeof word && start % sizeof word == 0) {
        memcpy(&word, pattern, sizeof word);
        return ergi_cuda.cuMemsetD32Async(start, word, bytes / sizeof word, stream);
    }
    /* The driver sets nothing wider than a word: write the pattern once, and keep doubling it. */
    ergi_cu_result result = ERGI_CUDA_SUCCESS;
    for (size_t i = 0; i < pattern_bytes && !result; i++)
        result = ergi_cuda.cuMemsetD8Async(start + i, pattern[i], 1, stream);
    for (size_t done = pattern_bytes; done < bytes && !result; done *= 2)
        result = ergi_cuda.cuMemcpyDtoDAsync_v2(start + done, start,
                                                done < bytes - done ? done : bytes - done, stream);
    return result;
}

erg_status ergi_cuda_fill(void *handle, void *buffer, size_t offset, const void *pattern,
                          size_t pattern_bytes, size_t bytes) {
    ergi_cuda_queue *queue = handle;
    ERGI_CUDA_RETURN(queue->context,
                     fill(queue->native, address(buffer, offset), pattern, pattern_bytes, bytes),
                     "fill a buffer");
}

const char *ergi_cuda_constant_name(void *program, size_t index) {
    const ergi_cuda_names *names = &((ergi_cuda_program *)program)->constants;
    return index < names->count ? names->items[index] : NULL;
}

erg_status ergi_cuda_constant(void *program, const char *symbol, void **buffer, size_t *bytes) {
    const ergi_cuda_program *owner = program;
    ergi_cu_pointer pointer = 0;
    ergi_cu_result result;
    ERGI_CUDA_CALL(result, owner->context,
                   ergi_cuda.cuModuleGetGlobal_v2(&pointer, bytes, owner->native, symbol));
    *buffer = (void *)(uintptr_t)pointer;
    if (result == ERGI_CUDA_ERROR_NOT_FOUND)
        return ERGI_FAIL(ERG_ERROR_NOT_FOUND, "the program has no __constant__ variable %s",
                         symbol);
    return ergi_cuda_check(result, "find a __constant__ variable");
}
