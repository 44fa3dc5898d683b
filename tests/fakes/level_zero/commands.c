/* Command lists and events. A command gets its times when it is appended, and takes effect when the
 * host next looks at an event after those times. */
#include "fakes/level_zero/fake.h"

#include <math.h>
#include <time.h>

static const double kernel_watts = 100;

typedef struct {
    fake_object object;
    uint32_t count;
} pool;

typedef struct {
    fake_object object;
    uint32_t index;
    bool signalled;
} event;

typedef struct command {
    enum { BARRIER, COPY, FILL, TIMESTAMP, LAUNCH } type;
    struct command *next;
    double end;
    fake_object *uses[FAKE_MAX_ARGUMENTS + 1];
    event *signal;
    char *to;
    const void *from;
    size_t bytes, pattern_bytes;
    char pattern[128];
    const fake_code *code;
    fake_call call;
} command;

typedef struct {
    fake_object object;
    int gpu;
    command *unordered;      /* since the last barrier, newest first */
    command *first, **tail;  /* in the order in which they take effect */
    double barrier, horizon; /* when the last barrier, and all commands, end */
} list;

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                         const ze_command_queue_desc_t *altdesc,
                                         ze_command_list_handle_t *phCommandList) {
    LOCKED;
    EXPECT(altdesc->stype == ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC && altdesc->ordinal == 1 &&
           altdesc->index == 0 && altdesc->mode == ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    list *self = fake_new(LIST, sizeof *self, fake_get(CONTEXT, hContext));
    self->gpu = ((fake_device *)hDevice)->gpu;
    self->tail = &self->first;
    *phCommandList = (ze_command_list_handle_t)self;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t hCommandList) {
    LOCKED;
    fake_delete(LIST, hCommandList);
    return ZE_RESULT_SUCCESS;
}

static void use(command *item, fake_object *object) {
    size_t i = 0;
    while (item->uses[i])
        i++;
    item->uses[i] = object;
    object->queued++;
}

/* NULL for memory that is not the driver's. */
static fake_memory *use_memory(list *self, command *item, const void *address, size_t bytes) {
    fake_memory *memory = fake_memory_at(address);
    if (memory) {
        EXPECT((const char *)address + bytes <= memory->data + memory->bytes);
        EXPECT(memory->on_host || memory->object.parent == self->object.parent);
        use(item, &memory->object);
    }
    return memory;
}

static command *append(list *self, command fields, double seconds) {
    command *item = malloc(sizeof *item);
    EXPECT(item);
    *item = fields;
    item->end = fmax(fake_board_now(), self->barrier) + seconds;
    item->next = self->unordered;
    self->unordered = item;
    self->horizon = fmax(self->horizon, item->end);
    self->object.queued++;
    return item;
}

ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t hCommandList,
                                       ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                       ze_event_handle_t *phWaitEvents) {
    LOCKED;
    list *self = fake_get(LIST, hCommandList);
    for (*self->tail = self->unordered; *self->tail;)
        self->tail = &(*self->tail)->next;
    self->unordered = NULL;
    self->barrier = self->horizon;
    command *item = append(self, (command){.type = BARRIER}, 0);
    self->unordered = NULL;
    *self->tail = item;
    self->tail = &item->next;
    if (hSignalEvent) {
        item->signal = fake_get(EVENT, hSignalEvent);
        EXPECT(!item->signal->signalled && !item->signal->object.queued);
        EXPECT(item->signal->object.parent->parent == self->object.parent);
        use(item, &item->signal->object);
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t hCommandList, void *dstptr,
                                          const void *srcptr, size_t size,
                                          ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                          ze_event_handle_t *phWaitEvents) {
    LOCKED;
    list *self = fake_get(LIST, hCommandList);
    EXPECT(!hSignalEvent && size > 0);
    EXPECT((uintptr_t)dstptr + size <= (uintptr_t)srcptr ||
           (uintptr_t)srcptr + size <= (uintptr_t)dstptr);
    command *item =
        append(self, (command){.type = COPY, .to = dstptr, .from = srcptr, .bytes = size}, 2e-6);
    bool to_known = use_memory(self, item, dstptr, size);
    bool from_known = use_memory(self, item, srcptr, size);
    EXPECT(to_known || from_known);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendMemoryFill(ze_command_list_handle_t hCommandList, void *ptr,
                                          const void *pattern, size_t pattern_size, size_t size,
                                          ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                          ze_event_handle_t *phWaitEvents) {
    LOCKED;
    list *self = fake_get(LIST, hCommandList);
    EXPECT(!hSignalEvent && pattern_size && !(pattern_size & (pattern_size - 1)));
    EXPECT(pattern_size <= fake_board_number(self->gpu, "pattern", 128) &&
           size % pattern_size == 0);
    command *item = append(
        self, (command){.type = FILL, .to = ptr, .bytes = size, .pattern_bytes = pattern_size},
        2e-6);
    memcpy(item->pattern, pattern, pattern_size);
    EXPECT(use_memory(self, item, ptr, size));
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(ze_command_list_handle_t hCommandList,
                                                    uint64_t *dstptr,
                                                    ze_event_handle_t hSignalEvent,
                                                    uint32_t numWaitEvents,
                                                    ze_event_handle_t *phWaitEvents) {
    LOCKED;
    list *self = fake_get(LIST, hCommandList);
    EXPECT(!hSignalEvent && (uintptr_t)dstptr % 8 == 0);
    command *item = append(self, (command){.type = TIMESTAMP, .to = (char *)dstptr}, 0);
    fake_memory *memory = use_memory(self, item, dstptr, sizeof *dstptr);
    EXPECT(memory && memory->on_host);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t hCommandList,
                                            ze_kernel_handle_t hKernel,
                                            const ze_group_count_t *pLaunchFuncArgs,
                                            ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                            ze_event_handle_t *phWaitEvents) {
    LOCKED;
    list *self = fake_get(LIST, hCommandList);
    fake_kernel *kernel = fake_get(KERNEL, hKernel);
    const fake_code *code = kernel->code;
    EXPECT(!hSignalEvent && kernel->object.parent->parent == self->object.parent);
    EXPECT(kernel->arguments_set == (1U << strlen(code->parameters)) - 1 && kernel->call.block[0]);
    memcpy(kernel->call.grid, pLaunchFuncArgs, sizeof kernel->call.grid);
    double seconds = code->seconds ? code->seconds(&kernel->call) : 5e-6;
    command *item =
        append(self, (command){.type = LAUNCH, .code = code, .call = kernel->call}, seconds);
    use(item, &kernel->object);
    for (size_t i = 0; code->parameters[i]; i++)
        if (code->parameters[i] == 'b' && item->call.arguments[i].pointer)
            EXPECT(use_memory(self, item, item->call.arguments[i].pointer, 1));
    fake_board_add_load(self->gpu, item->end - seconds, item->end, kernel_watts);
    return ZE_RESULT_SUCCESS;
}

static void execute(const list *self, const command *item) {
    switch (item->type) {
    case BARRIER:
        if (item->signal)
            item->signal->signalled = true;
        break;
    case COPY: memcpy(item->to, item->from, item->bytes); break;
    case FILL:
        for (size_t done = 0; done < item->bytes; done += item->pattern_bytes)
            memcpy(item->to + done, item->pattern, item->pattern_bytes);
        break;
    case TIMESTAMP: *(uint64_t *)item->to = fake_ticks(self->gpu, item->end); break;
    case LAUNCH: item->code->run(&item->call); break;
    }
    for (size_t i = 0; i <= FAKE_MAX_ARGUMENTS && item->uses[i]; i++)
        item->uses[i]->queued--;
}

/* Runs the list that is to signal the event, as far as that, and nothing else. */
static ze_result_t advance(ze_event_handle_t handle) {
    LOCKED;
    event *awaited = fake_get(EVENT, handle);
    EXPECT(awaited->signalled || awaited->object.queued);
    for (fake_object *object = fake_objects(); object && !awaited->signalled;
         object = object->next) {
        list *self = (list *)object;
        command *last = object->kind == LIST ? self->first : NULL;
        while (last && last->signal != awaited)
            last = last->next;
        if (last && fake_board_flag(self->gpu, "lost"))
            return ZE_RESULT_ERROR_DEVICE_LOST;
        if (!last || last->end > fake_board_now())
            continue;
        while (!awaited->signalled) {
            command *item = self->first;
            execute(self, item);
            self->first = item->next;
            self->object.queued--;
            free(item);
        }
        if (!self->first)
            self->tail = &self->first;
    }
    return awaited->signalled ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

ze_result_t zeEventHostSynchronize(ze_event_handle_t hEvent, uint64_t timeout) {
    double deadline = fake_board_now() + (double)timeout * 1e-9;
    ze_result_t result;
    while ((result = advance(hEvent)) == ZE_RESULT_NOT_READY && fake_board_now() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    return result;
}

ze_result_t zeEventHostReset(ze_event_handle_t hEvent) {
    LOCKED;
    event *self = fake_get(EVENT, hEvent);
    EXPECT(!self->object.queued);
    self->signalled = false;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolCreate(ze_context_handle_t hContext, const ze_event_pool_desc_t *desc,
                              uint32_t numDevices, ze_device_handle_t *phDevices,
                              ze_event_pool_handle_t *phEventPool) {
    LOCKED;
    EXPECT(desc->stype == ZE_STRUCTURE_TYPE_EVENT_POOL_DESC &&
           desc->flags == ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
    pool *self = fake_new(POOL, sizeof *self, fake_get(CONTEXT, hContext));
    self->count = desc->count;
    *phEventPool = (ze_event_pool_handle_t)self;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t hEventPool) {
    LOCKED;
    fake_delete(POOL, hEventPool);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventCreate(ze_event_pool_handle_t hEventPool, const ze_event_desc_t *desc,
                          ze_event_handle_t *phEvent) {
    LOCKED;
    pool *parent = fake_get(POOL, hEventPool);
    EXPECT(desc->stype == ZE_STRUCTURE_TYPE_EVENT_DESC && desc->index < parent->count &&
           desc->signal == ZE_EVENT_SCOPE_FLAG_HOST);
    for (fake_object *other = fake_objects(); other; other = other->next)
        EXPECT(other->parent != &parent->object || ((event *)other)->index != desc->index);
    event *self = fake_new(EVENT, sizeof *self, parent);
    self->index = desc->index;
    *phEvent = (ze_event_handle_t)self;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventDestroy(ze_event_handle_t hEvent) {
    LOCKED;
    fake_delete(EVENT, hEvent);
    return ZE_RESULT_SUCCESS;
}
