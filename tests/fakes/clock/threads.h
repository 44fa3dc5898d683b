/* The threads of some processes and of all their descendants, as /proc shows them. */
#ifndef TESTS_FAKES_CLOCK_THREADS_H
#define TESTS_FAKES_CLOCK_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* Adds those of its threads that are not watched yet. */
void threads_watch(int process);

/* Whether there was an instant during the call at which none of them could run. */
bool threads_are_blocked(void);

/* The processor time that they have used, in nanoseconds, as of that call. */
int64_t threads_work(void);

/* Likewise as of that call. */
bool threads_include(int thread);

/* Whether one only looks asleep, having lost its processor inside a call such as waitpid(). */
bool threads_include_preempted(void);

#endif
