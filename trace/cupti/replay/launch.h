/* One launch of the program, while its call has not returned. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_LAUNCH_H
#define ERGI_TRACE_CUPTI_REPLAY_LAUNCH_H

#include "replay/allocations.h"
#include "vendor/cupti.h"

typedef enum { ERGI_LAUNCH_PLAIN, ERGI_LAUNCH_EXTENDED, ERGI_LAUNCH_COOPERATIVE } ergi_launch_kind;

typedef struct {
    const char *name;
    ergi_cu_function function; /* or a library's kernel */
    ergi_cu_launch_configuration configuration;
    ergi_launch_kind kind;
    void **parameters;
    void **extra;
} ergi_launch;

/* The memory that a launch could change, and where in it its arguments point. */
typedef struct {
    ergi_extents memory;
    ergi_extents targets;
} ergi_reach;

ergi_launch ergi_launch_of_call(const ergi_cupti_call *call, ergi_launch_kind kind);

const char *ergi_reach_add_allocations(ergi_reach *reach);

/* After that, for one launch or several in turn: adds its module's variables, and replaces the
 * targets. Fails for a launch that can change what cannot be restored. */
const char *ergi_launch_find_reach(const ergi_launch *launch, ergi_reach *reach);
void ergi_reach_free(ergi_reach *reach);

ergi_cu_result ergi_launch_again(const ergi_launch *launch);

/* A plain launch that outlives its call, in one block for free(). NULL if that cannot be made. */
ergi_launch *ergi_launch_copy(const ergi_launch *launch);

#endif
