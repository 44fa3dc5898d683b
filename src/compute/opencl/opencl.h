/* The OpenCL back end. */
#ifndef ERGI_COMPUTE_OPENCL_OPENCL_H
#define ERGI_COMPUTE_OPENCL_OPENCL_H

#include "compute/ops.h"
#include "vendor/opencl.h"

extern const ergi_compute_backend ergi_opencl_backend;

ergi_compute_device ergi_opencl_describe(ergi_cl_platform platform, ergi_cl_device device);

#endif
