#include "fakes/cuda/fake.h"

#include <math.h>

/* Also serves as its own executable. */
struct CUgraph_st {
    double seconds;
    double joules;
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

static ergi_cu_result run(ergi_cu_stream stream, double seconds, double watts) {
    stream = fake_stream(stream);
    EXPECT(stream, INVALID_HANDLE);
    if (stream->capture_status || seconds <= 0)
        return 0;
    ergi_cu_context context = stream->context;
    double start = fmax(fake_board_now(), context->busy_until);
    stream->busy_until = context->busy_until = start + seconds;
    fake_board_add_load(context->gpu, start, start + seconds, watts);
    return 0;
}

ergi_cu_result cuLaunchKernel(ergi_cu_function function, unsigned grid_x, unsigned grid_y,
                              unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                              unsigned shared_bytes, ergi_cu_stream stream, void **parameters,
                              void **extra) {
    ENTER(NEEDS_CONTEXT);
    ergi_cu_kernel_node launch = {
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, parameters,
        extra};
    ergi_cu_result result = check_launch(&launch);
    return result ? result : run(stream, function->seconds, function->watts);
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
    *node = (ergi_cu_node)graph;
    return check_launch(launch);
}

ergi_cu_result cuGraphInstantiate_v2(ergi_cu_executable *executable, ergi_cu_graph graph,
                                     ergi_cu_node *culprit, char *log, size_t log_bytes) {
    ENTER(NEEDS_CONTEXT);
    ergi_cu_graph copy = malloc(sizeof *copy);
    EXPECT(copy, OUT_OF_MEMORY);
    *copy = *graph;
    *executable = (ergi_cu_executable)copy;
    return 0;
}

ergi_cu_result cuGraphLaunch(ergi_cu_executable executable, ergi_cu_stream stream) {
    ENTER(NEEDS_CONTEXT);
    ergi_cu_graph graph = (ergi_cu_graph)executable;
    return run(stream, graph->seconds, graph->joules / graph->seconds);
}

ergi_cu_result cuGraphExecDestroy(ergi_cu_executable executable) {
    ENTER(NEEDS_INIT);
    free(executable);
    return 0;
}
