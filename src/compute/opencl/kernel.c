#include "compute/opencl/opencl.h"

#include <stdlib.h>

typedef struct {
    ergi_cl_kernel native;
    ergi_cl_device device;
    unsigned parameter_count;
    /* Read before any argument is set, since the driver's figure counts local arguments too. */
    int64_t static_local_bytes;
    size_t local_bytes[]; /* of each argument */
} opencl_kernel;

/* For a query whose answer has 64 bits; -1 for unknown. */
static int64_t query(const opencl_kernel *kernel, uint32_t name) {
    uint64_t value = 0;
    int32_t result = ergi_opencl.clGetKernelWorkGroupInfo(kernel->native, kernel->device, name,
                                                          sizeof value, &value, NULL);
    return result ? -1 : (int64_t)value;
}

erg_status ergi_opencl_kernel_create(void *owner, const char *symbol, void **created,
                                     int *parameter_count) {
    ergi_opencl_program *program = owner;
    int32_t result;
    ergi_cl_kernel native = ergi_opencl.clCreateKernel(program->native, symbol, &result);
    ERGI_TRY(ergi_opencl_check(result, "load the kernel"));
    uint32_t count = 0;
    result =
        ergi_opencl.clGetKernelInfo(native, ERGI_CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    opencl_kernel *kernel = result ? NULL : calloc(1, sizeof *kernel + count * sizeof(size_t));
    if (!kernel) {
        ergi_opencl.clReleaseKernel(native);
        return result ? ergi_opencl_fail(result, "examine the kernel") : ERGI_OUT_OF_MEMORY();
    }
    kernel->native = native;
    kernel->device = program->context->device;
    kernel->parameter_count = count;
    kernel->static_local_bytes = query(kernel, ERGI_CL_KERNEL_LOCAL_MEM_SIZE);
    *created = kernel;
    *parameter_count = (int)count;
    return ERG_OK;
}

void ergi_opencl_kernel_destroy(void *handle) {
    ergi_opencl.clReleaseKernel(((opencl_kernel *)handle)->native);
    free(handle);
}

static erg_status check_kind(const opencl_kernel *kernel, unsigned index,
                             ergi_argument_kind given) {
    uint32_t space;
    if (ergi_opencl.clGetKernelArgInfo(kernel->native, index, ERGI_CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                       sizeof space, &space, NULL))
        return ERG_OK; /* a binary need not say */
    ergi_argument_kind wanted = space == ERGI_CL_KERNEL_ARG_ADDRESS_PRIVATE ? ERGI_ARGUMENT_SCALAR
                                : space == ERGI_CL_KERNEL_ARG_ADDRESS_LOCAL ? ERGI_ARGUMENT_LOCAL
                                                                            : ERGI_ARGUMENT_BUFFER;
    return ergi_check_argument_kind(wanted, given);
}

void ergi_opencl_kernel_parameter_type(void *handle, unsigned index, char name[ERG_NAME_SIZE]) {
    ergi_opencl.clGetKernelArgInfo(((opencl_kernel *)handle)->native, index,
                                   ERGI_CL_KERNEL_ARG_TYPE_NAME, ERG_NAME_SIZE - 1, name, NULL);
}

/* Some drivers abort at the launch instead. */
static erg_status check_local_memory(const opencl_kernel *kernel, unsigned index, size_t bytes) {
    uint64_t total;
    if (ergi_opencl.clGetDeviceInfo(kernel->device, ERGI_CL_DEVICE_LOCAL_MEM_SIZE, sizeof total,
                                    &total, NULL))
        return ERG_OK;
    uint64_t used = kernel->static_local_bytes > 0 ? (uint64_t)kernel->static_local_bytes : 0;
    for (unsigned i = 0; i < kernel->parameter_count; i++)
        used += i == index ? 0 : kernel->local_bytes[i];
    size_t left = used < total ? total - used : 0;
    if (bytes > left)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "%zu bytes of local memory exceed the %zu that a work-group has left",
                         bytes, left);
    return ERG_OK;
}

erg_status ergi_opencl_kernel_set_argument(void *handle, unsigned index,
                                           const ergi_argument *argument) {
    opencl_kernel *kernel = handle;
    if (index >= kernel->parameter_count)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the kernel has %u parameters",
                         kernel->parameter_count);
    ERGI_TRY(check_kind(kernel, index, argument->kind));
    bool is_local = argument->kind == ERGI_ARGUMENT_LOCAL;
    if (is_local)
        ERGI_TRY(check_local_memory(kernel, index, argument->bytes));
    int32_t result =
        ergi_opencl.clSetKernelArg(kernel->native, index, argument->bytes, argument->value);
    if (result == ERGI_CL_INVALID_ARG_SIZE)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the parameter does not have %zu bytes",
                         argument->bytes);
    ERGI_TRY(ergi_opencl_check(result, "set it"));
    kernel->local_bytes[index] = is_local ? argument->bytes : 0;
    return ERG_OK;
}

erg_status ergi_opencl_kernel_resources(void *handle, erg_kernel_resources *resources) {
    opencl_kernel *kernel = handle;
    resources->max_threads_per_block = (int)query(kernel, ERGI_CL_KERNEL_WORK_GROUP_SIZE);
    resources->static_shared_bytes = kernel->static_local_bytes;
    resources->local_bytes = query(kernel, ERGI_CL_KERNEL_PRIVATE_MEM_SIZE);
    return ERG_OK;
}

erg_status ergi_opencl_launch(void *handle, const ergi_launch *launch) {
    ergi_opencl_queue *queue = handle;
    if (launch->start)
        ERGI_TRY(ergi_opencl_require_profiling(queue));
    size_t global[3], local[3];
    uint32_t dimensions = 1;
    for (uint32_t i = 0; i < 3; i++) {
        local[i] = launch->range.block[i];
        global[i] = local[i] * launch->range.grid[i];
        if (global[i] > 1)
            dimensions = i + 1;
    }
    ergi_cl_event command = NULL;
    int32_t result = ergi_opencl.clEnqueueNDRangeKernel(
        queue->native, ((opencl_kernel *)launch->kernel)->native, dimensions, NULL, global, local,
        0, NULL, launch->start ? &command : NULL);
    if (result == ERGI_CL_SUCCESS && launch->start) {
        ergi_opencl_event_assign(launch->start, command, ERGI_CL_PROFILING_COMMAND_START);
        result = ergi_opencl.clRetainEvent(command);
    }
    if (result == ERGI_CL_SUCCESS && launch->start)
        ergi_opencl_event_assign(launch->end, command, ERGI_CL_PROFILING_COMMAND_END);
    return ergi_opencl_submit(queue, result, "launch");
}
