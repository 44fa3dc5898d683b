#include "fakes/cuda/fake.h"

#include <math.h>
#include <sys/mman.h>

enum { LARGEST_WITH_DATA = 256 << 20 };

typedef struct allocation {
    struct allocation *next;
    char *data;
    size_t bytes;
    unsigned type;
    bool is_managed;
} allocation;

static allocation *allocations;

static allocation *find(ergi_cu_pointer pointer, size_t bytes) {
    for (allocation *block = allocations; block; block = block->next) {
        size_t offset = pointer - (uintptr_t)block->data;
        if (offset < block->bytes && bytes <= block->bytes - offset)
            return block;
    }
    return NULL;
}

static ergi_cu_result allocate(size_t bytes, unsigned type, void **data) {
    EXPECT(bytes > 0, INVALID_VALUE);
    allocation *block = malloc(sizeof *block);
    EXPECT(block, OUT_OF_MEMORY);
    *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                 -1, 0);
    if (*data == MAP_FAILED) {
        free(block);
        return ERGI_CUDA_ERROR_OUT_OF_MEMORY;
    }
    *block = (allocation){allocations, *data, bytes, type, false};
    allocations = block;
    return 0;
}

static ergi_cu_result release(uintptr_t data) {
    allocation **link = &allocations;
    while (*link && (uintptr_t)(*link)->data != data)
        link = &(*link)->next;
    allocation *block = *link;
    EXPECT(block, INVALID_VALUE);
    *link = block->next;
    munmap(block->data, block->bytes);
    free(block);
    return 0;
}

void *fake_allocate(size_t bytes) {
    void *data = NULL;
    return allocate(bytes, ERGI_CU_MEMORYTYPE_DEVICE, &data) ? NULL : data;
}

void fake_release(void *data) {
    release((uintptr_t)data);
}

static ergi_cu_result allocate_on_device(const char *name, ergi_cu_pointer *pointer, size_t bytes,
                                         bool is_managed) {
    ENTER_AS(name, NEEDS_NO_CAPTURE);
    EXPECT((double)bytes <= fake_board_number(fake_current()->gpu, "memory", 0), OUT_OF_MEMORY);
    void *data = NULL;
    ergi_cu_result result = allocate(bytes, ERGI_CU_MEMORYTYPE_DEVICE, &data);
    *pointer = (uintptr_t)data;
    if (!result)
        allocations->is_managed = is_managed;
    return result;
}

ergi_cu_result cuMemAlloc_v2(ergi_cu_pointer *pointer, size_t bytes) {
    OBSERVED(allocate_on_device(__func__, pointer, bytes, false), NULL, ergi_cu_allocate_call,
             pointer, bytes);
}

ergi_cu_result cuMemAllocManaged(ergi_cu_pointer *pointer, size_t bytes, unsigned flags) {
    OBSERVED(allocate_on_device(__func__, pointer, bytes, true), NULL, ergi_cu_allocate_call,
             pointer, bytes);
}

static ergi_cu_result free_on_device(ergi_cu_pointer pointer) {
    ENTER_AS("cuMemFree_v2", NEEDS_NO_CAPTURE);
    return release(pointer);
}

ergi_cu_result cuMemFree_v2(ergi_cu_pointer pointer) {
    OBSERVED(free_on_device(pointer), NULL, ergi_cu_pointer, pointer);
}

ergi_cu_result cuIpcGetMemHandle(void *handle, ergi_cu_pointer pointer) {
    OBSERVED(0, NULL, ergi_cu_export_call, handle, pointer);
}

ergi_cu_result cuMemAllocHost_v2(void **memory, size_t bytes) {
    ENTER(NEEDS_NO_CAPTURE);
    return allocate(bytes, ERGI_CU_MEMORYTYPE_HOST, memory);
}

ergi_cu_result cuMemFreeHost(void *memory) {
    ENTER(NEEDS_NO_CAPTURE);
    return release((uintptr_t)memory);
}

ergi_cu_result cuPointerGetAttribute(void *value, unsigned attribute, ergi_cu_pointer pointer) {
    ENTER(NEEDS_INIT);
    const allocation *block = find(pointer, 1);
    EXPECT(block, INVALID_VALUE);
    switch (attribute) {
    case ERGI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)value = block->type; break;
    case ERGI_CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)value = block->is_managed; break;
    default: return ERGI_CUDA_ERROR_INVALID_VALUE;
    }
    return 0;
}

