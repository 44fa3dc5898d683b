/* The cubins in what a compiler or linker wrote: a cubin, a fat binary, an object, an archive, a
 * shared library or a program. */
#ifndef STORE_BINARY_H
#define STORE_BINARY_H

#include "store/fatbin.h"

/* By its first bytes. */
bool binary_is_known(const char *data, size_t bytes);

/* NULL, or the cause of a failure, which the caller frees. A file without GPU code adds nothing. */
char *binary_list_cubins(const char *data, size_t bytes, cubin_list *list);

#endif
