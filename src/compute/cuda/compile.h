/* CUDA source to a cubin or PTX: through NVRTC, which is quick, or else nvcc. Needs no driver. */
#ifndef ERGI_COMPUTE_CUDA_COMPILE_H
#define ERGI_COMPUTE_CUDA_COMPILE_H

#include "compute/ops.h"

enum { ERGI_ARCHITECTURE_SIZE = 32 };

/* Plain data, which can be sent to another process. */
typedef struct {
    int driver_major; /* of CUDA; 0 for any */
    char architecture[ERGI_ARCHITECTURE_SIZE];
} ergi_cuda_target;

/* "sm_90" for capability 90, or for a GPU newer than NVRTC its newest "compute_" architecture. */
erg_status ergi_cuda_target_for(int driver_major, int capability, ergi_cuda_target *target);

/* Adds text that changes when one of the compilers does. */
void ergi_cuda_describe_target(const ergi_cuda_target *target, ergi_text *description);

/* A cubin for an "sm_" architecture, else PTX; one in the source's options goes first. It ends
 * with notes (base/image_notes.h). */
erg_status ergi_cuda_compile(const ergi_cuda_target *target, const erg_program_source *source,
                             ergi_binary *binary);

#endif
