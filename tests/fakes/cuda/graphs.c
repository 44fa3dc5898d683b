/* As in the real driver, a node keeps copies of its arguments, an executable is a copy of its graph
 * that outlives it, and nodes are listed in no order that their edges would ask for. */
#include "fakes/cuda/fake.h"

#include <math.h>

enum { MAX_REPORTED_NODES = 16, LOSSY_QUERY = 226 };

struct CUgraphNode_st {
    unsigned type;
    uint64_t id;
    ergi_cu_node origin; /* of an executable's node */
    size_t dependency;   /* its number, from 1 */
    ergi_cu_kernel_node launch;
    unsigned cluster;
    ergi_cu_memset_node memset;
    ergi_cu_copy copy;
    ergi_cu_graph child;
};

/* Also serves as an executable. */
struct CUgraph_st {
    size_t count;
    ergi_cu_node *nodes;
    bool has_effects;
};

static void *allocate(size_t count, size_t bytes) {
    void *block = calloc(count + 1, bytes);
    if (!block)
        abort();
    return block;
}

static ergi_cu_kernel_node copy_launch(ergi_cu_kernel_node launch) {
    size_t count = launch.function->parameter_count, bytes = count * sizeof(void *);
    for (size_t i = 0; i < count; i++)
        bytes += (launch.function->parameter_bytes[i] + 7) / 8 * 8;
    void **parameters = allocate(bytes, 1);
    char *next = (char *)(parameters + count);
    for (size_t i = 0; i < count; i++) {
        parameters[i] = memcpy(next, launch.parameters[i], launch.function->parameter_bytes[i]);
        next += (launch.function->parameter_bytes[i] + 7) / 8 * 8;
    }
    launch.parameters = parameters;
    return launch;
}

/* NOLINTBEGIN(misc-no-recursion): graphs nest. */
static ergi_cu_graph copy_graph(ergi_cu_graph graph);

static ergi_cu_node add_node(ergi_cu_graph graph, struct CUgraphNode_st node) {
    ergi_cu_node *nodes = realloc(graph->nodes, (graph->count + 1) * sizeof(ergi_cu_node));
    if (!nodes)
        abort();
    graph->nodes = nodes;
    if (node.type == ERGI_CU_GRAPH_NODE_TYPE_KERNEL)
        node.launch = copy_launch(node.launch);
    if (node.child)
        node.child = copy_graph(node.child);
    node.id = graph->count < MAX_REPORTED_NODES ? fake_report_node(node.id) : 1;
    graph->has_effects |=
        node.type != ERGI_CU_GRAPH_NODE_TYPE_KERNEL || node.launch.function->effect;
    return nodes[graph->count++] = memcpy(allocate(0, sizeof node), &node, sizeof node);
}

static ergi_cu_graph copy_graph(ergi_cu_graph graph) {
    ergi_cu_graph copy = allocate(0, sizeof *copy);
    for (size_t i = 0; i < graph->count; i++)
        add_node(copy, *graph->nodes[i])->origin = graph->nodes[i];
    return copy;
}

static void free_graph(ergi_cu_graph graph) {
    for (size_t i = 0; i < graph->count; i++) {
        if (graph->nodes[i]->child)
            free_graph(graph->nodes[i]->child);
        free(graph->nodes[i]->launch.parameters);
        free(graph->nodes[i]);
    }
    free(graph->nodes);
    free(graph);
}

static void run_in_turn(ergi_cu_graph graph, ergi_cu_stream stream) {
    for (size_t i = 0; i < graph->count; i++) {
        ergi_cu_node node = graph->nodes[i];
        if (node->child)
            run_in_turn(node->child, stream);
        else if (node->type == ERGI_CU_GRAPH_NODE_TYPE_MEMSET)
            memset((void *)(uintptr_t)node->memset.to, (int)node->memset.value,
                   node->memset.width * node->memset.item_bytes);
        else if (node->type == ERGI_CU_GRAPH_NODE_TYPE_MEMCPY)
            memcpy((void *)(uintptr_t)node->copy.to.device,
                   (const void *)(uintptr_t)node->copy.from.device, node->copy.width);
        else if (node->type == ERGI_CU_GRAPH_NODE_TYPE_KERNEL)
            fake_run(stream, fake_take_effect(&node->launch, node->cluster),
                     node->launch.function->watts, &node->launch, 1, &node->id);
    }
}
/* NOLINTEND(misc-no-recursion) */

ergi_cu_graph fake_create_graph(void) {
    return allocate(0, sizeof(struct CUgraph_st));
}

void fake_capture_launch(ergi_cu_graph graph, const ergi_cu_kernel_node *launch, unsigned cluster) {
    add_node(graph, (struct CUgraphNode_st){ERGI_CU_GRAPH_NODE_TYPE_KERNEL,
                                            .dependency = graph->count, *launch, cluster});
}

void fake_capture_memset(ergi_cu_graph graph, ergi_cu_memset_node memset) {
    add_node(graph, (struct CUgraphNode_st){ERGI_CU_GRAPH_NODE_TYPE_MEMSET,
                                            .dependency = graph->count, .memset = memset});
}

