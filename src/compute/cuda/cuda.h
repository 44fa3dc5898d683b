/* The CUDA back end. compute/ops.h describes the functions that fill its table. */
#ifndef ERGI_COMPUTE_CUDA_CUDA_H
#define ERGI_COMPUTE_CUDA_CUDA_H

#include "base/array.h"
#include "base/error.h"
#include "compute/cuda/compile.h"
#include "compute/ops.h"
#include "vendor/cuda.h"

#include <gpuerg/listing.h>

#include <stdatomic.h>

extern const ergi_compute_backend ergi_cuda_backend;
extern const ergi_compute_ops ergi_cuda_ops;

typedef struct {
    ergi_cu_context native;
    int device;
    bool is_retained; /* the primary context; any other is the caller's to keep alive */
    const ergi_compute_device *view;
} ergi_cuda_context;

typedef struct {
    ergi_cuda_context *context;
    ergi_cu_stream native;
    bool is_owned;
    atomic_bool may_capture; /* the caller knows the stream */
} ergi_cuda_queue;

typedef ERGI_ARRAY(char *) ergi_cuda_names;

typedef struct {
    ergi_cuda_context *context;
    ergi_cu_module native;
    ergi_cuda_names kernels, constants;
    char *notes;
    erg_listing *listing; /* what a cubin says and the driver does not; else NULL */
} ergi_cuda_program;

/* -1 where the driver does not know it. */
int ergi_cuda_attribute(int device, unsigned attribute);

/* Makes the context current, unless it is already; ergi_cuda_pop() restores the caller's. */
static inline ergi_cu_result ergi_cuda_push(const ergi_cuda_context *context, bool *pushed) {
    ergi_cu_context current = NULL;
    ergi_cuda.cuCtxGetCurrent(&current);
    *pushed = current != context->native;
    return *pushed ? ergi_cuda.cuCtxPushCurrent_v2(context->native) : ERGI_CUDA_SUCCESS;
}

static inline void ergi_cuda_pop(bool pushed) {
    ergi_cu_context ours;
    if (pushed)
        ergi_cuda.cuCtxPopCurrent_v2(&ours);
}

/* Also keeps our calls from invalidating a graph that any thread is capturing in global mode. */
typedef struct {
    bool pushed;
    unsigned capture_mode;
} ergi_cuda_scope;

ergi_cu_result ergi_cuda_enter(const ergi_cuda_context *context, ergi_cuda_scope *scope);
void ergi_cuda_leave(ergi_cuda_scope *scope);

/* Sets `result` to that of `call`, made between ergi_cuda_enter() and ergi_cuda_leave(). */
#define ERGI_CUDA_CALL(result, context, call)                                                      \
    do {                                                                                           \
        ergi_cuda_scope scope_;                                                                    \
        (result) = ergi_cuda_enter(context, &scope_);                                              \
        if ((result) == ERGI_CUDA_SUCCESS) {                                                       \
            (result) = (call);                                                                     \
            ergi_cuda_leave(&scope_);                                                              \
        }                                                                                          \
    } while (0)

/* The same, for a function that ends with the call. */
#define ERGI_CUDA_RETURN(context, call, action)                                                    \
    do {                                                                                           \
        ergi_cu_result result_;                                                                    \
        ERGI_CUDA_CALL(result_, context, call);                                                    \
        return ergi_cuda_check(result_, action);                                                   \
    } while (0)

/* The same, for a destructor, which has nobody to tell of a failure. */
#define ERGI_CUDA_RELEASE(context, call)                                                           \
    do {                                                                                           \
        ergi_cu_result result_;                                                                    \
        ERGI_CUDA_CALL(result_, context, call);                                                    \
    } while (0)

/* An error while the stream is capturing a graph. The context must be current. */
ergi_cu_result ergi_cuda_refuse_capture(const ergi_cuda_queue *queue);

/* context.c */
erg_status ergi_cuda_context_create(const ergi_compute_device *view, void **created);
erg_status ergi_cuda_context_borrow(const ergi_compute_device *view, void *stream, void **created);
void ergi_cuda_context_destroy(void *handle);
void *ergi_cuda_context_native(void *handle);

/* queue.c */
erg_status ergi_cuda_queue_create(void *context, bool urgent, void **created);
erg_status ergi_cuda_queue_borrow(void *context, void *stream, void **created);
void ergi_cuda_queue_destroy(void *handle);
void *ergi_cuda_queue_native(void *handle);
erg_status ergi_cuda_queue_finish(void *handle);
erg_status ergi_cuda_event_create(void *context, void **event);
void ergi_cuda_event_destroy(void *context, void *event);
erg_status ergi_cuda_event_record(void *handle, void *event);
erg_status ergi_cuda_event_query(void *context, void *event);
erg_status ergi_cuda_event_wait(void *context, void *event);
erg_status ergi_cuda_event_elapsed(void *context, void *start, void *end, double *seconds);

/* memory.c */
erg_status ergi_cuda_buffer_create(void *context, size_t bytes, void **buffer);
erg_status ergi_cuda_buffer_check(void *context, void *buffer, size_t bytes);
void ergi_cuda_buffer_destroy(void *context, void *buffer);
erg_status ergi_cuda_pinned_alloc(void *context, size_t bytes, void **memory);
void ergi_cuda_pinned_free(void *context, void *memory);
erg_status ergi_cuda_write(void *handle, void *buffer, size_t offset, const void *source,
                           size_t bytes);
erg_status ergi_cuda_read(void *handle, void *buffer, size_t offset, void *destination,
                          size_t bytes);
erg_status ergi_cuda_copy(void *handle, void *destination, size_t destination_offset, void *source,
                          size_t source_offset, size_t bytes);
erg_status ergi_cuda_fill(void *handle, void *buffer, size_t offset, const void *pattern,
                          size_t pattern_bytes, size_t bytes);
const char *ergi_cuda_constant_name(void *program, size_t index);
erg_status ergi_cuda_constant(void *program, const char *symbol, void **buffer, size_t *bytes);

/* program.c */
erg_status ergi_cuda_program_create(void *context, const erg_program_source *source, void **created,
                                    ergi_binary *binary);
erg_status ergi_cuda_context_target(const ergi_cuda_context *context, ergi_cuda_target *target);
erg_status ergi_cuda_describe_compiler(void *context, ergi_text *description);
erg_status ergi_cuda_program_restore(void *context, const erg_program_source *source,
                                     const ergi_binary *binary, void **created);
void ergi_cuda_program_destroy(void *handle);
const char *ergi_cuda_program_kernel_name(void *handle, size_t index);
const char *ergi_cuda_program_notes(void *handle);

/* kernel.c */
erg_status ergi_cuda_kernel_create(void *owner, const char *symbol, void **created,
                                   int *parameter_count);
void ergi_cuda_kernel_destroy(void *handle);
erg_status ergi_cuda_kernel_set_argument(void *handle, unsigned index,
                                         const ergi_argument *argument);
erg_status ergi_cuda_kernel_resources(void *handle, erg_kernel_resources *resources);
erg_status ergi_cuda_launch(void *handle, const ergi_launch *launch);
erg_status ergi_cuda_batch_create(void *handle, const ergi_launch *launch, unsigned launches,
                                  void **batch);
erg_status ergi_cuda_batch_submit(void *handle, void *batch);
void ergi_cuda_batch_destroy(void *context, void *batch);

#endif
