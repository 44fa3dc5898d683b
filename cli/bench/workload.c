#include "bench/workload.h"

#include "common/text.h"
#include "core/devices.h"

#include <gpuerg/builtin.h>
#include <gpuerg_private.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 4 << 20 };

static erg_status open_context(const cli_workload_request *request, erg_language language,
                               cli_workload *workload) {
    erg_framework framework = request->framework;
    erg_status status = cli_device_select(request->device, &workload->device);
    if (status == ERG_OK && framework == ERG_FRAMEWORK_NONE && request->builtin)
        status = erg_builtin_framework(workload->device, &framework);
    else if (status == ERG_OK && framework == ERG_FRAMEWORK_NONE &&
             language != ERG_LANGUAGE_UNKNOWN)
        status = erg_language_framework(language, workload->device, &framework);
    return status ? status : erg_context_create(workload->device, framework, &workload->context);
}

static bool can_run(const cli_workload_request *request, erg_device *device) {
    erg_framework framework;
    return (request->builtin ? erg_builtin_framework(device, &framework)
                             : erg_language_framework(erg_language_of_path(request->file), device,
                                                      &framework)) == ERG_OK;
}

void cli_suggest_devices(const cli_workload_request *request, erg_device *chosen) {
    if (!chosen || can_run(request, chosen))
        return;
    cli_devices all;
    cli_devices_list(ERG_DEVICES_ALL, &all);
    for (size_t i = 0; i < all.count; i++)
        if (can_run(request, all.items[i]))
            cli_note("--device %zu selects %s, which can run it", i,
                     cli_identity_of(all.items[i]).name);
    cli_devices_free(&all);
}

static erg_status create_builtin(const cli_workload_request *request, cli_workload *workload) {
    erg_builtin_launch launch = ERG_INIT(erg_builtin_launch);
    erg_status status = open_context(request, ERG_LANGUAGE_UNKNOWN, workload);
    if (status == ERG_OK)
        status =
            erg_builtin_create(workload->context, request->builtin,
                               request->scale > 0 ? request->scale : 1, &workload->kernel, &launch);
    workload->range = launch.range;
    workload->flops = launch.flops;
    workload->bytes = launch.bytes;
    return status;
}

static int compile(const cli_workload_request *request, const erg_program_source *source,
                   cli_workload *workload) {
    erg_program *program = NULL;
    erg_status status = open_context(request, source->language, workload);
    if (status == ERG_OK)
        status = erg_program_create(workload->context, source, &program);
    if (status == ERG_OK)
        status = erg_kernel_create(program, request->kernel, &workload->kernel);
    erg_program_destroy(program);
    return status == ERG_OK ? CLI_EXIT_OK : cli_library_failure();
}

static erg_status fill_randomly(erg_buffer *buffer, const cli_kernel_argument *argument,
                                uint64_t seed) {
    char *chunk = xalloc(CHUNK_BYTES);
    size_t total = erg_buffer_bytes(buffer);
    erg_status status = ERG_OK;
    for (size_t offset = 0; offset < total && status == ERG_OK; offset += CHUNK_BYTES) {
        size_t bytes = total - offset < CHUNK_BYTES ? total - offset : CHUNK_BYTES;
        cli_random_elements(argument, &seed, chunk, bytes / argument->element_bytes);
        status = erg_buffer_write(NULL, buffer, offset, chunk, bytes);
    }
    free(chunk);
    return status;
}

/* `contents` is NULL for a buffer that is filled without a copy on the host. */
static erg_status set_argument(erg_kernel *kernel, unsigned index,
                               const cli_kernel_argument *argument, const char *contents) {
    size_t bytes = argument->count * argument->element_bytes;
    if (argument->kind == CLI_LOCAL)
        return erg_kernel_set_local(kernel, index, bytes);
    erg_status status =
        erg_kernel_check_type(kernel, index, argument->type, argument->kind == CLI_BUFFER);
    if (argument->kind == CLI_SCALAR)
        return status ? status : erg_kernel_set_scalar(kernel, index, contents, bytes);
    erg_buffer *buffer = NULL;
    if (status == ERG_OK)
        status = erg_buffer_create(erg_kernel_context(kernel), bytes, &buffer);
    if (status == ERG_OK)
        status = erg_kernel_set_buffer(kernel, index, buffer);
    if (status == ERG_OK)
        status = contents ? erg_buffer_write(NULL, buffer, 0, contents, bytes)
                 : argument->fill == CLI_FILL_RANDOM
                     ? fill_randomly(buffer, argument, cli_argument_seed(argument, index))
                     : erg_buffer_fill(NULL, buffer, 0, argument->constant, argument->element_bytes,
                                       bytes);
    erg_buffer_destroy(buffer);
    return status;
}

static int pass_argument(erg_kernel *kernel, unsigned index, const cli_kernel_argument *argument) {
    char *contents = NULL;
    int status = argument->kind == CLI_SCALAR || argument->fill == CLI_FILL_FILE
                     ? cli_check(cli_argument_contents(argument, index, &contents))
                     : CLI_EXIT_OK;
    if (status == CLI_EXIT_OK && set_argument(kernel, index, argument, contents) != ERG_OK)
        status = cli_fail("--arg '%s': %s", argument->text, erg_last_error());
    free(contents);
    return status;
}

static int pass_constant(erg_kernel *kernel, size_t index, const cli_constant *constant) {
    const cli_kernel_argument *value = &constant->value;
    char *contents;
    int status =
        cli_check(cli_argument_contents(value, CLI_FIRST_CONSTANT_PLACE + index, &contents));
    if (status == CLI_EXIT_OK && erg_kernel_set_constant(kernel, constant->name, contents,
                                                         value->count * value->element_bytes))
        status = cli_fail("--constant '%s=%s': %s", constant->name, value->text, erg_last_error());
    free(contents);
    return status;
}

static int create_from_file(const cli_workload_request *request, cli_workload *workload) {
    erg_program_source source;
    int status = cli_source_read(request->file, &request->compiler, &source);
    source.kernels = &request->kernel;
    source.kernel_count = request->kernel != NULL;
    if (status == CLI_EXIT_OK)
        status = compile(request, &source, workload);
    for (unsigned i = 0; i < request->arguments.count && status == CLI_EXIT_OK; i++)
        status = pass_argument(workload->kernel, i, &request->arguments.items[i]);
    for (size_t i = 0; i < request->constants.count && status == CLI_EXIT_OK; i++)
        status = pass_constant(workload->kernel, i, &request->constants.items[i]);
    if (status == CLI_EXIT_OK &&
        erg_kernel_zero_constants(workload->kernel, workload->zero_constants))
        return cli_library_failure();
    return status;
}

int cli_workload_create(const cli_workload_request *request, cli_workload *workload) {
    *workload = (cli_workload){.range = request->range,
                               .flops = request->flops > 0 ? request->flops : NAN,
                               .bytes = request->bytes > 0 ? request->bytes : NAN};
    int status = CLI_EXIT_OK;
    if (!request->builtin)
        status = create_from_file(request, workload);
    else if (create_builtin(request, workload) != ERG_OK)
        status = cli_library_failure();
    if (status != CLI_EXIT_OK)
        cli_suggest_devices(request, workload->device);
    return status;
}

void cli_workload_destroy(cli_workload *workload) {
    erg_kernel_destroy(workload->kernel);
    erg_context_destroy(workload->context);
    erg_device_release(workload->device);
}
