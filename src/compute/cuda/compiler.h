/* What NVRTC and nvcc share. */
#ifndef ERGI_COMPUTE_CUDA_COMPILER_H
#define ERGI_COMPUTE_CUDA_COMPILER_H

#include "compute/ops.h"

/* The value of the option at `index` if that is `name`, and else NULL. The value may be in the next
 * string, which *index is then moved to. */
const char *ergi_option_value(const erg_program_source *source, size_t *index, const char *name);
const char *ergi_architecture_option(const erg_program_source *source, size_t *index);

static inline bool ergi_names_instance(const char *kernel) {
    return strchr(kernel, '<') != NULL;
}

/* Text that grows in memory, and must not move while it is open. */
typedef struct {
    FILE *stream;
    char *data;
    size_t size;
} ergi_output;

erg_status ergi_output_open(ergi_output *output);
/* Opens it with the image, ready for notes (base/image_notes.h). */
erg_status ergi_output_open_image(ergi_output *output, const char *image, size_t bytes);
/* Hands the bytes over if `status` is ERG_OK and all were written, and else frees them. */
erg_status ergi_output_close(ergi_output *output, erg_status status, ergi_binary *binary);

#endif