ergi_cu_result cuLaunchHostFunc(ergi_cu_stream stream, void (*function)(void *), void *user) {
    ENTER(NEEDS_CONTEXT);
    EXPECT(stream->captured, STREAM_CAPTURE_UNSUPPORTED);
    add_node(stream->captured, (struct CUgraphNode_st){ERGI_CU_GRAPH_NODE_TYPE_HOST,
                                                       .dependency = stream->captured->count});
    return 0;
}

ergi_cu_result cuGraphCreate(ergi_cu_graph *graph, unsigned flags) {
    ENTER(NEEDS_INIT);
    *graph = fake_create_graph();
    return 0;
}

ergi_cu_result cuGraphDestroy(ergi_cu_graph graph) {
    ENTER(NEEDS_INIT);
    free_graph(graph);
    return 0;
}

/* Whichever dependencies it names, it follows the latest node. */
ergi_cu_result cuGraphAddKernelNode(ergi_cu_node *node, ergi_cu_graph graph,
                                    const ergi_cu_node *dependencies, size_t count,
                                    const struct CUDA_KERNEL_NODE_PARAMS_st *parameters) {
    ENTER(NEEDS_CONTEXT);
    const ergi_cu_kernel_node *launch = (const ergi_cu_kernel_node *)parameters;
    ergi_cu_result result = fake_check_launch(launch);
    if (!result)
        *node = add_node(graph,
                         (struct CUgraphNode_st){ERGI_CU_GRAPH_NODE_TYPE_KERNEL,
                                                 .dependency = count ? graph->count : 0, *launch});
    return result;
}

ergi_cu_result cuGraphAddChildGraphNode(ergi_cu_node *node, ergi_cu_graph graph,
                                        const ergi_cu_node *dependencies, size_t count,
                                        ergi_cu_graph child) {
    ENTER(NEEDS_CONTEXT);
    *node = add_node(graph, (struct CUgraphNode_st){ERGI_CU_GRAPH_NODE_TYPE_GRAPH,
                                                    .dependency = graph->count, .child = child});
    return 0;
}

static ergi_cu_result instantiate(ergi_cu_executable *executable, ergi_cu_graph graph) {
    ENTER_AS("cuGraphInstantiate_v2", NEEDS_CONTEXT);
    *executable = (ergi_cu_executable)copy_graph(graph);
    return 0;
}

ergi_cu_result cuGraphInstantiate_v2(ergi_cu_executable *executable, ergi_cu_graph graph,
                                     ergi_cu_node *culprit, char *log, size_t log_bytes) {
    OBSERVED(instantiate(executable, graph), NULL, ergi_cu_instantiate_call, executable, graph);
}

/* Without effects, it is one load. A node without a dependency runs beside the others. */
static ergi_cu_result launch_graph(ergi_cu_graph graph, ergi_cu_stream stream) {
    ENTER_AS("cuGraphLaunch", NEEDS_CONTEXT);
    EXPECT(fake_stream(stream), INVALID_HANDLE);
    if (graph->has_effects) {
        run_in_turn(graph, stream);
        return 0;
    }
    ergi_cu_kernel_node launches[MAX_REPORTED_NODES];
    uint64_t ids[MAX_REPORTED_NODES];
    size_t reported = 0;
    double seconds = 0, joules = 0;
    for (size_t i = 0; i < graph->count; i++) {
        ergi_cu_node node = graph->nodes[i];
        double own = node->launch.function->seconds;
        seconds = node->dependency ? seconds + own : fmax(seconds, own);
        joules += own * node->launch.function->watts;
        if (i < MAX_REPORTED_NODES) {
            launches[reported] = node->launch;
            ids[reported++] = node->id;
        }
    }
    return fake_run(stream, seconds, joules / seconds, launches, reported, ids);
}

ergi_cu_result cuGraphLaunch(ergi_cu_executable executable, ergi_cu_stream stream) {
    OBSERVED(launch_graph((ergi_cu_graph)executable, stream), NULL, void *, executable);
}

static ergi_cu_result destroy(ergi_cu_executable executable) {
    ENTER_AS("cuGraphExecDestroy", NEEDS_INIT);
    free_graph((ergi_cu_graph)executable);
    return 0;
}

ergi_cu_result cuGraphExecDestroy(ergi_cu_executable executable) {
    OBSERVED(destroy(executable), NULL, void *, executable);
}

static ergi_cu_result update(ergi_cu_graph executable, ergi_cu_graph graph) {
    ENTER_AS("cuGraphExecUpdate_v2", NEEDS_CONTEXT);
    EXPECT(executable->count == graph->count, INVALID_VALUE);
    ergi_cu_graph fresh = copy_graph(graph);
    struct CUgraph_st old = *executable;
    for (size_t i = 0; i < fresh->count; i++)
        fresh->nodes[i]->origin = old.nodes[i]->origin;
    *executable = *fresh;
    *fresh = old;
    free_graph(fresh);
    return 0;
}

