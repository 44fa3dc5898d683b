/* The OpenCL back end. compute/ops.h describes the functions that fill its table. */
#ifndef ERGI_COMPUTE_OPENCL_OPENCL_H
#define ERGI_COMPUTE_OPENCL_OPENCL_H

#include "base/error.h"
#include "compute/ops.h"
#include "vendor/opencl.h"

#include <pthread.h>

extern const ergi_compute_backend ergi_opencl_backend;
extern const ergi_compute_ops ergi_opencl_ops;

/* Pinned memory is a buffer that stays mapped. */
typedef struct ergi_opencl_mapping ergi_opencl_mapping;

typedef struct {
    ergi_cl_context native;
    ergi_cl_device device;
    ergi_cl_platform platform;
    erg_vendor vendor;
    pthread_mutex_t mutex; /* guards the mappings */
    ergi_opencl_mapping *mappings;
} ergi_opencl_context;

typedef struct {
    ergi_cl_queue native;
    ergi_cl_memory scratch; /* what an event fills; NULL on a queue without profiling */
} ergi_opencl_queue;

/* The start or the end of a command. */
typedef struct {
    ergi_cl_event command;
    uint32_t moment;
} ergi_opencl_event;

typedef struct {
    ergi_opencl_context *context;
    ergi_cl_program native;
    char *names; /* one after another, each with its NUL */
    size_t name_count;
} ergi_opencl_program;

/* Checks the result of queueing a command, and flushes: a driver may sit on it until then. */
erg_status ergi_opencl_submit(const ergi_opencl_queue *queue, int32_t result, const char *action);

erg_status ergi_opencl_require_profiling(const ergi_opencl_queue *queue);

/* Takes over one reference to `command`. */
void ergi_opencl_event_assign(ergi_opencl_event *event, ergi_cl_event command, uint32_t moment);

/* context.c */
erg_status ergi_opencl_context_create(const ergi_compute_device *view, void **created);
erg_status ergi_opencl_context_borrow(const ergi_compute_device *view, void *native,
                                      void **created);
void ergi_opencl_context_destroy(void *handle);
void *ergi_opencl_context_native(void *handle);

/* queue.c */
erg_status ergi_opencl_queue_create(void *context, bool urgent, void **created);
erg_status ergi_opencl_queue_borrow(void *context, void *native, void **created);
void ergi_opencl_queue_destroy(void *handle);
void *ergi_opencl_queue_native(void *handle);
erg_status ergi_opencl_queue_finish(void *handle);
erg_status ergi_opencl_event_create(void *context, void **event);
void ergi_opencl_event_destroy(void *context, void *event);
erg_status ergi_opencl_event_record(void *handle, void *event);
erg_status ergi_opencl_event_query(void *context, void *event);
erg_status ergi_opencl_event_wait(void *context, void *event);
erg_status ergi_opencl_event_elapsed(void *context, void *start, void *end, double *seconds);

/* memory.c */
erg_status ergi_opencl_allocate(const ergi_opencl_context *context, uint64_t flags, size_t bytes,
                                void **buffer);
erg_status ergi_opencl_buffer_create(void *context, size_t bytes, void **buffer);
erg_status ergi_opencl_buffer_check(void *context, void *buffer, size_t bytes);
void ergi_opencl_buffer_destroy(void *context, void *buffer);
erg_status ergi_opencl_pinned_alloc(void *context, size_t bytes, void **memory);
void ergi_opencl_pinned_free(void *context, void *memory);
erg_status ergi_opencl_write(void *handle, void *buffer, size_t offset, const void *source,
                             size_t bytes);
erg_status ergi_opencl_read(void *handle, void *buffer, size_t offset, void *destination,
                            size_t bytes);
erg_status ergi_opencl_copy(void *handle, void *destination, size_t destination_offset,
                            void *source, size_t source_offset, size_t bytes);
erg_status ergi_opencl_fill(void *handle, void *buffer, size_t offset, const void *pattern,
                            size_t pattern_bytes, size_t bytes);

/* program.c */
erg_status ergi_opencl_program_create(void *context, const erg_program_source *source,
                                      void **created, ergi_binary *binary);
erg_status ergi_opencl_describe_compiler(void *context, ergi_text *description);
erg_status ergi_opencl_program_restore(void *context, const erg_program_source *source,
                                       const ergi_binary *binary, void **created);
void ergi_opencl_program_destroy(void *handle);
const char *ergi_opencl_program_kernel_name(void *handle, size_t index);

/* kernel.c */
erg_status ergi_opencl_kernel_create(void *owner, const char *symbol, void **created,
                                     int *parameter_count);
void ergi_opencl_kernel_destroy(void *handle);
erg_status ergi_opencl_kernel_set_argument(void *handle, unsigned index,
                                           const ergi_argument *argument);
void ergi_opencl_kernel_parameter_type(void *handle, unsigned index, char name[ERG_NAME_SIZE]);
erg_status ergi_opencl_kernel_resources(void *handle, erg_kernel_resources *resources);
erg_status ergi_opencl_launch(void *handle, const ergi_launch *launch);

#endif
