#include "compute/backend.h"
#include "compute/cuda/cuda.h"
#include "compute/level_zero/level_zero.h"
#include "compute/opencl/opencl.h"

const ergi_compute_backend *const ergi_compute_backends[] = {
    &ergi_cuda_backend,
    &ergi_level_zero_backend,
    &ergi_opencl_backend,
    NULL,
};