ergi_cu_result cuGraphExecUpdate_v2(ergi_cu_executable executable, ergi_cu_graph graph,
                                    void *result) {
    OBSERVED(update((ergi_cu_graph)executable, graph), NULL, ergi_cu_update_call, executable,
             graph);
}

static ergi_cu_node find_copy(ergi_cu_executable executable, ergi_cu_node node) {
    ergi_cu_graph graph = (ergi_cu_graph)executable;
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i]->origin == node)
            return graph->nodes[i];
    abort();
}

static ergi_cu_result set_kernel(ergi_cu_node node, const ergi_cu_kernel_node *launch) {
    ENTER_AS("cuGraphExecKernelNodeSetParams_v2", NEEDS_CONTEXT);
    free(node->launch.parameters);
    node->launch = copy_launch(*launch);
    return 0;
}

ergi_cu_result cuGraphExecKernelNodeSetParams_v2(ergi_cu_executable executable, ergi_cu_node node,
                                                 const ergi_cu_kernel_node_v2 *parameters) {
    OBSERVED(set_kernel(find_copy(executable, node), &parameters->launch), NULL,
             ergi_cu_update_node_call, executable, node, {parameters});
}

ergi_cu_result cuGraphExecChildGraphNodeSetParams(ergi_cu_executable executable, ergi_cu_node node,
                                                  ergi_cu_graph child) {
    OBSERVED(update(find_copy(executable, node)->child, child), NULL, ergi_cu_update_node_call,
             executable, node, {child});
}

/* The last comes first. */
ergi_cu_result cuGraphGetNodes(ergi_cu_graph graph, ergi_cu_node *nodes, size_t *count) {
    ENTER(NEEDS_INIT);
    EXPECT(!nodes || *count > 0, INVALID_VALUE);
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < graph->count ? graph->nodes[graph->count - 1 - i] : NULL;
    *count = nodes && *count < graph->count ? *count : graph->count;
    return 0;
}

/* Every edge is taken to have data, as those of programmatic launches do. */
ergi_cu_result cuGraphGetEdges_v2(ergi_cu_graph graph, ergi_cu_node *from, ergi_cu_node *to,
                                  struct CUgraphEdgeData_st *data, size_t *count) {
    ENTER(NEEDS_INIT);
    if (from && !data)
        return LOSSY_QUERY;
    size_t found = 0;
    for (size_t i = 0; i < graph->count && (!from || found < *count); i++) {
        size_t dependency = graph->nodes[i]->dependency;
        if (dependency && from) {
            from[found] = graph->nodes[dependency - 1];
            to[found] = graph->nodes[i];
            ((uint64_t *)data)[found] = 1;
        }
        found += dependency > 0;
    }
    *count = found;
    return 0;
}

ergi_cu_result cuGraphNodeGetType(ergi_cu_node node, unsigned *type) {
    ENTER(NEEDS_INIT);
    *type = node->type;
    return 0;
}

ergi_cu_result cuGraphKernelNodeGetParams_v2(ergi_cu_node node,
                                             struct CUDA_KERNEL_NODE_PARAMS_v2_st *parameters) {
    ENTER(NEEDS_INIT);
    EXPECT(node->type == ERGI_CU_GRAPH_NODE_TYPE_KERNEL, INVALID_VALUE);
    *(ergi_cu_kernel_node_v2 *)parameters = (ergi_cu_kernel_node_v2){.launch = node->launch};
    return 0;
}

ergi_cu_result cuGraphKernelNodeGetAttribute(ergi_cu_node node, unsigned id,
                                             union CUlaunchAttributeValue_union *value) {
    ENTER(NEEDS_INIT);
    ergi_cu_launch_attribute found = {0};
    if (id == ERGI_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && node->cluster)
        found = (ergi_cu_launch_attribute){.value.words = {node->cluster, 1, 1}};
    memcpy(value, &found.value, sizeof found.value);
    return 0;
}

ergi_cu_result cuGraphMemsetNodeGetParams(ergi_cu_node node,
                                          struct CUDA_MEMSET_NODE_PARAMS_st *parameters) {
    ENTER(NEEDS_INIT);
    *(ergi_cu_memset_node *)parameters = node->memset;
    return 0;
}

ergi_cu_result cuGraphChildGraphNodeGetGraph(ergi_cu_node node, ergi_cu_graph *child) {
    ENTER(NEEDS_INIT);
    *child = node->child;
    return 0;
}

ergi_cu_result cuGraphMemcpyNodeGetParams(ergi_cu_node node, struct CUDA_MEMCPY3D_st *parameters) {
    ENTER(NEEDS_INIT);
    *(ergi_cu_copy *)parameters = node->copy;
    return 0;
}

void fake_capture_copy(ergi_cu_graph graph, ergi_cu_copy copy) {
    add_node(graph, (struct CUgraphNode_st){ERGI_CU_GRAPH_NODE_TYPE_MEMCPY,
                                            .dependency = graph->count, .copy = copy});
}
