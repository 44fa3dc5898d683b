#include "cupti/replay/graph.h"

#include "cupti/replay/gpu.h"
#include "cupti/replay/graph_order.h"
#include "log.h"
#include "replay/shape.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 16 };

static const char *const unreadable = "the driver did not describe its CUDA graph";

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ERGI_ARRAY(ergi_graph *) graphs;

static void free_steps(ergi_steps *steps) {
    for (size_t i = 0; i < steps->count; i++)
        free(steps->items[i].launch);
    free(steps->items);
}

static const char *set_kernel(ergi_step *step, const ergi_cu_kernel_node_v2 *from) {
    const ergi_cu_kernel_node *node = &from->launch;
    ergi_launch launch = {.function =
                              node->function ? node->function : (ergi_cu_function)from->kernel,
                          .configuration.geometry.shared_bytes = node->shared_bytes,
                          .parameters = node->parameters,
                          .extra = node->extra};
    memcpy(launch.configuration.geometry.grid, node->grid, sizeof node->grid);
    memcpy(launch.configuration.geometry.block, node->block, sizeof node->block);
    free(step->launch);
    step->launch = ergi_launch_copy(&launch);
    if (!step->launch || ergi_cuda.cuFuncGetName(&step->launch->name, step->launch->function))
        return unreadable;
    step->shape = ergi_shape_of(step->launch->name, node->grid, node->block, node->shared_bytes);
    return NULL;
}

/* Those without which a kernel would do something else. */
static const char *read_attributes(ergi_step *step) {
    static const unsigned ids[ERGI_COUNT_OF(step->attributes)] = {
        ERGI_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, ERGI_CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
        ERGI_CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE};
    for (size_t i = 0; i < ERGI_COUNT_OF(ids); i++) {
        ergi_cu_launch_attribute attribute = {.id = ids[i]};
        const unsigned *words = attribute.value.words;
        ergi_cu_result result = ergi_cuda_replay.cuGraphKernelNodeGetAttribute(
            step->node, attribute.id, (void *)&attribute.value);
        bool is_updatable = attribute.id == ERGI_CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE;
        if (result && !(is_updatable && result == ERGI_CUDA_ERROR_INVALID_VALUE)) {
            ergi_log("a graph's kernel does not tell attribute %u: error %u", attribute.id, result);
            return unreadable;
        }
        if (is_updatable && words[0])
            return "kernels can change its CUDA graph";
        /* A cluster of one block is what every launch has. */
        if (attribute.id == ERGI_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
                ? words[0] * words[1] * words[2] > 1
                : words[0] != 0)
            step->attributes[step->attribute_count++] = attribute;
    }
    return NULL;
}

static const char *set_memset(ergi_step *step, const ergi_cu_memset_node *from) {
    size_t bytes = from->width * from->item_bytes;
    step->memset = (struct ergi_memset){{from->to, bytes}, from->value, from->item_bytes > 1};
    if (from->item_bytes == 2)
        step->memset.value = (from->value & 0xffff) * 0x10001;
    bool is_aligned = from->item_bytes == 1 || (from->to | bytes) % sizeof(uint32_t) == 0;
    return from->height <= 1 && is_aligned ? NULL : "a memset in its CUDA graph cannot be repeated";
}

/* NOLINTBEGIN(misc-no-recursion): graphs nest. */
static const char *add_steps(ergi_steps *steps, ergi_cu_graph graph, int depth);

/* Returns what rules the whole graph out. */
static const char *read_step(ergi_steps *steps, size_t index, int depth) {
    ergi_step *step = &steps->items[index];
    ergi_cu_kernel_node_v2 kernel = {0};
    ergi_cu_memset_node memset = {0};
    ergi_cu_graph child = NULL;
    if (ergi_cuda_replay.cuGraphNodeGetType(step->node, &step->type))
        return unreadable;
    switch (step->type) {
    case ERGI_CU_GRAPH_NODE_TYPE_KERNEL: {
        if (ergi_cuda_replay.cuGraphKernelNodeGetParams_v2(step->node, (void *)&kernel))
            return unreadable;
        const char *failure = set_kernel(step, &kernel);
        return failure ? failure : read_attributes(step);
    }
    case ERGI_CU_GRAPH_NODE_TYPE_MEMSET:
        if (ergi_cuda_replay.cuGraphMemsetNodeGetParams(step->node, (void *)&memset))
            return unreadable;
        step->obstacle = set_memset(step, &memset);
        return NULL;
    case ERGI_CU_GRAPH_NODE_TYPE_MEMCPY:
        return ergi_cuda_replay.cuGraphMemcpyNodeGetParams(step->node, (void *)&step->copy)
                   ? unreadable
                   : NULL;
    case ERGI_CU_GRAPH_NODE_TYPE_GRAPH: {
        if (ergi_cuda_replay.cuGraphChildGraphNodeGetGraph(step->node, &child))
            return unreadable;
        const char *failure = add_steps(steps, child, depth + 1);
        steps->items[index].nested = steps->count - index - 1;
        return failure;
    }
    case ERGI_CU_GRAPH_NODE_TYPE_HOST:
        step->obstacle = "its CUDA graph calls a function on the host before it";
        return NULL;
    /* With the GPU idle and the steps in turn, these have nothing to do. */
    case ERGI_CU_GRAPH_NODE_TYPE_EMPTY:
    case ERGI_CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case ERGI_CU_GRAPH_NODE_TYPE_WAIT_EVENT: return NULL;
    default: return "its CUDA graph allocates memory, has conditions or waits for signals";
    }
}

