/* The occupancy calculator's inputs, from a live device and a loaded kernel. */
#include "base/error.h"
#include "base/sized.h"
#include "compute/cuda/cuda.h"
#include "compute/opencl/opencl.h"
#include "device/device.h"
#include "model/occupancy/product.h"

/* The driver's word beats our table, where it has one. */
static void read_cuda_limits(int device, erg_gpu_spec *spec) {
    int threads = spec->max_warps_per_unit * spec->warp_size;
    const struct {
        unsigned attribute;
        int *limit;
    } limits[] = {
        {ERGI_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &threads},
        {ERGI_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &spec->max_threads_per_block},
        {ERGI_CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, &spec->max_blocks_per_unit},
        {ERGI_CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, &spec->registers_per_unit},
        {ERGI_CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, &spec->registers_per_block},
        {ERGI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
         &spec->shared_bytes_per_unit},
        {ERGI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &spec->shared_bytes_per_block},
        {ERGI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &spec->shared_bytes_without_opt_in},
        {ERGI_CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, &spec->shared_bytes_reserved},
    };
    for (size_t i = 0; i < ERGI_COUNT_OF(limits); i++) {
        int value = ergi_cuda_attribute(device, limits[i].attribute);
        if (value > 0)
            *limits[i].limit = value;
    }
    spec->max_warps_per_unit = threads / spec->warp_size;
}

erg_status erg_device_get_spec(erg_device *device, erg_gpu_spec *spec) {
    ERGI_TRY(ERGI_SIZED_CHECK(spec));
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    erg_device_info info = ERG_INIT(erg_device_info);
    ERGI_TRY(erg_device_get_identity(device, &identity));
    ERGI_TRY(erg_device_get_info(device, &info));
    if (!info.frameworks)
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "no compute driver tells the architecture of %s",
                         identity.name);

    const ergi_compute_device *view;
    char opencl_name[ERG_NAME_SIZE] = "";
    if (identity.vendor == ERG_VENDOR_AMD) {
        ERGI_TRY(ergi_device_compute(device, ERG_FRAMEWORK_OPENCL, &view));
        ERGI_TRY(ergi_opencl_check(
            ergi_opencl.clGetDeviceInfo(view->native_device, ERGI_CL_DEVICE_NAME,
                                        sizeof opencl_name - 1, opencl_name, NULL),
            "read the device's name"));
    }
    erg_gpu_spec ours = ERG_INIT(erg_gpu_spec);
    ERGI_TRY(ergi_spec_of_product(&identity, &info, opencl_name, &ours));
    if (info.frameworks & ERG_FRAMEWORK_CUDA) {
        ERGI_TRY(ergi_device_compute(device, ERG_FRAMEWORK_CUDA, &view));
        read_cuda_limits((int)(intptr_t)view->native_device, &ours);
    }
    return ERGI_SIZED_WRITE(spec, &ours);
}

/* CUDA lowers a kernel's bound on threads to what its registers allow. That is no bound of the
 * kernel's own: fewer registers would lift it. */
static bool is_bound_by_registers(erg_kernel *kernel, const erg_kernel_resources *resources) {
    erg_gpu_spec spec = ERG_INIT(erg_gpu_spec);
    erg_occupancy one_more = ERG_INIT(erg_occupancy);
    erg_kernel_demand demand = {.size = sizeof demand,
                                .registers = resources->registers,
                                .threads_per_block = resources->max_threads_per_block + 1};
    return resources->registers > 0 &&
           erg_device_get_spec(erg_context_device(erg_kernel_context(kernel)), &spec) == ERG_OK &&
           erg_occupancy_compute(&spec, &demand, &one_more) == ERG_OK &&
           one_more.blocks_per_unit == 0;
}

erg_status erg_kernel_get_demand(erg_kernel *kernel, erg_kernel_demand *demand) {
    erg_kernel_resources resources = ERG_INIT(erg_kernel_resources);
    ERGI_TRY(erg_kernel_get_resources(kernel, &resources));
    if (resources.static_shared_bytes < 0)
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED,
                         "the driver does not say how much shared memory %s uses",
                         erg_kernel_name(kernel));
    erg_kernel_demand ours = {.registers = resources.registers,
                              .barriers = resources.barriers,
                              .shared_bytes = resources.static_shared_bytes};
    if (resources.max_threads_per_block > 0 && !is_bound_by_registers(kernel, &resources))
        ours.max_threads_per_block = resources.max_threads_per_block;
    return ERGI_SIZED_WRITE(demand, &ours);
}
