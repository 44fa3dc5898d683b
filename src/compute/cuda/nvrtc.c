#include "compute/cuda/nvrtc.h"

#include "base/image_notes.h"
#include "compute/cuda/compiler.h"

#include <stdlib.h>

/* Only a refusal of the source or its options is ERG_ERROR_COMPILE. */
static erg_status check(const ergi_nvrtc *nvrtc, unsigned result) {
    if (result == ERGI_NVRTC_SUCCESS)
        return ERG_OK;
    bool is_refusal =
        result == ERGI_NVRTC_ERROR_INVALID_OPTION || result == ERGI_NVRTC_ERROR_COMPILATION;
    return ERGI_FAIL(is_refusal                                 ? ERG_ERROR_COMPILE
                     : result == ERGI_NVRTC_ERROR_OUT_OF_MEMORY ? ERG_ERROR_OUT_OF_MEMORY
                                                                : ERG_ERROR_DRIVER,
                     "%s", nvrtc->nvrtcGetErrorString(result));
}

static erg_status run_compiler(const ergi_nvrtc *nvrtc, ergi_nvrtc_program program,
                               const erg_program_source *source, const char *architecture) {
    for (size_t i = 0; i < source->kernel_count; i++)
        if (ergi_names_instance(source->kernels[i]))
            ERGI_TRY(check(nvrtc, nvrtc->nvrtcAddNameExpression(program, source->kernels[i])));
    const char **options = calloc(source->option_count + 3, sizeof *options);
    if (!options)
        return ERGI_OUT_OF_MEMORY();
    int count = 0;
    for (size_t i = 0; i < source->option_count; i++)
        if (!ergi_architecture_option(source, &i))
            options[count++] = source->options[i];
    char target[64], headers[PATH_MAX + 8], cccl[PATH_MAX + 8];
    snprintf(target, sizeof target, "-arch=%s", architecture);
    options[count++] = target;
    if (nvrtc->include_folder[0]) {
        /* CUDA 13 moved <cuda/std/...> and CUB into a folder of their own. */
        snprintf(headers, sizeof headers, "-I%s", nvrtc->include_folder);
        snprintf(cccl, sizeof cccl, "-I%s/cccl", nvrtc->include_folder);
        options[count++] = headers;
        options[count++] = cccl;
    }
    unsigned result = nvrtc->nvrtcCompileProgram(program, count, options);
    free(options);
    return check(nvrtc, result);
}

static void explain(const ergi_nvrtc *nvrtc, ergi_nvrtc_program program, const char *name) {
    size_t bytes = 0;
    bool has_log = nvrtc->nvrtcGetProgramLogSize(program, &bytes) == ERGI_NVRTC_SUCCESS;
    char *log = has_log ? calloc(bytes + 1, 1) : NULL;
    if (log)
        nvrtc->nvrtcGetProgramLog(program, log);
    ergi_set_error("%s did not compile:\n%s", name, log && *log ? log : erg_last_error());
    free(log);
}

static erg_status take_image(const ergi_nvrtc *nvrtc, ergi_nvrtc_program program,
                             ergi_output *output) {
    size_t bytes = 0;
    bool has_cubin = nvrtc->nvrtcGetCUBINSize(program, &bytes) == ERGI_NVRTC_SUCCESS && bytes;
    if (!has_cubin)
        ERGI_TRY(check(nvrtc, nvrtc->nvrtcGetPTXSize(program, &bytes)));
    char *data = calloc(bytes + 1, 1);
    if (!data)
        return ERGI_OUT_OF_MEMORY();
    erg_status status =
        check(nvrtc, (has_cubin ? nvrtc->nvrtcGetCUBIN : nvrtc->nvrtcGetPTX)(program, data));
    if (status == ERG_OK)
        status = ergi_output_open_image(output, data, bytes);
    free(data);
    return status;
}

static erg_status note_instances(const ergi_nvrtc *nvrtc, ergi_nvrtc_program program,
                                 const erg_program_source *source, FILE *image) {
    for (size_t i = 0; i < source->kernel_count; i++) {
        const char *name = source->kernels[i], *symbol;
        if (!ergi_names_instance(name))
            continue;
        ERGI_TRY(check(nvrtc, nvrtc->nvrtcGetLoweredName(program, name, &symbol)));
        ergi_note_kernel(image, symbol, name);
    }
    return ERG_OK;
}

erg_status ergi_nvrtc_compile(const ergi_nvrtc *nvrtc, const erg_program_source *source,
                              const char *architecture, ergi_binary *binary) {
    ergi_nvrtc_program program;
    ERGI_TRY(check(nvrtc,
                   nvrtc->nvrtcCreateProgram(&program, source->code, source->name, 0, NULL, NULL)));
    ergi_output output;
    erg_status status = run_compiler(nvrtc, program, source, architecture);
    if (status != ERG_OK)
        explain(nvrtc, program, source->name);
    else if ((status = take_image(nvrtc, program, &output)) == ERG_OK)
        status = ergi_output_close(&output, note_instances(nvrtc, program, source, output.stream),
                                   binary);
    nvrtc->nvrtcDestroyProgram(&program);
    return status;
}
