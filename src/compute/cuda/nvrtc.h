#ifndef ERGI_COMPUTE_CUDA_NVRTC_H
#define ERGI_COMPUTE_CUDA_NVRTC_H

#include "compute/ops.h"
#include "vendor/nvrtc.h"

/* As ergi_cuda_compile(), through NVRTC alone. `architecture` replaces any in the options. */
erg_status ergi_nvrtc_compile(const ergi_nvrtc *nvrtc, const erg_program_source *source,
                              const char *architecture, ergi_binary *binary);

#endif
