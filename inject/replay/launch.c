#include "replay/launch.h"

#include "replay/gpu.h"
#include "replay/modules.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const no_memory = "the host is out of memory";
static const char *const host_memory = "an argument points to host memory";

typedef struct {
    ergi_reach *reach;
    ergi_cu_module module;
    int can_reach_pageable;
} search;

ergi_launch ergi_launch_of_call(const ergi_cupti_call *call, bool is_extended) {
    if (is_extended) {
        const ergi_cu_launch_ex_call *from = call->parameters;
        ergi_launch launch = {call->symbol, from->function, .is_extended = true,
                              .parameters = from->parameters, .extra = from->extra};
        if (from->configuration)
            launch.configuration = *from->configuration;
        return launch;
    }
    const ergi_cu_launch_call *from = call->parameters;
    return (ergi_launch){call->symbol,
                         from->function,
                         {.geometry = from->geometry, .stream = from->stream},
                         .parameters = from->parameters,
                         .extra = from->extra};
}

ergi_cu_result ergi_launch_again(const ergi_launch *launch) {
    ergi_cu_launch_configuration configuration = launch->configuration;
    configuration.stream = ergi_replay_stream;
    if (launch->is_extended)
        return ergi_cuda_replay.cuLaunchKernelEx((const void *)&configuration, launch->function,
                                                 launch->parameters, launch->extra);
    const unsigned *grid = configuration.geometry.grid, *block = configuration.geometry.block;
    return ergi_cuda.cuLaunchKernel(launch->function, grid[0], grid[1], grid[2], block[0], block[1],
                                    block[2], configuration.geometry.shared_bytes,
                                    configuration.stream, launch->parameters, launch->extra);
}

/* Some have gone with their pool or graph, or are mappings of host memory. */
static const char *add_allocations(ergi_extents *memory) {
    if (!ergi_allocations_list(memory))
        return no_memory;
    size_t kept = 0;
    for (size_t i = 0; i < memory->count; i++)
        if (ergi_memory_kind_of(memory->items[i].start) == ERGI_MEMORY_DEVICE)
            memory->items[kept++] = memory->items[i];
    memory->count = kept;
    return NULL;
}

static const char *add_variable(const char *name, void *user) {
    search *self = user;
    ergi_extent variable = {0};
    if (ergi_cuda_replay.cuModuleGetGlobal_v2(&variable.start, &variable.bytes, self->module, name))
        return NULL; /* it is of another module with a kernel of this name */
    if (ergi_memory_kind_of(variable.start) == ERGI_MEMORY_MANAGED)
        return "its module has a managed variable";
    /* Empty C++ objects take one byte each, and there are many. */
    bool is_added = ERGI_PUSH(&self->reach->memory, variable) &&
                    (variable.bytes == 1 || ERGI_PUSH(&self->reach->targets, variable));
    return is_added ? NULL : no_memory;
}

static bool is_resident_on_host(ergi_cu_pointer pointer) {
    unsigned char state = 0;
    uintptr_t page = pointer - pointer % (uintptr_t)getpagesize();
    return mincore((void *)page, 1, &state) == 0 && (state & 1);
}

static const char *add_target(search *self, ergi_cu_pointer pointer, bool is_whole_argument) {
    ergi_extent target = {pointer, ergi_extents_bytes_after(&self->reach->memory, pointer)};
    if (target.bytes)
        return ERGI_PUSH(&self->reach->targets, target) ? NULL : no_memory;
    switch (pointer >> 16 ? ergi_memory_kind_of(pointer) : ERGI_MEMORY_NONE) {
    case ERGI_MEMORY_HOST: return host_memory;
    case ERGI_MEMORY_MANAGED: return "an argument points to managed memory";
    case ERGI_MEMORY_PEER: return "an argument points to another GPU's memory";
    case ERGI_MEMORY_DEVICE: return "an argument points to memory whose allocation was not seen";
    default:
        /* The padding of a structure often holds stale addresses of the host's stack and heap. */
        return is_whole_argument && self->can_reach_pageable && is_resident_on_host(pointer)
                   ? host_memory
                   : NULL;
    }
}

static const char *add_targets(search *self, const char *argument, size_t bytes) {
    const char *failure = NULL;
    ergi_cu_pointer word;
    for (size_t at = 0; at + sizeof word <= bytes && !failure; at += sizeof word) {
        memcpy(&word, argument + at, sizeof word);
        failure = add_target(self, word, bytes == sizeof word);
    }
    return failure;
}

static const char *add_packed_arguments(search *self, void *const *extra) {
    const char *buffer = NULL;
    const size_t *bytes = NULL;
    for (; *extra; extra += 2) {
        if ((uintptr_t)extra[0] == ERGI_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == ERGI_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            bytes = extra[1];
    }
    return buffer && bytes ? add_targets(self, buffer, *bytes) : "its arguments cannot be read";
}

static const char *add_arguments(search *self, ergi_cu_function function, void *const *parameters) {
    const char *failure = NULL;
    for (size_t i = 0, offset, bytes; !failure; i++) {
        ergi_cu_result result = ergi_cuda.cuFuncGetParamInfo(function, i, &offset, &bytes);
        if (result == ERGI_CUDA_ERROR_INVALID_VALUE) /* past the last */
            break;
        failure = result ? ergi_gpu_check(result, "read its arguments")
                         : add_targets(self, parameters[i], bytes);
    }
    return failure;
}

/* The runtime launches a library's kernel where the call declares a function. */
static const char *find_function(ergi_cu_function *function, ergi_cu_module *module) {
    if (ergi_cuda_replay.cuFuncGetModule(module, *function) == ERGI_CUDA_SUCCESS)
        return NULL;
    ergi_cu_result result =
        ergi_cuda_replay.cuKernelGetFunction(function, (ergi_cu_kernel)*function);
    return ergi_gpu_check(result ? result : ergi_cuda_replay.cuFuncGetModule(module, *function),
                          "find its module");
}

const char *ergi_launch_find_reach(const ergi_launch *launch, ergi_reach *reach) {
    search self = {.reach = reach};
    int device = 0;
    ergi_cuda.cuCtxGetDevice(&device);
    ergi_cuda.cuDeviceGetAttribute(&self.can_reach_pageable,
                                   ERGI_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
    ergi_cu_function function = launch->function;
    const char *failure = find_function(&function, &self.module);
    if (!failure && ergi_kernel_has_side_effects(launch->name))
        failure = "it prints, allocates or launches kernels";
    if (!failure)
        failure = add_allocations(&reach->memory);
    if (!failure)
        failure = ergi_kernel_visit_variables(launch->name, add_variable, &self);
    if (!failure && launch->parameters)
        failure = add_arguments(&self, function, launch->parameters);
    else if (!failure && launch->extra)
        failure = add_packed_arguments(&self, launch->extra);
    return failure;
}

void ergi_reach_free(ergi_reach *reach) {
    free(reach->memory.items);
    free(reach->targets.items);
    *reach = (ergi_reach){0};
}
