/* From what the drivers say of a GPU to its architecture. */
#ifndef ERGI_MODEL_OCCUPANCY_PRODUCT_H
#define ERGI_MODEL_OCCUPANCY_PRODUCT_H

#include <gpuerg/occupancy.h>

/* `opencl_name` is CL_DEVICE_NAME, or "". */
erg_status ergi_spec_of_product(const erg_device_identity *identity, const erg_device_info *info,
                                const char *opencl_name, erg_gpu_spec *spec);

#endif
