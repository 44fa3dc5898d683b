/* Programs, compiled from source or loaded from a binary. Compiled programs are cached on disk.
 * Thread safety: programs may be built in parallel and shared between threads. */
#ifndef GPUERG_PROGRAM_H
#define GPUERG_PROGRAM_H

#include <gpuerg/context.h>

ERG_BEGIN_DECLS

typedef struct erg_program erg_program;

typedef enum erg_language {
    ERG_LANGUAGE_UNKNOWN = 0,
    ERG_LANGUAGE_CUDA = 1,
    ERG_LANGUAGE_OPENCL_C = 2,
    ERG_LANGUAGE_PTX = 3,
    ERG_LANGUAGE_CUDA_BINARY = 4, /* a cubin or a fatbin */
    ERG_LANGUAGE_SPIRV = 5,
    ERG_LANGUAGE_NATIVE = 6, /* a Level Zero or OpenCL binary for this very device */
} erg_language;

typedef struct erg_program_source {
    size_t size;
    erg_language language;
    const void *code;
    size_t code_bytes;          /* 0 for NUL-terminated text */
    const char *name;           /* names the source in the compiler's messages */
    const char *const *options; /* compiler options, one to a string: "-DTILE=16" */
    size_t option_count;
    bool skip_cache;
    uint8_t reserved[7];
    /* The C++ names that erg_kernel_create() will be given. Of a template, CUDA source has only the
     * instances that it uses itself and those named here: "gemm<float, TILE>". */
    const char *const *kernels;
    size_t kernel_count;
} erg_program_source;

/* The framework that runs `language` on the device. */
ERG_API erg_status erg_language_framework(erg_language language, erg_device *device,
                                          erg_framework *framework);

/* On ERG_ERROR_COMPILE, erg_last_error() holds the compiler's log. */
ERG_API erg_status erg_program_create(erg_context *context, const erg_program_source *source,
                                      erg_program **program);
ERG_API void erg_program_destroy(erg_program *program);

/* Compiles CUDA source to a cubin for a named architecture ("sm_90"). Needs NVRTC or nvcc, but no
 * GPU or driver. *cubin is the caller's until erg_cubin_free(). */
ERG_API erg_status erg_program_compile_cuda(const erg_program_source *source,
                                            const char *architecture, void **cubin, size_t *bytes);
ERG_API void erg_cubin_free(void *cubin);

ERG_END_DECLS

#endif
