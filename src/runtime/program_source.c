#include "runtime/program_source.h"

#include "base/error.h"
#include "base/sized.h"
#include "compute/backend.h"
#include "device/device.h"

#include <gpuerg_private.h>

#include <string.h>
#include <strings.h>

erg_status ergi_language_look_up(erg_language language, const ergi_language **facts) {
    enum {
        CUDA = ERG_FRAMEWORK_CUDA,
        OPENCL = ERG_FRAMEWORK_OPENCL,
        ZERO = ERG_FRAMEWORK_LEVEL_ZERO
    };
    static const ergi_language languages[] = {
        [ERG_LANGUAGE_CUDA] = {"CUDA source", CUDA, true},
        [ERG_LANGUAGE_OPENCL_C] = {"OpenCL C", OPENCL, true},
        [ERG_LANGUAGE_PTX] = {"PTX", CUDA, true},
        [ERG_LANGUAGE_CUDA_BINARY] = {"a CUDA binary", CUDA, false},
        [ERG_LANGUAGE_SPIRV] = {"SPIR-V", ZERO | OPENCL, false},
        [ERG_LANGUAGE_NATIVE] = {"a native binary", ZERO | OPENCL, false},
    };
    if (language == ERG_LANGUAGE_UNKNOWN || (size_t)language >= ERGI_COUNT_OF(languages))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "the program's language is unknown; files end in .cu, .cl, .ptx, .cubin, "
                         ".fatbin or .spv");
    *facts = &languages[language];
    return ERG_OK;
}

erg_language erg_language_of_path(const char *path) {
    static const struct {
        const char *extension;
        erg_language language;
    } known[] = {{".cu", ERG_LANGUAGE_CUDA},           {".cuh", ERG_LANGUAGE_CUDA},
                 {".cl", ERG_LANGUAGE_OPENCL_C},       {".ptx", ERG_LANGUAGE_PTX},
                 {".cubin", ERG_LANGUAGE_CUDA_BINARY}, {".fatbin", ERG_LANGUAGE_CUDA_BINARY},
                 {".spv", ERG_LANGUAGE_SPIRV}};
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; extension && i < ERGI_COUNT_OF(known); i++)
        if (strcasecmp(extension, known[i].extension) == 0)
            return known[i].language;
    return ERG_LANGUAGE_UNKNOWN;
}

erg_status erg_language_framework(erg_language language, erg_device *device,
                                  erg_framework *framework) {
    ERGI_REQUIRE(framework);
    ERGI_TRY(ergi_device_check(device));
    const ergi_language *facts;
    ERGI_TRY(ergi_language_look_up(language, &facts));
    erg_status status = ERG_ERROR_UNSUPPORTED;
    for (const ergi_compute_backend *const *backend = ergi_compute_backends; *backend; backend++) {
        const ergi_compute_device *view;
        if (!(facts->frameworks & (*backend)->framework))
            continue;
        status = ergi_device_compute(device, (*backend)->framework, &view);
        if (status == ERG_OK) {
            *framework = (*backend)->framework;
            return ERG_OK;
        }
    }
    return ERGI_FAIL(status, "the device cannot run %s: %s", facts->name, erg_last_error());
}

static erg_status check_options(const erg_program_source *source) {
    if (source->option_count > ERGI_MOST_OPTIONS)
        return ERGI_INVALID("there are %zu compiler options; the limit is %d", source->option_count,
                            ERGI_MOST_OPTIONS);
    for (size_t i = 0; i < source->option_count; i++) {
        if (!source->options || !source->options[i])
            return ERGI_INVALID("compiler option %zu is NULL", i);
        if (strnlen(source->options[i], ERGI_MOST_OPTION_BYTES + 1) > ERGI_MOST_OPTION_BYTES)
            return ERGI_INVALID("compiler option %zu is over the limit of %d bytes", i,
                                ERGI_MOST_OPTION_BYTES);
    }
    return ERG_OK;
}

static erg_status check_kernels(const erg_program_source *source) {
    if (source->kernel_count > ERGI_MOST_OPTIONS)
        return ERGI_INVALID("%zu kernels are named; the limit is %d", source->kernel_count,
                            ERGI_MOST_OPTIONS);
    for (size_t i = 0; i < source->kernel_count; i++)
        if (!source->kernels || !source->kernels[i] || strchr(source->kernels[i], '\n'))
            return ERGI_INVALID("the name of kernel %zu is NULL, or has a line break", i);
    return ERG_OK;
}

erg_status ergi_program_source_read(erg_program_source *source, const erg_program_source *theirs) {
    ERGI_TRY(ergi_sized_check(theirs, "source"));
    ERGI_TRY(ergi_sized_read(source, sizeof *source, theirs, "source"));
    const ergi_language *facts;
    ERGI_TRY(ergi_language_look_up(source->language, &facts));
    ERGI_REQUIRE(source->code);
    ERGI_TRY(check_options(source));
    ERGI_TRY(check_kernels(source));
    if (!source->name || !*source->name)
        source->name = "program";
    if (source->code_bytes == 0 && !facts->is_text)
        return ERGI_INVALID("%s is empty: %s needs `code_bytes`", source->name, facts->name);
    if (facts->is_text && source->code_bytes <= ERGI_MOST_CODE_BYTES)
        source->code_bytes = strnlen(source->code, source->code_bytes ? source->code_bytes
                                                                      : ERGI_MOST_CODE_BYTES + 1);
    if (source->code_bytes > ERGI_MOST_CODE_BYTES)
        return ERGI_INVALID("%s is over the limit of %d GiB", source->name,
                            ERGI_MOST_CODE_BYTES >> 30);
    return ERG_OK;
}
