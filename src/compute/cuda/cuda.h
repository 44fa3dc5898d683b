/* The CUDA back end. */
#ifndef ERGI_COMPUTE_CUDA_CUDA_H
#define ERGI_COMPUTE_CUDA_CUDA_H

#include "compute/ops.h"
#include "vendor/cuda.h"

extern const ergi_compute_backend ergi_cuda_backend;

/* -1 where the driver does not know it. */
int ergi_cuda_attribute(int device, unsigned attribute);

#endif
