/* Threads that leave the host program's signals alone, and waits on the clock of erg_now(). */
#ifndef ERGI_BASE_THREAD_H
#define ERGI_BASE_THREAD_H

#include <gpuerg/core.h>

#include <pthread.h>

/* The thread starts with every signal blocked. `name` has at most 15 characters. */
erg_status ergi_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                             void *argument);

void ergi_condition_init(pthread_cond_t *condition);

/* False once the deadline has passed. */
bool ergi_condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline);

#endif
