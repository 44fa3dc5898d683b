#include "base/image_notes.h"
#include "compute/cuda/compile.h"
#include "compute/cuda/image.h"
#include "runtime/program_cache.h"
#include "runtime/program_source.h"

#include <stdlib.h>
#include <string.h>

/* Replaces the code with *copy: from malloc(), and ended by a NUL. */
static erg_status read_source(const erg_program_source *theirs, erg_program_source *source,
                              char **copy) {
    ERGI_TRY(ergi_program_source_read(source, theirs));
    *copy = malloc(source->code_bytes + 1);
    if (!*copy)
        return ERGI_OUT_OF_MEMORY();
    source->code = memcpy(*copy, source->code, source->code_bytes);
    (*copy)[source->code_bytes] = '\0';
    return ERG_OK;
}

/* In one block, which starts with the options. A kernel's types may need it compiled again. */
static erg_status keep_source(erg_program *program, const erg_program_source *source) {
    size_t bytes = source->code_bytes + strlen(source->name) + 2;
    for (size_t i = 0; i < source->option_count; i++)
        bytes += sizeof(char *) + strlen(source->options[i]) + 1;
    const char **options = malloc(bytes);
    if (!options)
        return ERGI_OUT_OF_MEMORY();
    char *next = (char *)(options + source->option_count);
    for (size_t i = 0; i < source->option_count; i++) {
        options[i] = next;
        next = stpcpy(next, source->options[i]) + 1;
    }
    program->source = *source;
    program->source.options = options;
    program->source.name = next;
    program->source.code =
        memcpy(stpcpy(next, source->name) + 1, source->code, source->code_bytes + 1);
    program->source.kernel_count = 0;
    return ERG_OK;
}

static erg_status build(erg_context *context, const erg_program_source *source,
                        erg_program **program) {
    const ergi_language *facts;
    ERGI_TRY(ergi_language_look_up(source->language, &facts));
    erg_framework framework = erg_context_framework(context);
    if (!(facts->frameworks & framework))
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED,
                         "%s cannot run %s: open the device with the framework that "
                         "erg_language_framework() names",
                         erg_framework_name(framework), facts->name);
    void *handle;
    if (source->language == ERG_LANGUAGE_CUDA || source->language == ERG_LANGUAGE_OPENCL_C)
        ERGI_TRY(ergi_program_cache_build(context, source, &handle));
    else
        ERGI_TRY(context->ops->program_create(context->handle, source, &handle, NULL));
    *program = malloc(sizeof **program);
    if (*program)
        **program = (erg_program){.context = context, .handle = handle, .references = 1};
    if (!*program || (facts->is_text && keep_source(*program, source) != ERG_OK)) {
        context->ops->program_destroy(handle);
        free(*program);
        *program = NULL;
        return ERGI_OUT_OF_MEMORY();
    }
    ergi_context_retain(context);
    return ERG_OK;
}

erg_status erg_program_create(erg_context *context, const erg_program_source *source,
                              erg_program **program) {
    ERGI_REQUIRE(program);
    *program = NULL;
    ERGI_REQUIRE_CONTEXT(context);
    erg_program_source ours;
    char *code;
    ERGI_TRY(read_source(source, &ours, &code));
    erg_status status = build(context, &ours, program);
    free(code);
    return status;
}

void erg_program_destroy(erg_program *program) {
    if (!ERGI_DROP(program))
        return;
    program->context->ops->program_destroy(program->handle);
    erg_context_destroy(program->context);
    free((void *)program->source.options);
    free(program);
}

static erg_status compile_cubin(const erg_program_source *source, const char *architecture,
                                ergi_binary *cubin) {
    if (source->language != ERG_LANGUAGE_CUDA)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "%s is not CUDA source", source->name);
    ergi_cuda_target target = {0};
    ERGI_COPY_STRING(target.architecture, architecture);
    ERGI_TRY(ergi_cuda_compile(&target, source, cubin));
    if (ergi_image_kind_of(cubin->data, cubin->size) == ERGI_IMAGE_CUBIN)
        return ERG_OK;
    free(cubin->data);
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                     "a cubin needs a real architecture, such as sm_90");
}

erg_status erg_program_compile_cuda(const erg_program_source *source, const char *architecture,
                                    void **cubin, size_t *bytes) {
    ERGI_REQUIRE(cubin);
    *cubin = NULL;
    ERGI_REQUIRE(bytes);
    ERGI_REQUIRE(architecture);
    erg_program_source ours;
    char *code;
    ERGI_TRY(read_source(source, &ours, &code));
    ergi_binary binary;
    erg_status status = compile_cubin(&ours, architecture, &binary);
    free(code);
    ERGI_TRY(status);
    *cubin = binary.data;
    /* The caller may pass the cubin on, and this machine's paths should not go with it. */
    *bytes = ergi_size_without_noted_files(binary.data, binary.size);
    return ERG_OK;
}

void erg_cubin_free(void *cubin) {
    free(cubin);
}
