/* Following every operator costs the host more than all other tracing. So once a program repeats
 * itself, its operators go unobserved, and each call gets the site that it had after the same
 * predecessors. The first call that differs ends that. Thread-safe. */
#ifndef ERGI_TRACE_SITES_REPEATS_H
#define ERGI_TRACE_SITES_REPEATS_H

#include <gpuerg/core.h>

typedef struct {
    uint32_t site;
    /* Either may be missing because the observer was resting: */
    bool has_operator, has_stack;
} ergi_observation;

/* The site of the calling thread's next work. `shape` and `stack` hash what is known of that
 * without the observer; `stack` is 0 outside Python. `observe` is called only if needed. */
uint32_t ergi_repeats_site(uint64_t shape, uint64_t stack, ergi_observation (*observe)(void));

/* Has everything observed, until it has repeated anew. */
void ergi_repeats_invalidate(void);

/* In a pause no calls are told. Its end has everything observed again. */
void ergi_repeats_pause(bool pauses);

/* Stops observing, once in each pause. */
void ergi_repeats_rest_if_paused(void);

/* Call it regularly. A program that has stopped launching is observed, since it may be compiling.
 */
void ergi_repeats_check_idle(void);

#endif
