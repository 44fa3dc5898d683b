#include "compute/level_zero/level_zero.h"

enum { MAX_QUEUE_GROUPS = 16 };

static erg_status choose_queue_group(ergi_ze_state *context) {
    ergi_ze_command_queue_group_properties groups[MAX_QUEUE_GROUPS] = {0};
    for (size_t i = 0; i < MAX_QUEUE_GROUPS; i++)
        groups[i].stype = ERGI_ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
    uint32_t count = 0;
    ERGI_TRY(ERGI_ZE_CALL(zeDeviceGetCommandQueueGroupProperties, context->device, &count, NULL));
    count = count < MAX_QUEUE_GROUPS ? count : MAX_QUEUE_GROUPS;
    ERGI_TRY(ERGI_ZE_CALL(zeDeviceGetCommandQueueGroupProperties, context->device, &count, groups));
    for (uint32_t i = 0; i < count; i++) {
        if (groups[i].flags & ERGI_ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) {
            context->queue_group = i;
            context->max_pattern_bytes = groups[i].maxMemoryFillPatternSize;
            return ERG_OK;
        }
    }
    return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "the device has no Level Zero queue that runs kernels");
}

static erg_status read_timer(ergi_ze_state *context, ergi_ze_driver driver) {
    uint32_t version;
    ERGI_TRY(ERGI_ZE_CALL(zeDriverGetApiVersion, driver, &version));
    /* Whole nanoseconds, the older unit, are up to 0.4% short, so ask for the frequency. The
     * size of the answer tells its unit, whichever the driver chose. */
    ergi_ze_device_properties properties = {
        .stype = version >= ERGI_ZE_API_VERSION_1_2 ? ERGI_ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
                                                    : ERGI_ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ERGI_TRY(ERGI_ZE_CALL(zeDeviceGetProperties, context->device, &properties));
    double resolution = (double)properties.timerResolution;
    context->tick_seconds = resolution > 1e5 ? 1 / resolution : resolution * 1e-9;
    context->tick_bits = properties.timestampValidBits;
    context->max_allocation_bytes = properties.maxMemAllocSize;
    return ERG_OK;
}

static erg_status open_context(ergi_ze_state *context, ergi_ze_driver driver) {
    context->limits.stype = ERGI_ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES;
    ERGI_TRY(ERGI_ZE_CALL(zeDeviceGetComputeProperties, context->device, &context->limits));
    ERGI_TRY(choose_queue_group(context));
    ERGI_TRY(read_timer(context, driver));
    ergi_ze_context_desc description = {.stype = ERGI_ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    return ERGI_ZE_CALL(zeContextCreate, driver, &description, &context->native);
}

static erg_status context_create(const ergi_compute_device *device, void **created) {
    ergi_ze_state *context = calloc(1, sizeof *context);
    if (!context)
        return ERGI_OUT_OF_MEMORY();
    context->device = device->native_device;
    erg_status status = open_context(context, device->native_platform);
    if (status != ERG_OK) {
        free(context);
        return status;
    }
    pthread_mutex_init(&context->queues_lock, NULL);
    pthread_mutex_init(&context->marks_lock, NULL);
    *created = context;
    return ERG_OK;
}

static void context_destroy(void *handle) {
    ergi_ze_state *context = handle;
    ergi_ze_marks_destroy(context);
    if (!context->has_stuck_queue)
        ergi_ze.zeContextDestroy(context->native);
    pthread_mutex_destroy(&context->queues_lock);
    pthread_mutex_destroy(&context->marks_lock);
    free(context->queues.items);
    free(context);
}

static void *context_native(void *context) {
    return ((ergi_ze_state *)context)->native;
}

const ergi_compute_ops ergi_level_zero_ops = {
    .context_create = context_create,
    .context_destroy = context_destroy,
    .context_native = context_native,
    .queue_create = ergi_ze_queue_create,
    .queue_destroy = ergi_ze_queue_destroy,
    .queue_native = ergi_ze_queue_native,
    .queue_finish = ergi_ze_queue_finish,
    .buffer_create = ergi_ze_buffer_create,
    .buffer_check = ergi_ze_buffer_check,
    .buffer_destroy = ergi_ze_free,
    .pinned_alloc = ergi_ze_pinned_alloc,
    .pinned_free = ergi_ze_free,
    .write = ergi_ze_write,
    .read = ergi_ze_read,
    .copy = ergi_ze_copy,
    .fill = ergi_ze_fill,
    .program_create = ergi_ze_program_create,
    .program_destroy = ergi_ze_program_destroy,
    .program_kernel_name = ergi_ze_program_kernel_name,
    .kernel_create = ergi_ze_kernel_create,
    .kernel_destroy = ergi_ze_kernel_destroy,
    .kernel_set_argument = ergi_ze_kernel_set_argument,
    .kernel_resources = ergi_ze_kernel_resources,
    .launch = ergi_ze_launch,
    .event_create = ergi_ze_event_create,
    .event_destroy = ergi_ze_event_destroy,
    .event_record = ergi_ze_event_record,
    .event_query = ergi_ze_event_query,
    .event_wait = ergi_ze_event_wait,
    .event_elapsed = ergi_ze_event_elapsed,
};
