/* A context: one device, opened through one framework. Buffers, programs and queues belong to a
 * context and keep it alive, so handles can be destroyed in any order.
 * Thread safety: contexts may be shared between threads. */
#ifndef GPUERG_CONTEXT_H
#define GPUERG_CONTEXT_H

#include <gpuerg/device.h>

ERG_BEGIN_DECLS

typedef struct erg_context erg_context;

/* ERG_FRAMEWORK_NONE takes the first of CUDA, Level Zero and OpenCL that works on the device.
 * A CUDA context is the device's primary context, which the CUDA runtime and PyTorch use too. */
ERG_API erg_status erg_context_create(erg_device *device, erg_framework framework,
                                      erg_context **context);
ERG_API void erg_context_destroy(erg_context *context);

/* Not retained: valid while the context lives. */
ERG_API erg_device *erg_context_device(const erg_context *context);
ERG_API erg_framework erg_context_framework(const erg_context *context);

/* The CUcontext, ze_context_handle_t or cl_context, valid while the context lives. */
ERG_API void *erg_context_native(const erg_context *context);

ERG_END_DECLS

#endif
