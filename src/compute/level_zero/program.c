#include "compute/level_zero/level_zero.h"
#include "compute/level_zero/spirv.h"

#include <string.h>

/* From malloc(). */
static char *join_options(const erg_program_source *source) {
    size_t bytes = 1;
    for (size_t i = 0; i < source->option_count; i++)
        bytes += strlen(source->options[i]) + 1;
    char *joined = calloc(bytes, 1);
    if (!joined)
        return NULL;
    ergi_text text = ergi_text_start(joined, bytes);
    for (size_t i = 0; i < source->option_count; i++)
        ergi_text_add(&text, i ? " %s" : "%s", source->options[i]);
    return joined;
}

/* With several drivers, the loader hands out this in place of a driver's handle. */
typedef struct {
    void *handle;
    void *functions;
} loader_handle;

/* Loader 1.8 forgets to wrap the log of a failed build, and would then call through whatever the
 * driver's object holds. So wrap it in `room`, where the context shows that this is the case. */
static ergi_ze_build_log repair_log(ergi_ze_context context, ergi_ze_build_log log,
                                    loader_handle *room) {
    void *inner = context;
    if (ergi_ze.zelLoaderTranslateHandle)
        ergi_ze.zelLoaderTranslateHandle(ERGI_ZEL_HANDLE_CONTEXT, context, &inner);
    const loader_handle *model = context;
    if (inner == context || model->handle != inner ||
        ((loader_handle *)log)->functions == model->functions)
        return log;
    *room = (loader_handle){log, model->functions};
    return room;
}

/* Destroys the log. Its text is from malloc(), or NULL. */
static char *take_log(ergi_ze_context context, ergi_ze_build_log log) {
    if (!log)
        return NULL;
    loader_handle room;
    log = repair_log(context, log, &room);
    size_t bytes = 0;
    char *text = NULL;
    if (ergi_ze.zeModuleBuildLogGetString(log, &bytes, NULL) == ERGI_ZE_RESULT_SUCCESS)
        text = calloc(bytes + 1, 1);
    if (text)
        ergi_ze.zeModuleBuildLogGetString(log, &bytes, text);
    ergi_ze.zeModuleBuildLogDestroy(log);
    return text;
}

static erg_status build(ergi_ze_program *program, const erg_program_source *source) {
    char *options = join_options(source);
    if (!options)
        return ERGI_OUT_OF_MEMORY();
    ergi_ze_module_desc description = {
        .stype = ERGI_ZE_STRUCTURE_TYPE_MODULE_DESC,
        .format = program->spirv ? ERGI_ZE_MODULE_FORMAT_IL_SPIRV : ERGI_ZE_MODULE_FORMAT_NATIVE,
        .inputSize = source->code_bytes,
        .pInputModule = program->spirv ? program->spirv : source->code,
        .pBuildFlags = options,
    };
    ergi_ze_build_log log = NULL;
    ergi_ze_module module = NULL;
    erg_status status = ERGI_ZE_CALL(zeModuleCreate, program->context->native,
                                     program->context->device, &description, &module, &log);
    free(options);
    char *text = take_log(program->context->native, log);
    if (status == ERG_OK) {
        program->module = module;
        /* Some of Intel's drivers say so only here, and crash when the module is used. */
        if (text && strstr(text, "backend compiler failed build"))
            status = ERGI_FAIL(ERG_ERROR_COMPILE, "the module did not build");
    }
    if (status != ERG_OK && text && *text)
        ergi_set_error("%s\n%s", erg_last_error(), text);
    free(text);
    /* How Intel's driver refuses a bad option or a binary that it cannot decode. */
    return status == ERG_ERROR_INVALID_ARGUMENT ? ERG_ERROR_COMPILE : status;
}

static erg_status keep_spirv(ergi_ze_program *program, const erg_program_source *source) {
    program->spirv = malloc(source->code_bytes + 1);
    if (!program->spirv)
        return ERGI_OUT_OF_MEMORY();
    memcpy(program->spirv, source->code, source->code_bytes);
    program->spirv_words = source->code_bytes / sizeof *program->spirv;
    return ergi_spirv_check(program->spirv, source->code_bytes);
}

static ergi_ze_result get_kernel_names(void *module, uint32_t *count, void **names) {
    return ergi_ze.zeModuleGetKernelNames(module, count, (const char **)names);
}

static erg_status load(ergi_ze_program *program, const erg_program_source *source) {
    if (source->language == ERG_LANGUAGE_SPIRV)
        ERGI_TRY(keep_spirv(program, source));
    ERGI_TRY(build(program, source));
    return ergi_ze_check(
        ergi_ze_enumerate(get_kernel_names, program->module, &program->kernel_names),
        "zeModuleGetKernelNames");
}

erg_status ergi_ze_program_create(void *context, const erg_program_source *source, void **created,
                                  ergi_binary *binary) {
    (void)binary; /* the driver keeps a cache of its own */
    ergi_ze_program *program = calloc(1, sizeof *program);
    if (!program)
        return ERGI_OUT_OF_MEMORY();
    program->context = context;
    erg_status status = load(program, source);
    if (status != ERG_OK) {
        ergi_ze_program_destroy(program);
        return ERGI_FAIL(status, "%s: %s", source->name, erg_last_error());
    }
    *created = program;
    return ERG_OK;
}

/* Its kernels have gone, and they waited for their launches. */
void ergi_ze_program_destroy(void *handle) {
    ergi_ze_program *program = handle;
    if (program->module && !program->has_stuck_kernel)
        ergi_ze.zeModuleDestroy(program->module);
    free(program->kernel_names.items);
    free(program->spirv);
    free(program);
}

const char *ergi_ze_program_kernel_name(void *handle, size_t index) {
    ergi_ze_program *program = handle;
    return index < program->kernel_names.count ? program->kernel_names.items[index] : NULL;
}
