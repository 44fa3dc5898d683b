#include "compute/backend.h"
#include "compute/cuda/cuda.h"
#include "compute/opencl/opencl.h"

const ergi_compute_backend *const ergi_compute_backends[] = {
    &ergi_cuda_backend,
    &ergi_opencl_backend,
    NULL,
};
