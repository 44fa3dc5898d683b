/* CUDA source to a cubin or PTX, through NVRTC. Needs no driver. */
#ifndef ERGI_COMPUTE_CUDA_COMPILE_H
#define ERGI_COMPUTE_CUDA_COMPILE_H

#include "compute/ops.h"
#include "vendor/nvrtc.h"

enum { ERGI_ARCHITECTURE_SIZE = 32 };

/* "sm_90" for capability 90, or for a GPU newer than the compiler its newest "compute_" one. */
erg_status ergi_nvrtc_architecture(const ergi_nvrtc *nvrtc, int capability,
                                   char architecture[ERGI_ARCHITECTURE_SIZE]);

/* A cubin for an "sm_" architecture, else PTX. One in the source's options goes first. */
erg_status ergi_nvrtc_compile(const ergi_nvrtc *nvrtc, const erg_program_source *source,
                              const char *architecture, ergi_binary *binary);

#endif
