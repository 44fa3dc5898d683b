/* What the driver loads: PTX, a cubin or a fatbin. A NUL follows each image's last byte. */
#ifndef ERGI_COMPUTE_CUDA_IMAGE_H
#define ERGI_COMPUTE_CUDA_IMAGE_H

#include <gpuerg/core.h>

typedef enum { ERGI_IMAGE_TEXT, ERGI_IMAGE_CUBIN, ERGI_IMAGE_FATBIN } ergi_image_kind;

ergi_image_kind ergi_image_kind_of(const void *image, size_t bytes);

/* The driver is told no size, and would read past the end of a binary that was cut short. */
bool ergi_image_is_whole(const void *image, size_t bytes);

/* Visits the kernels of a whole image, and stops at a failure. A fatbin, which may be compressed,
 * shows none. */
typedef erg_status (*ergi_kernel_visitor)(void *user, const char *name, size_t length);
erg_status ergi_image_visit_kernels(const void *image, size_t bytes, ergi_kernel_visitor visit,
                                    void *user);

/* Likewise its `__constant__` variables. */
erg_status ergi_image_visit_constants(const void *image, size_t bytes, ergi_kernel_visitor visit,
                                      void *user);

#endif
