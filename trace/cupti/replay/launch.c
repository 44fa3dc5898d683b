#include "cupti/replay/launch.h"

#include "cupti/replay/gpu.h"
#include "cupti/replay/modules.h"
#include "cupti/replay/nccl.h"
#include "log.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const no_memory = "the host is out of memory";
static const char *const untold_memory = "the driver did not tell what a pointer points to";
static const char *const host_memory = "an argument points to host memory";

typedef struct {
    ergi_reach *reach;
    ergi_cu_module module;
    int can_reach_pageable;
} search;

ergi_launch ergi_launch_of_call(const ergi_cupti_call *call, ergi_launch_kind kind) {
    if (kind == ERGI_LAUNCH_EXTENDED) {
        const ergi_cu_launch_ex_call *from = call->parameters;
        ergi_launch launch = {call->symbol, from->function, .kind = kind,
                              .parameters = from->parameters, .extra = from->extra};
        if (from->configuration)
            launch.configuration = *from->configuration;
        return launch;
    }
    const ergi_cu_launch_call *from = call->parameters;
    return (ergi_launch){
        call->symbol, from->function,   {.geometry = from->geometry, .stream = from->stream},
        kind,         from->parameters, kind == ERGI_LAUNCH_PLAIN ? from->extra : NULL};
}

ergi_cu_result ergi_launch_again(const ergi_launch *launch) {
    ergi_cu_launch_configuration configuration = launch->configuration;
    configuration.stream = ergi_replay_stream;
    if (launch->kind == ERGI_LAUNCH_EXTENDED)
        return ergi_cuda_replay.cuLaunchKernelEx((const void *)&configuration, launch->function,
                                                 launch->parameters, launch->extra);
    const unsigned *grid = configuration.geometry.grid, *block = configuration.geometry.block;
    if (launch->kind == ERGI_LAUNCH_COOPERATIVE)
        return ergi_cuda_replay.cuLaunchCooperativeKernel(
            launch->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
            configuration.geometry.shared_bytes, configuration.stream, launch->parameters);
    return ergi_cuda.cuLaunchKernel(launch->function, grid[0], grid[1], grid[2], block[0], block[1],
                                    block[2], configuration.geometry.shared_bytes,
                                    configuration.stream, launch->parameters, launch->extra);
}

/* Some have gone with their pool or graph, or are mappings of host memory. */
const char *ergi_reach_add_allocations(ergi_reach *reach) {
    ergi_extents *memory = &reach->memory;
    if (!ergi_allocations_list(memory))
        return no_memory;
    size_t kept = 0;
    for (size_t i = 0; i < memory->count; i++) {
        ergi_memory_kind kind = ergi_memory_kind_of(memory->items[i].start);
        if (kind == ERGI_MEMORY_UNTOLD)
            return untold_memory;
        if (kind == ERGI_MEMORY_DEVICE)
            memory->items[kept++] = memory->items[i];
    }
    memory->count = kept;
    return NULL;
}

static const char *add_variable(const char *name, void *user) {
    search *self = user;
    ergi_cu_pointer start = 0;
    size_t bytes = 0;
    ergi_cu_result result = ergi_cuda.cuModuleGetGlobal_v2(&start, &bytes, self->module, name);
    ergi_extent variable = {start, bytes};
    if (result == ERGI_CUDA_ERROR_NOT_FOUND)
        return NULL; /* it is of another module with a kernel of this name */
    if (result)
        return ergi_gpu_check(result, "find its module's variables");
    ergi_memory_kind kind = ergi_memory_kind_of(variable.start);
    if (kind == ERGI_MEMORY_UNTOLD)
        return untold_memory;
    if (kind == ERGI_MEMORY_MANAGED)
        return "its module has a managed variable";
    /* Empty C++ objects take one byte each, and there are many. */
    bool is_added = (ergi_extents_bytes_after(&self->reach->memory, variable.start) ||
                     ERGI_PUSH(&self->reach->memory, variable)) &&
                    (variable.bytes == 1 || ERGI_PUSH(&self->reach->targets, variable));
    return is_added ? NULL : no_memory;
}

static bool is_resident_on_host(ergi_cu_pointer pointer) {
    unsigned char state = 0;
    uintptr_t page = pointer - pointer % (uintptr_t)getpagesize();
    /* Lower values are more likely to be sizes. */
    return pointer >> 32 && mincore((void *)page, 1, &state) == 0 && (state & 1);
}

static const char *add_target(search *self, ergi_cu_pointer pointer, bool is_whole_argument) {
    ergi_extent target = {pointer, ergi_extents_bytes_after(&self->reach->memory, pointer)};
    if (target.bytes)
        return ERGI_PUSH(&self->reach->targets, target) ? NULL : no_memory;
    switch (pointer >> 16 ? ergi_memory_kind_of(pointer) : ERGI_MEMORY_NONE) {
    case ERGI_MEMORY_HOST: return host_memory;
    case ERGI_MEMORY_UNTOLD: return untold_memory;
    case ERGI_MEMORY_MANAGED: return "an argument points to managed memory";
    case ERGI_MEMORY_PEER: return "an argument points to another GPU's memory";
    case ERGI_MEMORY_DEVICE:
        return "an argument points to NCCL's memory, or to some whose allocation was not seen";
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
        if (failure)
            ergi_log("%#llx, at byte %zu of an argument of %zu: %s", word, at, bytes, failure);
    }
    return failure;
}

