/* The type of a kernel's parameter, and which arguments suit it. */
#ifndef ERGI_MODEL_PARAMETER_TYPE_H
#define ERGI_MODEL_PARAMETER_TYPE_H

#include <gpuerg/kernel.h>

typedef struct {
    char name[ERG_NAME_SIZE]; /* "" for unknown */
    bool is_pointer;
    bool is_vector;
    erg_type element; /* of itself, of its vector, or of what it points to */
    size_t bytes;     /* of one that is no pointer, where its compiler was asked; else 0 */
} ergi_parameter_type;

/* From CUDA's or OpenCL's spelling, such as "float4 const*". */
ergi_parameter_type ergi_parameter_type_named(const char *name, size_t length);

/* With what the compiler says of a typedef or a struct. */
void ergi_parameter_type_resolve(ergi_parameter_type *type, erg_type element, size_t bytes);

/* Signs do not count, since they change no bits. */
bool ergi_parameter_type_takes(const ergi_parameter_type *type, erg_type given, bool is_buffer);

#endif
