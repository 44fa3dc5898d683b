/* Reads kernels' parameters from SPIR-V. Level Zero does not describe them, and its drivers take a
 * wrong argument in silence. */
#ifndef ERGI_COMPUTE_LEVEL_ZERO_SPIRV_H
#define ERGI_COMPUTE_LEVEL_ZERO_SPIRV_H

#include "compute/ops.h"

/* ERG_ERROR_COMPILE unless the words are a SPIR-V header and whole instructions. */
erg_status ergi_spirv_check(const uint32_t *words, size_t bytes);

typedef struct {
    bool known; /* false for an image or a sampler */
    ergi_argument_kind kind;
    size_t bytes; /* of a scalar or a vector; 0 for a struct */
} ergi_spirv_parameter;

/* The module has passed the check. Fills `parameters`, and returns true, if the kernel is there and
 * has exactly `count` of them. */
bool ergi_spirv_parameters(const uint32_t *words, size_t word_count, const char *kernel,
                           ergi_spirv_parameter *parameters, size_t count);

#endif
