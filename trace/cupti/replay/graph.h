/* What each executable CUDA graph does, as steps that one stream can take in turn. The driver does
 * not tell that, so it is read when a graph is instantiated, and follows every update. Like the
 * driver's own, one graph is used by one thread at a time. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_GRAPH_H
#define ERGI_TRACE_CUPTI_REPLAY_GRAPH_H

#include "cupti/replay/repair.h"
#include "vendor/cuda_replay.h"

typedef struct {
    ergi_cu_node node; /* by which updates name it, or NULL; it may no longer exist */
    unsigned type;
    size_t nested; /* of a child graph: how many of the next steps are its own */
    bool is_disabled;
    const char *obstacle; /* why it cannot be taken, in text that lasts; or NULL */
    ergi_launch *launch;  /* of a kernel */
    uint64_t shape;
    unsigned attribute_count;
    ergi_cu_launch_attribute attributes[3];
    struct ergi_memset memset;
    ergi_cu_copy copy;
} ergi_step;

typedef ERGI_ARRAY(ergi_step) ergi_steps;

typedef struct {
    ergi_cu_executable executable;
    ergi_steps steps;
    const char *obstacle;   /* why none of them can be taken; likewise */
    int fruitless_attempts; /* in a row */
} ergi_graph;

/* NULL if it is not known. */
ergi_graph *ergi_graph_find(ergi_cu_executable executable);

/* After the driver's calls have succeeded. `parameters` are as that type of node has them. */
void ergi_graph_add(ergi_cu_executable executable, ergi_cu_graph source);
void ergi_graph_update(ergi_graph *self, ergi_cu_graph source);
void ergi_graph_update_node(ergi_graph *self, ergi_cu_node node, unsigned type,
                            const void *parameters);
void ergi_graph_enable_node(ergi_graph *self, ergi_cu_node node, bool is_enabled);
void ergi_graph_lose_track(ergi_graph *self);

void ergi_graph_remove(ergi_cu_executable executable);

/* It holds for as long as the step does. */
ergi_launch ergi_step_launch(ergi_step *step);

#endif
