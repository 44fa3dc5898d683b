/* Kernels, their arguments, and launches that measure nothing. See span.h for those that do.
 * Thread safety: a kernel holds its arguments, so one thread uses it at a time. */
#ifndef GPUERG_KERNEL_H
#define GPUERG_KERNEL_H

#include <gpuerg/buffer.h>
#include <gpuerg/program.h>

ERG_BEGIN_DECLS

typedef struct erg_kernel erg_kernel;

/* The shape of a launch on every framework: `grid` counts blocks (work-groups), and `block` their
 * threads (work-items). A trailing dimension left at 0 means 1. Fixed in size. */
typedef struct erg_range {
    uint32_t grid[3];
    uint32_t block[3];
} erg_range;

/* What a compiled kernel needs of the device. */
typedef struct erg_kernel_resources {
    size_t size;
    int registers; /* of one thread */
    int max_threads_per_block;
    int64_t static_shared_bytes; /* of one block, without erg_kernel_set_local()'s */
    int64_t local_bytes;         /* of one thread: its stack and spilled registers */
    int barriers;                /* of one block; known for CUDA source and cubins */
    uint8_t reserved[4];
} erg_kernel_resources;

/* A NULL name takes the program's only kernel. A C++ kernel goes by its plain name ("scale",
 * "blas::scale") or, where overloads or templates share that, by its mangled one. */
ERG_API erg_status erg_kernel_create(erg_program *program, const char *name, erg_kernel **kernel);
ERG_API void erg_kernel_destroy(erg_kernel *kernel);

/* Both are valid while the kernel lives. */
ERG_API const char *erg_kernel_name(const erg_kernel *kernel);
ERG_API erg_context *erg_kernel_context(const erg_kernel *kernel);

ERG_API erg_status erg_kernel_get_resources(erg_kernel *kernel, erg_kernel_resources *resources);

/* Arguments stay set between launches. The kernel keeps a buffer alive, and copies a scalar. */
ERG_API erg_status erg_kernel_set_buffer(erg_kernel *kernel, unsigned index, erg_buffer *buffer);
ERG_API erg_status erg_kernel_set_scalar(erg_kernel *kernel, unsigned index, const void *value,
                                         size_t bytes);

/* A `__local` pointer argument. CUDA kernels declare theirs as `extern __shared__`: there, give it
 * the index after the last parameter. */
ERG_API erg_status erg_kernel_set_local(erg_kernel *kernel, unsigned index, size_t bytes);

/* The type of a scalar, or of a buffer's elements. */
typedef enum erg_type {
    ERG_TYPE_UNKNOWN = 0, /* such as a struct */
    ERG_TYPE_I8 = 1,
    ERG_TYPE_I16 = 2,
    ERG_TYPE_I32 = 3,
    ERG_TYPE_I64 = 4,
    ERG_TYPE_U8 = 5,
    ERG_TYPE_U16 = 6,
    ERG_TYPE_U32 = 7,
    ERG_TYPE_U64 = 8,
    ERG_TYPE_F16 = 9,
    ERG_TYPE_BF16 = 10,
    ERG_TYPE_F32 = 11,
    ERG_TYPE_F64 = 12,
} erg_type;

/* Fails, naming both types, if a buffer or a scalar of that type does not suit the parameter. One
 * whose type cannot be learnt takes any. The first call may compile the program's source again. */
ERG_API erg_status erg_kernel_check_type(erg_kernel *kernel, unsigned index, erg_type type,
                                         bool is_buffer);

/* Writes the start of a CUDA `__constant__` variable, by its C++ name, and waits. All kernels of
 * the program share it. */
ERG_API erg_status erg_kernel_set_constant(erg_kernel *kernel, const char *name, const void *data,
                                           size_t bytes);

/* Queues a launch and returns. With a NULL queue, runs it on the context's own queue, and waits. */
ERG_API erg_status erg_launch(erg_queue *queue, erg_kernel *kernel, const erg_range *range);

ERG_END_DECLS

#endif
