/* The kernels of one listing, each on the GPU that the command line or its own code names. */
#include "common/json.h"
#include "occupancy/occupancy.h"

#include <gpuerg_private.h>

#include <stdlib.h>
#include <string.h>

int cli_occupancy_add_kernel(const cli_occupancy_request *request, const erg_gpu_spec *spec,
                             const erg_listed_kernel *kernel, json_t *result) {
    erg_kernel_demand demand = request->demand;
    if (demand.registers < 0)
        demand.registers = kernel->registers;
    if (demand.registers < 0)
        return cli_fail("the driver does not say how many registers the kernel uses; give --regs");
    if (demand.barriers < 0)
        demand.barriers = kernel->barriers;
    if (demand.barriers < 0 && spec->barriers_per_unit)
        json_warn(result, "barriers_unknown",
                  "the number of barriers is unknown, and taken not to limit; give --barriers if "
                  "there are named ones");
    if (kernel->max_threads_per_block > 0)
        demand.max_threads_per_block = kernel->max_threads_per_block;
    int64_t shared_bytes = kernel->static_shared_bytes;
    if (kernel->may_include_reserve && strcmp(spec->name, "sm_90") == 0)
        shared_bytes -= 1024;
    if (__builtin_add_overflow(demand.shared_bytes, shared_bytes, &demand.shared_bytes))
        return cli_usage_error("--smem is too large");
    json_t *entry = json_append_object(json_object_get(result, "kernels"));
    json_set_string(entry, "kernel", kernel->name);
    json_set_flag(entry, "unlinked", kernel->is_unlinked);
    return cli_occupancy_analyse(request, spec, demand, entry, result);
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
                              bool any_target, json_t *result) {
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
            json_warn(result, "other_architecture",
                      "built for %s: a build for %s may use other resources", architecture,
                      spec.name);
        if (!is_foreign || any_target)
            status = cli_occupancy_add_kernel(request, &spec, &kernel, result);
    }
    return status;
}

static char *identify(const json_t *kernel) {
    return text_format("%s %s", json_get_string(kernel, "architecture"),
                       json_get_string(kernel, "kernel"));
}

static bool is_unlinked(const json_t *kernel) {
    return json_is_true(json_object_get(kernel, "unlinked"));
}

/* An archive may hold both the objects of relocatable code and the one that links them. */
void cli_occupancy_settle_unlinked(json_t *result) {
    json_t *kernels = json_object_get(result, "kernels"), *kept = json_array(), *kernel;
    json_t *linked = json_object();
    size_t i;
    json_array_foreach(kernels, i, kernel) {
        char *key = identify(kernel);
        if (!is_unlinked(kernel))
            json_object_set_new(linked, key, json_true());
        free(key);
    }
    json_array_foreach(kernels, i, kernel) {
        char *key = is_unlinked(kernel) ? identify(kernel) : NULL;
        if (!key || !json_object_get(linked, key))
            json_array_append(kept, kernel);
        if (key && !json_object_get(linked, key))
            json_warn(result, "unlinked",
                      "code that is not linked yet may grow in registers and shared memory: give "
                      "the program or library that it is linked into");
        free(key);
    }
    json_array_clear(kernels);
    json_array_extend(kernels, kept);
    json_decref(kept);
    json_decref(linked);
}
