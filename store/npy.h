/* Arrays in files: NumPy's .npy, or else the bare bytes. */
#ifndef STORE_NPY_H
#define STORE_NPY_H

#include <gpuerg/kernel.h>

/* Both fill `count` elements of `element_bytes`, and return NULL, or the cause of a failure, which
 * the caller frees. The first gives them in the order of the array's rows, whatever its shape. */
char *npy_read(const char *path, erg_type type, size_t element_bytes, size_t count, char *elements);
char *raw_array_read(const char *path, size_t element_bytes, size_t count, char *elements);

#endif
