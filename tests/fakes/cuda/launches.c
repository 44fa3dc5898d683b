#include "fakes/cuda/fake.h"

#include <math.h>

enum { MAX_REPORTED_NODES = 16 };

/* Also serves as its own executable. */
struct CUgraph_st {
    double seconds;
    double joules;
    size_t count;
    ergi_cu_kernel_node nodes[MAX_REPORTED_NODES];
    uint64_t node_ids[MAX_REPORTED_NODES];
};

static ergi_cu_result check_launch(const ergi_cu_kernel_node *launch) {
    const unsigned *grid = launch->grid, *block = launch->block;
    double threads = (double)block[0] * block[1] * block[2];
    EXPECT(launch->function->context == fake_current(), INVALID_HANDLE);
    EXPECT(threads >= 1 && threads <= FAKE_MAX_THREADS && block[2] <= 64, INVALID_VALUE);
    EXPECT(grid[0] - 1 < INT32_MAX && grid[1] - 1 < 65535 && grid[2] - 1 < 65535, INVALID_VALUE);
    EXPECT(launch->shared_bytes <= (unsigned)launch->function->dynamic_shared_limit, INVALID_VALUE);
    /* As the driver does, read every argument. */
    for (size_t i = 0; i < launch->function->parameter_count; i++)
        (void)((volatile const char *)
                   launch->parameters[i])[launch->function->parameter_bytes[i] - 1];
    return 0;
}

static ergi_cu_result run(ergi_cu_stream stream, double seconds, double watts,
                          const ergi_cu_kernel_node *launches, size_t count,
                          const uint64_t *node_ids) {
    stream = fake_stream(stream);
    EXPECT(stream, INVALID_HANDLE);
    if (stream->capture_status || seconds <= 0)
        return 0;
    ergi_cu_context context = stream->context;
    double start = fmax(fake_board_now(), context->busy_until);
    fake_board_limit(context->gpu, start, &seconds, &watts);
    stream->busy_until = context->busy_until = start + seconds;
    fake_board_add_load(context->gpu, start, start + seconds, watts);
    for (size_t i = 0; i < count; i++) {
        double end = start + (node_ids ? launches[i].function->seconds : seconds);
        fake_report_work((fake_work){.launch = &launches[i],
                                     .name = launches[i].function->name,
                                     .graph_node = node_ids ? node_ids[i] : 0,
                                     .start = start,
                                     .end = end},
                         stream);
        start = end;
    }
    return 0;
}

/* Returns the launch's duration. */
static double take_effect(const ergi_cu_kernel_node *launch) {
    fake_effect effect = (fake_effect)launch->function->effect;
    if (!effect)
        return launch->function->seconds;
    void *data = *(void **)launch->parameters[0];
    bool is_done =
        (effect == FAKE_EFFECT_CLAIM || effect == FAKE_EFFECT_SORT) && *(uint32_t *)data != 0;
    if (effect == FAKE_EFFECT_CLAIM)
        *(uint32_t *)data += 1;
    else if (effect == FAKE_EFFECT_ZERO)
        *(uint32_t *)data = 0;
    else if (effect != FAKE_EFFECT_NOTHING)
        *(float *)data += 1;
    return launch->function->seconds * *(double *)launch->parameters[1] / (is_done ? 30 : 1);
}

static ergi_cu_result launch_kernel(const ergi_cu_kernel_node *launch, ergi_cu_stream stream) {
    ENTER_AS("cuLaunchKernel", NEEDS_CONTEXT);
    ergi_cu_result result = check_launch(launch);
    return result ? result
                  : run(stream, take_effect(launch), launch->function->watts, launch, 1, NULL);
}

ergi_cu_result cuLaunchKernel(ergi_cu_function function, unsigned grid_x, unsigned grid_y,
                              unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                              unsigned shared_bytes, ergi_cu_stream stream, void **parameters,
                              void **extra) {
    ergi_cu_kernel_node launch = {
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, parameters,
        extra};
    OBSERVED(launch_kernel(&launch, stream), function->name, ergi_cu_launch_call, function,
             {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}, stream,
             parameters, extra);
}

