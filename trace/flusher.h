/* Has a vendor's tracer hand over its records: several times a second, and at exit. */
#ifndef ERGI_TRACE_FLUSHER_H
#define ERGI_TRACE_FLUSHER_H

#include <gpuerg/core.h>

typedef struct {
    /* Those of work that has ended. */
    void (*flush)(void);
    /* All of them, without waiting for the GPU. False if that failed. */
    bool (*finish)(void);
} ergi_tracer;

/* Call it once, after the vendor's library has registered its own exit handlers. */
void ergi_flusher_start(const ergi_tracer *tracer);

#endif