/* NULL if `extra` has none. */
static const char *packed_arguments(void *const *extra, size_t *bytes) {
    const char *buffer = NULL;
    const size_t *size = NULL;
    for (; *extra; extra += 2) {
        if ((uintptr_t)extra[0] == ERGI_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == ERGI_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            size = extra[1];
    }
    *bytes = size ? *size : 0;
    return size ? buffer : NULL;
}

static const char *add_packed_arguments(search *self, void *const *extra) {
    size_t bytes;
    const char *buffer = packed_arguments(extra, &bytes);
    return buffer ? add_targets(self, buffer, bytes) : "its arguments cannot be read";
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
    size_t offset, bytes;
    ergi_cu_function inner = NULL;
    ergi_cu_result first = ergi_cuda.cuFuncGetParamInfo(*function, 0, &offset, &bytes);
    bool is_function = (!first || first == ERGI_CUDA_ERROR_INVALID_VALUE) &&
                       !ergi_cuda_replay.cuFuncGetModule(module, *function);
    if (!is_function && !ergi_cuda_replay.cuKernelGetFunction(&inner, (ergi_cu_kernel)*function))
        *function = inner;
    return ergi_gpu_check(ergi_cuda_replay.cuFuncGetModule(module, *function), "find its module");
}

const char *ergi_launch_find_reach(const ergi_launch *launch, ergi_reach *reach) {
    search self = {.reach = reach};
    reach->targets.count = 0;
    int device = 0;
    ergi_cuda.cuCtxGetDevice(&device);
    ergi_cuda.cuDeviceGetAttribute(&self.can_reach_pageable,
                                   ERGI_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
    ergi_cu_function function = launch->function;
    const char *failure = find_function(&function, &self.module);
    const char *excluded = secure_getenv("GPUERG_REPLAY_SKIP");
    if (!failure && excluded && fnmatch(excluded, launch->name, FNM_EXTMATCH) == 0)
        failure = "GPUERG_REPLAY_SKIP names it";
    if (!failure && ergi_kernel_has_side_effects(launch->name))
        failure = "it prints, allocates or launches kernels";
    if (!failure && ergi_is_nccl_kernel(launch->name))
        failure = ERGI_COMMUNICATES;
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

typedef struct {
    ergi_launch launch;
    size_t packed_bytes;
    _Alignas(max_align_t) char data[]; /* the arguments, and then the pointers to them */
} launch_copy;

static launch_copy *allocate_copy(size_t bytes, size_t pointer_count, void ***pointers) {
    bytes += -bytes % sizeof(void *);
    launch_copy *copy = calloc(1, sizeof *copy + bytes + pointer_count * sizeof(void *));
    *pointers = copy ? (void **)(copy->data + bytes) : NULL;
    return copy;
}

static launch_copy *copy_packed(void *const *from) {
    size_t bytes;
    void **extra;
    const char *buffer = packed_arguments(from, &bytes);
    launch_copy *copy = buffer ? allocate_copy(bytes, 5, &extra) : NULL;
    if (!copy)
        return NULL;
    copy->packed_bytes = bytes;
    copy->launch.extra = extra;
    extra[0] = (void *)ERGI_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT;
    extra[1] = memcpy(copy->data, buffer, bytes);
    extra[2] = (void *)ERGI_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT;
    extra[3] = &copy->packed_bytes;
    return copy;
}

static launch_copy *copy_parameters(ergi_cu_function function, void *const *from) {
    size_t count = 0, all_bytes = 0, offset, bytes;
    ergi_cu_result result;
    for (; !(result = ergi_cuda.cuFuncGetParamInfo(function, count, &offset, &bytes)); count++)
        all_bytes = offset + bytes > all_bytes ? offset + bytes : all_bytes;
    void **parameters;
    bool is_known = result == ERGI_CUDA_ERROR_INVALID_VALUE && (from || count == 0);
    launch_copy *copy = is_known ? allocate_copy(all_bytes, count, &parameters) : NULL;
    for (size_t i = 0; copy && i < count; i++) {
        if (ergi_cuda.cuFuncGetParamInfo(function, i, &offset, &bytes)) {
            free(copy);
            return NULL;
        }
        parameters[i] = memcpy(copy->data + offset, from[i], bytes);
        copy->launch.parameters = parameters;
    }
    return copy;
}

ergi_launch *ergi_launch_copy(const ergi_launch *launch) {
    ergi_cu_function function = launch->function;
    ergi_cu_module module;
    if (find_function(&function, &module))
        return NULL;
    launch_copy *copy = !launch->parameters && launch->extra
                            ? copy_packed(launch->extra)
                            : copy_parameters(function, launch->parameters);
    if (!copy)
        return NULL;
    copy->launch.function = function;
    copy->launch.configuration.geometry = launch->configuration.geometry;
    return &copy->launch;
}
