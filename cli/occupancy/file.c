/* The kernels of a file: read from a compiler's output, compiled first, or loaded on a device. */
#include "common/json.h"
#include "common/text.h"
#include "occupancy/occupancy.h"

#include <stdlib.h>
#include <string.h>

/* The command line's registers and barriers replace the kernel's, and its shared memory adds. */
static int add_kernel(const cli_occupancy_request *request, const erg_gpu_spec *spec,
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
    if (__builtin_add_overflow(demand.shared_bytes, kernel->static_shared_bytes,
                               &demand.shared_bytes))
        return cli_usage_error("--smem is too large");
    json_t *entry = json_append_object(json_object_get(result, "kernels"));
    json_set_string(entry, "kernel", kernel->name);
    return cli_occupancy_analyse(request, spec, demand, entry, result);
}

static bool is_built_for(const erg_listed_kernel *kernel, const erg_gpu_spec *spec) {
    erg_gpu_spec target = ERG_INIT(erg_gpu_spec);
    return erg_gpu_spec_find(kernel->architecture, &target) == ERG_OK &&
           strcmp(target.name, spec->name) == 0;
}

/* With `any_target`, also those that were built for another GPU than the one asked about. */
static int add_listed(const cli_occupancy_request *request, const erg_listing *listing,
                      bool any_target, json_t *result) {
    int status = CLI_EXIT_OK;
    for (size_t i = 0; i < erg_listing_kernel_count(listing) && status == CLI_EXIT_OK; i++) {
        erg_listed_kernel kernel = ERG_INIT(erg_listed_kernel);
        if (erg_listing_get_kernel(listing, i, &kernel) != ERG_OK)
            return cli_library_failure();
        if (request->kernel && !erg_listing_kernel_has_name(listing, i, request->kernel))
            continue;
        erg_gpu_spec spec;
        status = cli_occupancy_gpu(request, kernel.architecture, &spec);
        if (status != CLI_EXIT_OK)
            break;
        bool is_foreign = kernel.architecture[0] && !is_built_for(&kernel, &spec);
        if (is_foreign && any_target)
            json_warn(result, "other_architecture",
                      "built for %s: a build for %s may use other resources", kernel.architecture,
                      spec.name);
        if (!is_foreign || any_target)
            status = add_kernel(request, &spec, &kernel, result);
    }
    return status;
}

static int add_compiled(const cli_occupancy_request *request, const void *data, size_t bytes,
                        json_t *result) {
    erg_listing *listing;
    if (erg_listing_parse(data, bytes, &listing) != ERG_OK)
        return cli_fail("'%s': %s", request->path, erg_last_error());
    const json_t *kernels = json_object_get(result, "kernels");
    int status = add_listed(request, listing, false, result);
    if (status == CLI_EXIT_OK && json_array_size(kernels) == 0)
        status = add_listed(request, listing, true, result);
    if (status == CLI_EXIT_OK && json_array_size(kernels) == 0)
        status = cli_fail("'%s' has no kernel '%s'; without --kernel, all are shown", request->path,
                          request->kernel);
    erg_listing_destroy(listing);
    return status;
}

static int add_source(const cli_occupancy_request *request, const erg_program_source *source,
                      json_t *result) {
    erg_gpu_spec spec;
    int status = cli_occupancy_gpu(request, "", &spec);
    if (status != CLI_EXIT_OK)
        return status;
    if (spec.vendor != ERG_VENDOR_NVIDIA)
        return cli_usage_error("CUDA source needs an NVIDIA architecture, not %s", spec.name);
    /* Some instructions exist only for a target such as sm_90a. */
    bool is_as_nvcc_spells_it =
        request->architecture && strncmp(request->architecture, "sm_", 3) == 0;
    void *cubin;
    size_t bytes;
    if (erg_program_compile_cuda(source, is_as_nvcc_spells_it ? request->architecture : spec.name,
                                 &cubin, &bytes) != ERG_OK)
        return cli_library_failure();
    status = add_compiled(request, cubin, bytes, result);
    erg_cubin_free(cubin);
    return status;
}

static int add_loaded(const cli_occupancy_request *request, const erg_program_source *source,
                      json_t *result) {
    erg_gpu_spec spec;
    erg_device *device = NULL;
    int status = cli_occupancy_gpu(request, "", &spec);
    if (status != CLI_EXIT_OK || (status = cli_occupancy_device(request, &device)) != CLI_EXIT_OK)
        return status;
    erg_framework framework;
    erg_context *context = NULL;
    erg_program *program = NULL;
    erg_kernel *kernel = NULL;
    erg_kernel_demand demand = ERG_INIT(erg_kernel_demand);
    if (erg_language_framework(source->language, device, &framework) ||
        erg_context_create(device, framework, &context) ||
        erg_program_create(context, source, &program) ||
        erg_kernel_create(program, request->kernel, &kernel) ||
        erg_kernel_get_demand(kernel, &demand)) {
        status = cli_library_failure();
    } else {
        erg_listed_kernel loaded = {.name = erg_kernel_name(kernel),
                                    .registers = demand.registers,
                                    .barriers = demand.barriers,
                                    .static_shared_bytes = demand.shared_bytes,
                                    .max_threads_per_block = demand.max_threads_per_block};
        status = add_kernel(request, &spec, &loaded, result);
    }
    erg_kernel_destroy(kernel);
    erg_program_destroy(program);
    erg_context_destroy(context);
    erg_device_release(device);
    return status;
}

static int add_file(const cli_occupancy_request *request, const erg_program_source *source,
                    json_t *result) {
    const char *extension = strrchr(request->path, '.');
    json_set_array(result, "kernels");
    if (source->language == ERG_LANGUAGE_CUDA)
        return add_source(request, source, result);
    if (source->language != ERG_LANGUAGE_UNKNOWN &&
        !(extension && strcmp(extension, ".cubin") == 0))
        return add_loaded(request, source, result);
    if (source->option_count > 0)
        return cli_usage_error("-X needs something to compile, and '%s' is compiled",
                               request->path);
    return add_compiled(request, source->code, source->code_bytes, result);
}

int cli_occupancy_of_file(const cli_occupancy_request *request, json_t *result) {
    erg_program_source source;
    int status = cli_source_read(request->path, &request->compiler, &source);
    source.kernels = &request->kernel;
    source.kernel_count = request->kernel != NULL;
    if (status == CLI_EXIT_OK)
        status = add_file(request, &source, result);
    cli_source_free(&source);
    return status;
}
