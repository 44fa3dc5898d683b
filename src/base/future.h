/* A call on a thread of its own, for a caller that cannot wait for ever on a driver. */
#ifndef ERGI_BASE_FUTURE_H
#define ERGI_BASE_FUTURE_H

#include <gpuerg/core.h>

typedef struct ergi_future ergi_future;

/* Starts run(argument). If the future is abandoned, its thread ends with discard(argument). */
erg_status ergi_future_start(erg_status (*run)(void *), void (*discard)(void *), void *argument,
                             ergi_future **future);

/* False once the deadline has passed. */
bool ergi_future_wait(ergi_future *future, double deadline);

/* The same for *seconds, from which it takes what it has used. A time for which the process was
 * stopped costs next to nothing of them. */
bool ergi_future_wait_for(ergi_future *future, double *seconds);

/* Ends a future that was waited for with success. Its status and message become the caller's. */
erg_status ergi_future_finish(ergi_future *future);

/* Ends it otherwise. The argument is no longer the caller's. */
void ergi_future_abandon(ergi_future *future);

#endif
