#include "compute/cuda/compile.h"

#include "base/array.h"
#include "base/files.h"
#include "compute/cuda/compiler.h"
#include "compute/cuda/nvcc.h"
#include "compute/cuda/nvrtc.h"

#include <inttypes.h>
#include <stdlib.h>

/* 90 for "sm_90a". */
static int capability_of(const char *architecture) {
    const char *number = strchr(architecture, '_');
    return number ? (int)(strtoul(number + 1, NULL, 10) % 10000) : 0;
}

/* NULL where none is installed. */
static const ergi_nvrtc *nvrtc_for(int driver_major, int capability) {
    const ergi_nvrtc *nvrtc;
    return ergi_nvrtc_load(driver_major, capability, &nvrtc) == ERG_OK ? nvrtc : NULL;
}

static erg_status refuse_old_gpu(const ergi_nvrtc *nvrtc, int capability) {
    return ERGI_FAIL(ERG_ERROR_UNSUPPORTED,
                     "NVRTC %d.%d no longer compiles for sm_%d: install the older CUDA %d, and set "
                     "CUDA_HOME to it",
                     nvrtc->major, nvrtc->minor, capability, capability >= 50 ? 12 : 11);
}

erg_status ergi_cuda_target_for(int driver_major, int capability, ergi_cuda_target *target) {
    const ergi_nvrtc *nvrtc = nvrtc_for(driver_major, capability);
    int nearest = nvrtc ? ergi_nvrtc_nearest_architecture(nvrtc, capability) : capability;
    if (nvrtc && !nearest)
        return refuse_old_gpu(nvrtc, capability);
    *target = (ergi_cuda_target){.driver_major = driver_major};
    snprintf(target->architecture, sizeof target->architecture, "%s_%d",
             nearest == capability ? "sm" : "compute", nearest);
    return ERG_OK;
}

/* NVRTC tells neither its patch level nor the headers that it read, so files stand in for those.
 * CCCL can be upgraded by itself. */
void ergi_cuda_describe_target(const ergi_cuda_target *target, ergi_text *description) {
    static const char *const headers[] = {"", "/cuda_fp16.h", "/cuda/version",
                                          "/cccl/cuda/version"};
    const ergi_nvrtc *nvrtc = nvrtc_for(target->driver_major, capability_of(target->architecture));
    ergi_text_add(description, "%s", target->architecture);
    if (nvrtc)
        ergi_text_add(description, " NVRTC %d.%d %" PRIx64, nvrtc->major, nvrtc->minor,
                      ergi_file_stamp(nvrtc->file));
    char path[PATH_MAX + 32];
    for (size_t i = 0; nvrtc && nvrtc->include_folder[0] && i < ERGI_COUNT_OF(headers); i++) {
        snprintf(path, sizeof path, "%s%s", nvrtc->include_folder, headers[i]);
        ergi_text_add(description, " %" PRIx64, ergi_file_stamp(path));
    }
    if (ergi_nvcc_find(nvrtc, path))
        ergi_text_add(description, " nvcc %" PRIx64, ergi_nvcc_stamp(path));
}

static const char *architecture_in(const erg_program_source *source, const char *otherwise) {
    for (size_t i = 0; i < source->option_count; i++) {
        const char *value = ergi_architecture_option(source, &i);
        otherwise = value ? value : otherwise;
    }
    return otherwise;
}

/* A tuner meets many configurations that the source itself rules out, or that do not fit the GPU.
 * Asking nvcc too would cost a second for each. */
static bool would_nvcc_fail_too(const ergi_nvrtc *nvrtc, const erg_program_source *source,
                                const char *log) {
    if (strstr(log, "ptxas error"))
        return true;
    const char *error = strstr(log, "error: "), *line = error;
    if (!error || strstr(source->code, "__CUDACC") || strstr(source->code, "__NVCC__"))
        return false;
    while (line > log && line[-1] != '\n')
        line--;
    bool is_in_toolkit = nvrtc->include_folder[0] && ergi_starts_with(line, nvrtc->include_folder);
    return !is_in_toolkit && (ergi_starts_with(error, "error: #error") ||
                              ergi_starts_with(error, "error: static assertion failed"));
}

/* Follows a failure of NVRTC, whose message is kept unless nvcc has read the source. */
static erg_status try_nvcc(const char *nvcc, const erg_program_source *source,
                           const char *architecture, ergi_binary *binary) {
    char *first = strdup(erg_last_error());
    if (!first)
        return ERGI_OUT_OF_MEMORY();
    erg_status status = ergi_nvcc_compile(nvcc, source, architecture, binary);
    if (status == ERG_ERROR_UNSUPPORTED)
        status = ERGI_FAIL(ERG_ERROR_COMPILE, "%s\n%s", first, erg_last_error());
    free(first);
    return status;
}

erg_status ergi_cuda_compile(const ergi_cuda_target *target, const erg_program_source *source,
                             ergi_binary *binary) {
    const char *architecture = architecture_in(source, target->architecture);
    int capability = capability_of(architecture);
    const ergi_nvrtc *nvrtc = nvrtc_for(target->driver_major, capability);
    erg_status status = ERG_ERROR_NO_LIBRARY;
    if (nvrtc && capability >= 30 && !ergi_nvrtc_nearest_architecture(nvrtc, capability))
        return refuse_old_gpu(nvrtc, capability);
    if (nvrtc) {
        status = ergi_nvrtc_compile(nvrtc, source, architecture, binary);
        if (status != ERG_ERROR_COMPILE || would_nvcc_fail_too(nvrtc, source, erg_last_error()))
            return status;
    }
    char nvcc[PATH_MAX];
    if (ergi_nvcc_find(nvrtc, nvcc))
        return try_nvcc(nvcc, source, architecture, binary);
    if (!nvrtc)
        return status;
    return ERGI_FAIL(status,
                     "%s\nStandard headers and host code need nvcc, which was not found: install "
                     "the CUDA toolkit and g++, and set CUDA_HOME or CUDACXX",
                     erg_last_error());
}
