/* The installed nvcc, for source that NVRTC cannot take: standard headers and host code. */
#ifndef ERGI_COMPUTE_CUDA_NVCC_H
#define ERGI_COMPUTE_CUDA_NVCC_H

#include "compute/ops.h"
#include "vendor/nvrtc.h"

/* CUDACXX, or else the one of that NVRTC's toolkit, or else any. `nvrtc` may be NULL. */
bool ergi_nvcc_find(const ergi_nvrtc *nvrtc, char path[PATH_MAX]);

/* Changes with nvcc, the programs that it runs, and the variables that steer them. */
uint64_t ergi_nvcc_stamp(const char *nvcc);

/* As ergi_cuda_compile(), where `architecture` replaces any in the options. ERG_ERROR_UNSUPPORTED
 * if nvcc did not get as far as the source. */
erg_status ergi_nvcc_compile(const char *nvcc, const erg_program_source *source,
                             const char *architecture, ergi_binary *binary);

#endif
