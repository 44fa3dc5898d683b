/* The stack of a program that is not Python's. */
#ifndef ERGI_TRACE_SITES_NATIVE_H
#define ERGI_TRACE_SITES_NATIVE_H

#include <gpuerg/core.h>

/* Loads the unwinder, or gives a notice. */
void ergi_native_start(void);

/* The calling thread's, as a name; or 0. `hint` is anything that tends to differ between callers.
 * Thread-safe. */
uint32_t ergi_native_stack(const void *hint);

#endif