/* Goes on after an obstacle, so that each kernel can be given the reason. */
static const char *add_steps(ergi_steps *steps, ergi_cu_graph graph, int depth) {
    size_t count = 0;
    ergi_cu_node *nodes = depth < MOST_DEPTH ? ergi_graph_order(graph, &count) : NULL;
    const char *failure = nodes ? NULL : unreadable;
    for (size_t i = 0; nodes && i < count; i++) {
        const char *found = ERGI_PUSH(steps, (ergi_step){.node = nodes[i]})
                                ? read_step(steps, steps->count - 1, depth)
                                : "the host is out of memory";
        failure = failure ? failure : found;
    }
    free(nodes);
    return failure;
}
/* NOLINTEND(misc-no-recursion) */

ergi_graph *ergi_graph_find(ergi_cu_executable executable) {
    ergi_graph *found = NULL;
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < graphs.count && !found; i++)
        found = graphs.items[i]->executable == executable ? graphs.items[i] : NULL;
    pthread_mutex_unlock(&mutex);
    return found;
}

void ergi_graph_remove(ergi_cu_executable executable) {
    pthread_mutex_lock(&mutex);
    for (size_t i = graphs.count; i-- > 0;) {
        if (graphs.items[i]->executable != executable)
            continue;
        free_steps(&graphs.items[i]->steps);
        free(graphs.items[i]);
        graphs.items[i] = graphs.items[--graphs.count];
    }
    pthread_mutex_unlock(&mutex);
}

void ergi_graph_add(ergi_cu_executable executable, ergi_cu_graph source) {
    ergi_graph_remove(executable);
    ergi_graph *self = calloc(1, sizeof *self);
    if (!self)
        return;
    self->executable = executable;
    self->obstacle = add_steps(&self->steps, source, 0);
    ergi_log("a graph of %zu steps: %s", self->steps.count,
             self->obstacle ? self->obstacle : "known");
    pthread_mutex_lock(&mutex);
    bool is_added = ERGI_PUSH(&graphs, self);
    pthread_mutex_unlock(&mutex);
    if (!is_added) {
        free_steps(&self->steps);
        free(self);
    }
}

void ergi_graph_lose_track(ergi_graph *self) {
    if (!self->obstacle)
        self->obstacle = "its CUDA graph was changed in a way that replay cannot follow";
}

/* The driver pairs the nodes of the two by a rule of its own. So later updates, which name the
 * first graph's nodes, cannot be followed, and nor can which of them are disabled. */
static void replace_steps(ergi_graph *self, size_t first, size_t count, ergi_cu_graph source) {
    ergi_steps fresh = {0};
    const char *failure = add_steps(&fresh, source, 0);
    self->obstacle = self->obstacle ? self->obstacle : failure;
    if (fresh.count != count)
        ergi_graph_lose_track(self);
    for (size_t i = 0; i < count && fresh.count == count; i++) {
        ergi_step old = self->steps.items[first + i];
        if (old.is_disabled)
            ergi_graph_lose_track(self);
        self->steps.items[first + i] = fresh.items[i];
        self->steps.items[first + i].node = NULL;
        fresh.items[i] = old;
    }
    free_steps(&fresh);
}

void ergi_graph_update(ergi_graph *self, ergi_cu_graph source) {
    replace_steps(self, 0, self->steps.count, source);
}

static ergi_step *find_step(ergi_graph *self, ergi_cu_node node) {
    for (size_t i = 0; node && i < self->steps.count; i++)
        if (self->steps.items[i].node == node)
            return &self->steps.items[i];
    ergi_graph_lose_track(self);
    return NULL;
}

void ergi_graph_update_node(ergi_graph *self, ergi_cu_node node, unsigned type,
                            const void *parameters) {
    ergi_step *step = find_step(self, node);
    if (!step)
        return;
    switch (step->type == type ? type : ERGI_CU_GRAPH_NODE_TYPE_EMPTY) {
    case ERGI_CU_GRAPH_NODE_TYPE_KERNEL: step->obstacle = set_kernel(step, parameters); break;
    case ERGI_CU_GRAPH_NODE_TYPE_MEMSET: step->obstacle = set_memset(step, parameters); break;
    case ERGI_CU_GRAPH_NODE_TYPE_MEMCPY: step->copy = *(const ergi_cu_copy *)parameters; break;
    case ERGI_CU_GRAPH_NODE_TYPE_GRAPH:
        replace_steps(self, (size_t)(step - self->steps.items) + 1, step->nested,
                      *(const ergi_cu_graph *)parameters);
        break;
    default: ergi_graph_lose_track(self);
    }
}

void ergi_graph_enable_node(ergi_graph *self, ergi_cu_node node, bool is_enabled) {
    ergi_step *step = find_step(self, node);
    if (step && step->nested)
        ergi_graph_lose_track(self);
    else if (step)
        step->is_disabled = !is_enabled;
}

ergi_launch ergi_step_launch(ergi_step *step) {
    ergi_launch launch = *step->launch;
    launch.kind = step->attribute_count ? ERGI_LAUNCH_EXTENDED : ERGI_LAUNCH_PLAIN;
    launch.configuration.attributes = step->attributes;
    launch.configuration.attribute_count = step->attribute_count;
    return launch;
}
