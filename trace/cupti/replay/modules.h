/* What a kernel's binary says that it can change, apart from allocated memory. Thread-safe. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_MODULES_H
#define ERGI_TRACE_CUPTI_REPLAY_MODULES_H

#include <gpuerg/core.h>

/* Reads a cubin as it is loaded, and ignores anything else. False when memory runs out. */
bool ergi_modules_add(const char *data, size_t bytes);

/* True if it calls printf(), malloc() or free(), or launches kernels. */
bool ergi_kernel_has_side_effects(const char *kernel);

/* Visits the __device__ variables of every module with such a kernel, until `visit` fails. */
const char *ergi_kernel_visit_variables(const char *kernel,
                                        const char *(*visit)(const char *name, void *user),
                                        void *user);

#endif