ergi_cu_result cuLaunchCooperativeKernel(ergi_cu_function function, unsigned grid_x,
                                         unsigned grid_y, unsigned grid_z, unsigned block_x,
                                         unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                         ergi_cu_stream stream, void **parameters) {
    ergi_cu_kernel_node launch = {
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, parameters,
        NULL};
    OBSERVED(launch_kernel(&launch, stream), function->name, ergi_cu_launch_call, function,
             {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}, stream,
             parameters, NULL);
}

ergi_cu_result cuLaunchKernelEx(const struct CUlaunchConfig_st *settings, ergi_cu_function function,
                                void **parameters, void **extra) {
    const ergi_cu_launch_configuration *configuration = (const void *)settings;
    ergi_cu_kernel_node launch = {.function = function,
                                  .shared_bytes = configuration->geometry.shared_bytes,
                                  .parameters = parameters,
                                  .extra = extra};
    memcpy(launch.grid, configuration->geometry.grid, sizeof launch.grid);
    memcpy(launch.block, configuration->geometry.block, sizeof launch.block);
    OBSERVED(launch_kernel(&launch, configuration->stream), function->name, ergi_cu_launch_ex_call,
             configuration, function, parameters, extra);
}

ergi_cu_result cuGraphCreate(ergi_cu_graph *graph, unsigned flags) {
    ENTER(NEEDS_INIT);
    *graph = calloc(1, sizeof **graph);
    return *graph ? 0 : ERGI_CUDA_ERROR_OUT_OF_MEMORY;
}

ergi_cu_result cuGraphDestroy(ergi_cu_graph graph) {
    ENTER(NEEDS_INIT);
    free(graph);
    return 0;
}

/* A node without a dependency runs beside the others, and so adds no time. */
ergi_cu_result cuGraphAddKernelNode(ergi_cu_node *node, ergi_cu_graph graph,
                                    const ergi_cu_node *dependencies, size_t count,
                                    const struct CUDA_KERNEL_NODE_PARAMS_st *parameters) {
    ENTER(NEEDS_CONTEXT);
    const ergi_cu_kernel_node *launch = (const ergi_cu_kernel_node *)parameters;
    double seconds = launch->function->seconds;
    graph->seconds = count ? graph->seconds + seconds : fmax(graph->seconds, seconds);
    graph->joules += seconds * launch->function->watts;
    if (graph->count < MAX_REPORTED_NODES) {
        graph->node_ids[graph->count] = fake_report_node(0);
        graph->nodes[graph->count++] = *launch;
    }
    *node = (ergi_cu_node)graph;
    return check_launch(launch);
}

ergi_cu_result cuGraphInstantiate_v2(ergi_cu_executable *executable, ergi_cu_graph graph,
                                     ergi_cu_node *culprit, char *log, size_t log_bytes) {
    ENTER(NEEDS_CONTEXT);
    ergi_cu_graph copy = malloc(sizeof *copy);
    EXPECT(copy, OUT_OF_MEMORY);
    *copy = *graph;
    for (size_t i = 0; i < copy->count; i++)
        copy->node_ids[i] = fake_report_node(graph->node_ids[i]);
    *executable = (ergi_cu_executable)copy;
    return 0;
}

static ergi_cu_result launch_graph(ergi_cu_graph graph, ergi_cu_stream stream) {
    ENTER_AS("cuGraphLaunch", NEEDS_CONTEXT);
    return run(stream, graph->seconds, graph->joules / graph->seconds, graph->nodes, graph->count,
               graph->node_ids);
}

ergi_cu_result cuGraphLaunch(ergi_cu_executable executable, ergi_cu_stream stream) {
    OBSERVED(launch_graph((ergi_cu_graph)executable, stream), NULL, void *, executable);
}

ergi_cu_result cuGraphExecDestroy(ergi_cu_executable executable) {
    ENTER(NEEDS_INIT);
    free(executable);
    return 0;
}
