#include "base/image_notes.h"
#include "compute/cuda/compile.h"
#include "compute/cuda/cuda.h"
#include "compute/cuda/image.h"

#include <stdlib.h>
#include <string.h>

static erg_status add_name(void *user, const char *name, size_t length) {
    ergi_cuda_names *names = user;
    char *copy = strndup(name, length);
    if (copy && ERGI_PUSH(names, copy))
        return ERG_OK;
    free(copy);
    return ERGI_OUT_OF_MEMORY();
}

static void free_names(ergi_cuda_names *names) {
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
}

/* Drivers before CUDA 12.4 cannot tell; their kernels can still be taken by symbol. */
static erg_status ask_for_kernels(ergi_cuda_program *program) {
    unsigned count;
    if (!ergi_cuda.cuModuleGetFunctionCount || !ergi_cuda.cuModuleEnumerateFunctions ||
        !ergi_cuda.cuFuncGetName || ergi_cuda.cuModuleGetFunctionCount(&count, program->native))
        return ERG_OK;
    ergi_cu_function *functions = calloc((size_t)count + 1, sizeof(ergi_cu_function));
    if (!functions)
        return ERGI_OUT_OF_MEMORY();
    if (ergi_cuda.cuModuleEnumerateFunctions(functions, count, program->native))
        count = 0;
    erg_status status = ERG_OK;
    for (unsigned i = 0; i < count && status == ERG_OK; i++) {
        const char *name;
        if (ergi_cuda.cuFuncGetName(&name, functions[i]) == ERGI_CUDA_SUCCESS)
            status = add_name(&program->kernels, name, strlen(name));
    }
    free(functions);
    return status;
}

static erg_status load_module(ergi_cuda_program *program, const char *name, const void *image,
                              size_t bytes) {
    char log[8192] = "";
    unsigned options[] = {ERGI_CU_JIT_ERROR_LOG_BUFFER, ERGI_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    ergi_cu_module module;
    ergi_cu_result result =
        ergi_cuda.cuModuleLoadDataEx(&module, image, ERGI_COUNT_OF(options), options, values);
    if (result != ERGI_CUDA_SUCCESS) {
        erg_status status = ergi_cuda_fail(result, "load it");
        const ergi_compute_device *view = program->context->view;
        return ERGI_FAIL(status, "%s, on compute capability %s with a driver for %s: %s%s%s", name,
                         view->info.compute_capability, view->id.driver_version, erg_last_error(),
                         *log ? "\n" : "", log);
    }
    program->native = module;
    program->notes = ergi_notes_copy(image, bytes);
    if (!program->notes)
        return ERGI_OUT_OF_MEMORY();
    if (ergi_image_kind_of(image, bytes) == ERGI_IMAGE_CUBIN)
        (void)erg_listing_parse(image, bytes, &program->listing);
    ERGI_TRY(ergi_image_visit_kernels(image, bytes, add_name, &program->kernels));
    ERGI_TRY(ergi_image_visit_constants(image, bytes, add_name, &program->constants));
    return program->kernels.count ? ERG_OK : ask_for_kernels(program);
}

static erg_status load(ergi_cuda_context *context, const char *name, const void *image,
                       size_t bytes, void **created) {
    if (!ergi_image_is_whole(image, bytes))
        return ERGI_FAIL(ERG_ERROR_COMPILE, "%s is cut short, or is not CUDA code", name);
    ergi_cuda_program *program = calloc(1, sizeof *program);
    if (!program)
        return ERGI_OUT_OF_MEMORY();
    program->context = context;
    ergi_cuda_scope scope;
    erg_status status = ergi_cuda_check(ergi_cuda_enter(context, &scope), "use the CUDA context");
    if (status == ERG_OK) {
        status = load_module(program, name, image, bytes);
        ergi_cuda_leave(&scope);
    }
    if (status == ERG_OK)
        *created = program;
    else
        ergi_cuda_program_destroy(program);
    return status;
}

erg_status ergi_cuda_context_target(const ergi_cuda_context *context, ergi_cuda_target *target) {
    int version;
    ERGI_TRY(ergi_cuda_check(ergi_cuda.cuDriverGetVersion(&version), "read the driver's version"));
    const erg_device_info *info = &context->view->info;
    return ergi_cuda_target_for(version / 1000,
                                info->capability_major * 10 + info->capability_minor, target);
}

erg_status ergi_cuda_describe_compiler(void *context, ergi_text *description) {
    ergi_cuda_target target;
    ERGI_TRY(ergi_cuda_context_target(context, &target));
    ergi_cuda_describe_target(&target, description);
    return ERG_OK;
}

erg_status ergi_cuda_program_restore(void *context, const erg_program_source *source,
                                     const ergi_binary *binary, void **created) {
    return load(context, source->name, binary->data, binary->size, created);
}

erg_status ergi_cuda_program_create(void *context, const erg_program_source *source, void **created,
                                    ergi_binary *binary) {
    if (source->language == ERG_LANGUAGE_CUDA_BINARY &&
        ergi_image_kind_of(source->code, source->code_bytes) == ERGI_IMAGE_TEXT)
        return ERGI_FAIL(ERG_ERROR_COMPILE, "%s is neither a cubin nor a fatbin", source->name);
    if (source->language != ERG_LANGUAGE_CUDA)
        return load(context, source->name, source->code, source->code_bytes, created);

    ergi_cuda_target target;
    ERGI_TRY(ergi_cuda_context_target(context, &target));
    ergi_binary compiled;
    ERGI_TRY(ergi_cuda_compile(&target, source, &compiled));
    erg_status status = load(context, source->name, compiled.data, compiled.size, created);
    if (status == ERG_OK && binary)
        *binary = compiled;
    else
        free(compiled.data);
    return status;
}

void ergi_cuda_program_destroy(void *handle) {
    ergi_cuda_program *program = handle;
    if (program->native)
        ERGI_CUDA_RELEASE(program->context, ergi_cuda.cuModuleUnload(program->native));
    free_names(&program->kernels);
    free_names(&program->constants);
    free(program->notes);
    erg_listing_destroy(program->listing);
    free(program);
}

const char *ergi_cuda_program_notes(void *handle) {
    return ((const ergi_cuda_program *)handle)->notes;
}

const char *ergi_cuda_program_kernel_name(void *handle, size_t index) {
    ergi_cuda_program *program = handle;
    return index < program->kernels.count ? program->kernels.items[index] : NULL;
}
