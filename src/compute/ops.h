/* Running work on a device: the table that each back end fills, and the runtime calls.
 *
 * The runtime has checked every argument, never passes an empty transfer, keeps a parent alive
 * while its children live, and finishes no queue before it destroys something: a back end whose
 * driver cannot free what queued work still uses must wait itself. Handles are the back end's own.
 * Any function may be called from any thread, and all but those of one kernel at the same time.
 * A failure sets the message (base/error.h), and leaves nothing to destroy. */
#ifndef ERGI_COMPUTE_OPS_H
#define ERGI_COMPUTE_OPS_H

#include "base/error.h"
#include "base/text.h"
#include "compute/backend.h"

/* Every argument index is below this. */
enum { ERGI_MOST_ARGUMENTS = 1024 };

/* Memory from malloc(). */
typedef struct {
    void *data;
    size_t size;
} ergi_binary;

typedef enum { ERGI_ARGUMENT_BUFFER, ERGI_ARGUMENT_SCALAR, ERGI_ARGUMENT_LOCAL } ergi_argument_kind;

typedef struct {
    ergi_argument_kind kind;
    const void *value; /* the address of a buffer's handle or of a scalar; NULL for local memory */
    size_t bytes;      /* of the handle, the scalar or the local memory */
} ergi_argument;

static inline erg_status ergi_check_argument_kind(ergi_argument_kind wanted,
                                                  ergi_argument_kind given) {
    static const char *const words[] = {[ERGI_ARGUMENT_BUFFER] = "a buffer",
                                        [ERGI_ARGUMENT_SCALAR] = "a scalar",
                                        [ERGI_ARGUMENT_LOCAL] = "local memory"};
    return given == wanted ? ERG_OK
                           : ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the parameter takes %s, not %s",
                                       words[wanted], words[given]);
}

typedef struct {
    void *kernel;
    erg_range range; /* no dimension is 0 */
    /* Events to record just before and just after the kernel: both, or both NULL. */
    void *start;
    void *end;
} ergi_launch;

struct ergi_compute_ops {
    /* `device` outlives the context. */
    erg_status (*context_create)(const ergi_compute_device *device, void **context);
    /* The context that the caller's native queue belongs to. Optional, with queue_borrow. */
    erg_status (*context_borrow)(const ergi_compute_device *device, void *native_queue,
                                 void **context);
    void (*context_destroy)(void *context);
    void *(*context_native)(void *context);

    /* In order, and able to time events. An `urgent` one only ever records events, to compare the
     * device's clock with the host's, and should not wait behind the work of other queues. */
    erg_status (*queue_create)(void *context, bool urgent, void **queue);
    erg_status (*queue_borrow)(void *context, void *native, void **queue);
    void (*queue_destroy)(void *queue);
    void *(*queue_native)(void *queue);
    erg_status (*queue_finish)(void *queue);

    /* A buffer's handle is the native one: a device pointer or a cl_mem. */
    erg_status (*buffer_create)(void *context, size_t bytes, void **buffer);
    /* Whether the caller's handle holds that many bytes of this context's memory. Optional. */
    erg_status (*buffer_check)(void *context, void *buffer, size_t bytes);
    void (*buffer_destroy)(void *context, void *buffer);
    erg_status (*pinned_alloc)(void *context, size_t bytes, void **memory);
    void (*pinned_free)(void *context, void *memory);

    /* Transfers need not wait. `pattern` is valid only during the call. */
    erg_status (*write)(void *queue, void *buffer, size_t offset, const void *source, size_t bytes);
    erg_status (*read)(void *queue, void *buffer, size_t offset, void *destination, size_t bytes);
    erg_status (*copy)(void *queue, void *destination, size_t destination_offset, void *source,
                       size_t source_offset, size_t bytes);
    erg_status (*fill)(void *queue, void *buffer, size_t offset, const void *pattern,
                       size_t pattern_bytes, size_t bytes);

    /* The language is one of this framework's, `name` is set, and `code_bytes` is the true size,
     * after which comes a NUL. Where `binary` is not NULL, it may receive what program_restore
     * needs. ERG_ERROR_COMPILE carries the log. */
    erg_status (*program_create)(void *context, const erg_program_source *source, void **program,
                                 ergi_binary *binary);
    /* Both optional: they let the disk cache hold programs that are compiled from source text.
     * The first adds whatever, besides the device and its driver, decides the compiler's output. */
    erg_status (*describe_compiler)(void *context, ergi_text *description);
    erg_status (*program_restore)(void *context, const erg_program_source *source,
                                  const ergi_binary *binary, void **program);
    void (*program_destroy)(void *program);
    /* The symbol of each kernel in turn, valid while the program lives; NULL after the last. */
    const char *(*program_kernel_name)(void *program, size_t index);
    /* Optional: the notes of its image (base/image_notes.h). */
    const char *(*program_notes)(void *program);
    /* Both optional: the symbol of each `__constant__` variable in turn, and its place as a
     * buffer's handle. */
    const char *(*program_constant_name)(void *program, size_t index);
    erg_status (*program_constant)(void *program, const char *symbol, void **buffer, size_t *bytes);

    /* Sets *parameter_count, to -1 where it is unknown. The runtime launches a kernel only when
     * that many arguments are set. ERG_ERROR_NOT_FOUND for a symbol that the program lacks. */
    erg_status (*kernel_create)(void *program, const char *symbol, void **kernel,
                                int *parameter_count);
    void (*kernel_destroy)(void *kernel);
    /* Copies the value. Refuses an index, a kind or a size that does not fit the kernel, with
     * ERG_ERROR_INVALID_ARGUMENT; the runtime adds the kernel's name and the index. */
    erg_status (*kernel_set_argument)(void *kernel, unsigned index, const ergi_argument *argument);
    /* Optional: as the source spells it, such as "float4*". Leaves `name` alone if unknown. */
    void (*kernel_parameter_type)(void *kernel, unsigned index, char name[ERG_NAME_SIZE]);
    /* Overwrites the members that it knows; they start at -1. */
    erg_status (*kernel_resources)(void *kernel, erg_kernel_resources *resources);
    /* Submits the launch, so that it runs without a further call. */
    erg_status (*launch)(void *queue, const ergi_launch *launch);

    /* Optional, all three: without them a batch is a loop of launches. */
    erg_status (*batch_create)(void *queue, const ergi_launch *launch, unsigned launches,
                               void **batch);
    erg_status (*batch_submit)(void *queue, void *batch);
    void (*batch_destroy)(void *context, void *batch);

    /* Events are pooled: one is recorded again and again, on any queue of its context, even if
     * its last recording has not happened yet. It may outlive that queue. */
    erg_status (*event_create)(void *context, void **event);
    void (*event_destroy)(void *context, void *event);
    /* Submits the event, so that polling it makes progress. */
    erg_status (*event_record)(void *queue, void *event);
    /* ERG_ERROR_NOT_READY, which needs no message, until it has happened. */
    erg_status (*event_query)(void *context, void *event);
    erg_status (*event_wait)(void *context, void *event);
    /* Both have happened, on any queues of the context. Negative if `end` came first. The runtime
     * builds erg_event_time() on this. */
    erg_status (*event_elapsed)(void *context, void *start, void *end, double *seconds);
};

#endif
