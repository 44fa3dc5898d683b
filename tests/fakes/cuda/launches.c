#include "fakes/cuda/fake.h"

#include <math.h>

ergi_cu_result fake_check_launch(const ergi_cu_kernel_node *launch) {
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

ergi_cu_result fake_run(ergi_cu_stream stream, double seconds, double watts,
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
        double end = start + (count > 1 ? launches[i].function->seconds : seconds);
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

static void find_zeros(const ergi_cu_kernel_node *launch) {
    const char *data = *(char **)launch->parameters[0];
    size_t bytes = *(size_t *)launch->parameters[1];
    size_t read = fake_board_flag(fake_current()->gpu, "wrong_zeros") ? bytes - 1 : bytes;
    for (size_t block = 0; block < launch->grid[0]; block++, data += bytes)
        if (!data[0] && memcmp(data, data + 1, read - 1) == 0)
            (*(uint8_t **)launch->parameters[2])[block] = 1;
}

double fake_take_effect(const ergi_cu_kernel_node *launch, unsigned cluster) {
    if (strcmp(launch->function->name, "gpuerg_find_zeros") == 0)
        find_zeros(launch);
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
    else if (effect == FAKE_EFFECT_NEED && (!cluster || *(float *)data == 0))
        abort();
    else if (effect != FAKE_EFFECT_NOTHING && effect != FAKE_EFFECT_NEED)
        *(float *)data += 1;
    return launch->function->seconds * *(double *)launch->parameters[1] / (is_done ? 30 : 1);
}

static ergi_cu_result launch_kernel(const ergi_cu_kernel_node *launch, ergi_cu_stream stream,
                                    unsigned cluster) {
    ENTER_AS("cuLaunchKernel", NEEDS_CONTEXT);
    ergi_cu_result result = fake_check_launch(launch);
    if (result)
        return result;
    EXPECT(fake_stream(stream), INVALID_HANDLE);
    if (!fake_stream(stream)->captured)
        return fake_run(stream, fake_take_effect(launch, cluster), launch->function->watts, launch,
                        1, NULL);
    fake_capture_launch(stream->captured, launch, cluster);
    return 0;
}

ergi_cu_result cuLaunchKernel(ergi_cu_function function, unsigned grid_x, unsigned grid_y,
                              unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                              unsigned shared_bytes, ergi_cu_stream stream, void **parameters,
                              void **extra) {
    ergi_cu_kernel_node launch = {
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, parameters,
        extra};
    OBSERVED(launch_kernel(&launch, stream, 0), function->name, ergi_cu_launch_call, function,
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
    OBSERVED(launch_kernel(&launch, stream, 0), function->name, ergi_cu_launch_call, function,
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
    const ergi_cu_launch_attribute *attributes = configuration->attributes;
    unsigned cluster = 0;
    for (unsigned i = 0; i < configuration->attribute_count; i++)
        if (attributes[i].id == ERGI_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            cluster = attributes[i].value.words[0];
    OBSERVED(launch_kernel(&launch, configuration->stream, cluster), function->name,
             ergi_cu_launch_ex_call, configuration, function, parameters, extra);
}
