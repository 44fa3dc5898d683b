/* The kernels of a file: read from a compiler's output, compiled first, or loaded on a device. */
#include "common/text.h"
#include "occupancy/occupancy.h"
#include "store/binary.h"

#include <gpuerg_private.h>

#include <stdlib.h>
#include <string.h>

static int add_compiled(const cli_occupancy_request *request, const void *data, size_t bytes,
                        occupancy_result *result) {
    erg_listing *listing;
    erg_status parsed = erg_listing_parse(data, bytes, &listing);
    if (parsed == ERG_ERROR_NOT_FOUND)
        return cli_fail("'%s' has no kernel; a template makes one only if an instance is named, as "
                        "in --kernel 'gemm<float, 128>'",
                        request->path);
    if (parsed != ERG_OK)
        return cli_fail("'%s': %s", request->path, erg_last_error());
    int status = cli_occupancy_add_listing(request, listing, false, result);
    if (status == CLI_EXIT_OK && result->count == 0)
        status = cli_occupancy_add_listing(request, listing, true, result);
    erg_listing_destroy(listing);
    return status;
}

/* A kernel that launches others compiles only as relocatable code, and so gets that warning. */
static erg_status compile(const erg_program_source *source, const char *architecture, void **cubin,
                          size_t *bytes) {
    erg_status status = erg_program_compile_cuda(source, architecture, cubin, bytes);
    if (status != ERG_ERROR_COMPILE || !strstr(erg_last_error(), "requires separate compilation"))
        return status;
    const char **options = xalloc((source->option_count + 1) * sizeof *options);
    options[0] = "-rdc=true";
    for (size_t i = 0; i < source->option_count; i++)
        options[i + 1] = source->options[i];
    erg_program_source relocatable = *source;
    relocatable.options = options;
    relocatable.option_count++;
    status = erg_program_compile_cuda(&relocatable, architecture, cubin, bytes);
    free((void *)options);
    return status;
}

static int add_source(const cli_occupancy_request *request, const erg_program_source *source,
                      occupancy_result *result) {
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
    if (compile(source, is_as_nvcc_spells_it ? request->architecture : spec.name, &cubin, &bytes) !=
        ERG_OK)
        return cli_library_failure();
    status = add_compiled(request, cubin, bytes, result);
    erg_cubin_free(cubin);
    return status;
}

static int add_loaded(const cli_occupancy_request *request, const erg_program_source *source,
                      occupancy_result *result) {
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
        status = cli_occupancy_add_kernel(request, &spec, &loaded, result);
    }
    erg_kernel_destroy(kernel);
    erg_program_destroy(program);
    erg_context_destroy(context);
    erg_device_release(device);
    return status;
}

static bool has_device(const cli_occupancy_request *request) {
    erg_device *device = NULL;
    bool is_found = request->device || erg_device_default(&device) == ERG_OK;
    erg_device_release(device);
    return is_found;
}

/* `file` is what holds the binary, if that is mapped. */
static int add_binary(const cli_occupancy_request *request, const erg_program_source *binary,
                      const mapped_file *file, occupancy_result *result) {
    cubin_list list = {0};
    char *failure = binary_list_cubins(binary->code, binary->code_bytes, &list);
    int status;
    if (failure)
        status = cli_fail("'%s': %s", request->path, failure);
    else if (list.count)
        status = cli_occupancy_add_cubins(request, &list, file, result);
    else if (!list.fatbin_count)
        status = cli_fail("'%s' holds no GPU code", request->path);
    else if (binary->language == ERG_LANGUAGE_CUDA_BINARY && has_device(request))
        status = add_loaded(request, binary, result);
    else
        status = cli_fail("'%s' holds only PTX or LTO code, whose registers are yet to be "
                          "allocated: build it for a real architecture, as with `nvcc -arch=sm_90`",
                          request->path);
    free(failure);
    free(list.cubins);
    return status;
}

/* A binary is known by its contents, and anything else by its name. */
static int add_file(const cli_occupancy_request *request, const erg_program_source *source,
                    const mapped_file *file, occupancy_result *result) {
    bool is_binary = binary_is_known(source->code, source->code_bytes);
    if (!is_binary && source->language == ERG_LANGUAGE_CUDA)
        return add_source(request, source, result);
    if (!is_binary && source->language != ERG_LANGUAGE_UNKNOWN &&
        source->language != ERG_LANGUAGE_CUDA_BINARY)
        return add_loaded(request, source, result);
    if (cli_compiler_option_count(&request->compiler))
        return cli_usage_error("-D and -X need source code, and '%s' is already compiled",
                               request->path);
    return is_binary ? add_binary(request, source, file, result)
                     : add_compiled(request, source->code, source->code_bytes, result);
}

static int add_read(const cli_occupancy_request *request, occupancy_result *result) {
    erg_program_source source;
    int status = cli_source_read(request->path, &request->compiler, &source);
    source.kernels = &request->kernel;
    source.kernel_count = request->kernel != NULL;
    return status ? status : add_file(request, &source, NULL, result);
}

int cli_occupancy_of_file(const cli_occupancy_request *request, occupancy_result *result) {
    mapped_file file;
    bool is_mapped = file_map(request->path, &file);
    int status;
    if (is_mapped && binary_is_known(file.data, file.bytes)) {
        erg_program_source binary = {.size = sizeof binary,
                                     .language = erg_language_of_path(request->path),
                                     .code = file.data,
                                     .code_bytes = file.bytes,
                                     .name = request->path};
        status = add_file(request, &binary, &file, result);
    } else {
        status = add_read(request, result);
    }
    if (is_mapped)
        file_unmap(&file);
    occupancy_settle_unlinked(result);
    if (status != CLI_EXIT_OK || result->count)
        return status;
    return request->kernel ? cli_fail("'%s' has no kernel '%s'; without --kernel, all are shown",
                                      request->path, request->kernel)
                           : cli_fail("'%s' has no kernel", request->path);
}
