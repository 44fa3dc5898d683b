/* The kernels of one listing, each on the GPU that the command line or its own code names. */
#include "occupancy/occupancy.h"

#include <gpuerg_private.h>

#include <stdlib.h>
#include <string.h>

int cli_occupancy_add_kernel(const cli_occupancy_request *request, const erg_gpu_spec *spec,
                             const erg_listed_kernel *kernel, occupancy_result *result) {
    if (kernel && kernel->registers < 0 && request->query.demand.registers < 0)
        return cli_fail("the driver does not say how many registers the kernel uses; give --regs");
    char *failure = occupancy_add(result, &request->query, spec, kernel);
    int status = failure ? cli_usage_error("%s", failure) : CLI_EXIT_OK;
    free(failure);
    return status;
}

static bool is_built_for(const erg_listed_kernel *kernel, const erg_gpu_spec *spec) {
    erg_gpu_spec target = ERG_INIT(erg_gpu_spec);
    return erg_gpu_spec_find(kernel->architecture, &target) == ERG_OK &&
           strcmp(target.name, spec->name) == 0;
}

/* Linking code that launches from the device adds 32 kernels of the runtime's own. */
static bool is_of_runtime(const erg_listed_kernel *kernel) {
    return strstr(kernel->name, "_cuda_device_runtime_cu_") != NULL;
}

int cli_occupancy_add_listing(const cli_occupancy_request *request, const erg_listing *listing,
                              bool any_target, occupancy_result *result) {
    int status = CLI_EXIT_OK;
    erg_gpu_spec spec = {0};
    char architecture[ERG_ID_SIZE] = ""; /* that `spec` is for */
    bool is_foreign = false;
    for (size_t i = 0; i < erg_listing_kernel_count(listing) && status == CLI_EXIT_OK; i++) {
        erg_listed_kernel kernel = ERG_INIT(erg_listed_kernel);
        if (erg_listing_get_kernel(listing, i, &kernel) != ERG_OK)
            return cli_library_failure();
        if (request->kernel ? !erg_listing_kernel_has_name(listing, i, request->kernel)
                            : is_of_runtime(&kernel))
            continue;
        if (!spec.size || strcmp(architecture, kernel.architecture) != 0) {
            memcpy(architecture, kernel.architecture, sizeof architecture);
            if ((status = cli_occupancy_gpu(request, architecture, &spec)) != CLI_EXIT_OK)
                break;
            is_foreign = architecture[0] && !is_built_for(&kernel, &spec);
        }
        if (is_foreign && any_target)
            warnings_add(&result->warnings, "other_architecture",
                         "built for %s: a build for %s may use other resources", architecture,
                         spec.name);
        if (!is_foreign || any_target)
            status = cli_occupancy_add_kernel(request, &spec, &kernel, result);
    }
    return status;
}
