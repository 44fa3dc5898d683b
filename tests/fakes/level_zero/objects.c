/* Lifetimes, contexts and memory. */
#include "fakes/level_zero/fake.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fake_object *objects;
static pid_t owner;

void fake_abort(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("fake Level Zero driver: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

int fake_lock(void) {
    return pthread_mutex_lock(&lock);
}

void fake_unlock(int *unused) {
    pthread_mutex_unlock(&lock);
}

__attribute__((destructor)) static void check_leaks(void) {
    if (objects && owner == getpid() && getenv("FAKE_ZE_CHECK_LEAKS"))
        fake_abort("an object of kind %d leaked", objects->kind);
}

bool fake_count(uint32_t *count, uint32_t available, const void *items) {
    bool fill = items && *count;
    if (*count == 0 || *count > available)
        *count = available;
    return fill;
}

fake_object *fake_objects(void) {
    return objects;
}

void *fake_new(fake_kind kind, size_t bytes, void *parent) {
    fake_object *object = calloc(1, bytes);
    EXPECT(object);
    *object = (fake_object){.kind = kind, .parent = parent, .next = objects};
    if (parent)
        object->parent->children++;
    owner = getpid();
    return objects = object;
}

static fake_object **find(fake_kind kind, const void *handle) {
    for (fake_object **link = &objects; *link; link = &(*link)->next)
        if (*link == handle && (*link)->kind == kind)
            return link;
    fake_abort("%p is not a live object of kind %d", handle, kind);
}

void *fake_get(fake_kind kind, const void *handle) {
    return *find(kind, handle);
}

void fake_delete(fake_kind kind, void *handle) {
    fake_object **link = find(kind, handle);
    fake_object *object = *link;
    if (object->children || object->queued)
        fake_abort("an object of kind %d is destroyed with %d children, and %d commands queued",
                   kind, object->children, object->queued);
    if (object->parent)
        object->parent->children--;
    *link = object->next;
    free(object);
}

ze_result_t zeContextCreate(ze_driver_handle_t hDriver, const ze_context_desc_t *desc,
                            ze_context_handle_t *phContext) {
    LOCKED;
    EXPECT(desc->stype == ZE_STRUCTURE_TYPE_CONTEXT_DESC);
    *phContext = fake_new(CONTEXT, sizeof(fake_object), NULL);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextDestroy(ze_context_handle_t hContext) {
    LOCKED;
    fake_delete(CONTEXT, hContext);
    return ZE_RESULT_SUCCESS;
}

fake_memory *fake_memory_at(const void *address) {
    for (fake_object *object = objects; object; object = object->next) {
        fake_memory *memory = (fake_memory *)object;
        if (object->kind == MEMORY && (uintptr_t)address - (uintptr_t)memory->data < memory->bytes)
            return memory;
    }
    return NULL;
}

static ze_result_t allocate(void *context, size_t bytes, size_t alignment, bool on_host,
                            void **pointer) {
    LOCKED;
    if (bytes > UINT32_MAX)
        return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    if (posix_memalign(pointer, alignment > 8 ? alignment : 8, bytes) != 0)
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    memset(*pointer, 0xa5, bytes < 65536 ? bytes : 65536);
    fake_memory *memory = fake_new(MEMORY, sizeof *memory, fake_get(CONTEXT, context));
    memory->data = *pointer;
    memory->bytes = bytes;
    memory->on_host = on_host;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemAllocDevice(ze_context_handle_t hContext,
                             const ze_device_mem_alloc_desc_t *device_desc, size_t size,
                             size_t alignment, ze_device_handle_t hDevice, void **pptr) {
    EXPECT(device_desc->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
    return allocate(hContext, size, alignment, false, pptr);
}

ze_result_t zeMemAllocHost(ze_context_handle_t hContext, const ze_host_mem_alloc_desc_t *host_desc,
                           size_t size, size_t alignment, void **pptr) {
    EXPECT(host_desc->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    return allocate(hContext, size, alignment, true, pptr);
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t hContext, const void *ptr, void **pBase,
                                 size_t *pSize) {
    LOCKED;
    fake_memory *memory = fake_memory_at(ptr);
    if (!memory || memory->object.parent != fake_get(CONTEXT, hContext))
        return ZE_RESULT_ERROR_UNKNOWN;
    *pBase = memory->data;
    *pSize = memory->bytes;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemFree(ze_context_handle_t hContext, void *ptr) {
    LOCKED;
    fake_memory *memory = fake_memory_at(ptr);
    EXPECT(memory && memory->data == ptr && memory->object.parent == fake_get(CONTEXT, hContext));
    fake_delete(MEMORY, memory);
    free(ptr);
    return ZE_RESULT_SUCCESS;
}