static void report_transfer(erg_channel_direction direction, size_t bytes, ergi_cu_stream stream) {
    stream = fake_stream(stream);
    double start = fmax(fake_board_now(), stream->busy_until);
    fake_report_work(
        (fake_work){.direction = direction, .bytes = bytes, .start = start, .end = start + 1e-6},
        stream);
}

/* A launch has its effect at once, so a transfer may too. */
static ergi_cu_result transfer(const char *name, erg_channel_direction direction, uintptr_t to,
                               uintptr_t from, size_t bytes, ergi_cu_stream stream) {
    ENTER_AS(name, NEEDS_CONTEXT);
    EXPECT(direction != ERG_CHANNEL_COPY_IN_DEVICE || find(from, bytes), INVALID_VALUE);
    EXPECT(fake_stream(stream), INVALID_HANDLE);
    const allocation *block = find(direction == ERG_CHANNEL_COPY_TO_HOST ? from : to, bytes);
    EXPECT(block, INVALID_VALUE);
    if (fake_stream(stream)->captured) {
        ergi_cu_copy_side source = {.type = ERGI_CU_MEMORYTYPE_UNIFIED, .device = from};
        ergi_cu_copy_side target = {.type = ERGI_CU_MEMORYTYPE_UNIFIED, .device = to};
        fake_capture_copy(stream->captured, (ergi_cu_copy){source, target, bytes, 1, 1});
        return 0;
    }
    if (block->bytes <= LARGEST_WITH_DATA)
        memcpy((void *)to, (const void *)from, bytes);
    report_transfer(direction, bytes, stream);
    return 0;
}

ergi_cu_result cuMemcpyHtoDAsync_v2(ergi_cu_pointer to, const void *from, size_t bytes,
                                    ergi_cu_stream stream) {
    OBSERVED(transfer(__func__, ERG_CHANNEL_COPY_TO_DEVICE, to, (uintptr_t)from, bytes, stream),
             NULL, ergi_cu_pointer, to);
}

ergi_cu_result cuMemcpyDtoHAsync_v2(void *to, ergi_cu_pointer from, size_t bytes,
                                    ergi_cu_stream stream) {
    OBSERVED(transfer(__func__, ERG_CHANNEL_COPY_TO_HOST, (uintptr_t)to, from, bytes, stream), NULL,
             void *, to);
}

ergi_cu_result cuMemcpyDtoDAsync_v2(ergi_cu_pointer to, ergi_cu_pointer from, size_t bytes,
                                    ergi_cu_stream stream) {
    OBSERVED(transfer(__func__, ERG_CHANNEL_COPY_IN_DEVICE, to, from, bytes, stream), NULL,
             ergi_cu_pointer, to);
}

/* Only those that a capture makes. */
ergi_cu_result cuMemcpy3DAsync_v2(const struct CUDA_MEMCPY3D_st *parameters,
                                  ergi_cu_stream stream) {
    const ergi_cu_copy *copy = (const void *)parameters;
    return transfer(__func__, ERG_CHANNEL_COPY_IN_DEVICE, copy->to.device, copy->from.device,
                    copy->width, stream);
}

static ergi_cu_result fill(const char *name, ergi_cu_pointer to, const void *item,
                           size_t item_bytes, size_t count, ergi_cu_stream stream) {
    ENTER_AS(name, NEEDS_CONTEXT);
    EXPECT(fake_stream(stream), INVALID_HANDLE);
    const allocation *block = find(to, count * item_bytes);
    EXPECT(block && to % item_bytes == 0, INVALID_VALUE);
    if (fake_stream(stream)->captured) {
        ergi_cu_memset_node node = {to, .item_bytes = (unsigned)item_bytes, count, 1};
        memcpy(&node.value, item, item_bytes);
        fake_capture_memset(stream->captured, node);
        return 0;
    }
    for (size_t i = 0; block->bytes <= LARGEST_WITH_DATA && i < count; i++)
        memcpy((char *)(uintptr_t)to + i * item_bytes, item, item_bytes);
    report_transfer(ERG_CHANNEL_MEMSET, count * item_bytes, stream);
    return 0;
}

ergi_cu_result cuMemsetD8Async(ergi_cu_pointer to, unsigned char value, size_t count,
                               ergi_cu_stream stream) {
    OBSERVED(fill(__func__, to, &value, sizeof value, count, stream), NULL, ergi_cu_memset_call, to,
             {.byte = value}, count);
}

ergi_cu_result cuMemsetD32Async(ergi_cu_pointer to, unsigned value, size_t count,
                                ergi_cu_stream stream) {
    OBSERVED(fill(__func__, to, &value, sizeof value, count, stream), NULL, ergi_cu_memset_call, to,
             {.word = value}, count);
}
