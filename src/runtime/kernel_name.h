/* From the name that a user gives a kernel to its symbol. */
#ifndef ERGI_RUNTIME_KERNEL_NAME_H
#define ERGI_RUNTIME_KERNEL_NAME_H

#include "runtime/objects.h"

/* "blas::scale" for "_ZN4blas5scaleIfEEvPT_"; any other symbol as it is. From malloc(). */
char *ergi_plain_name(const char *symbol);

/* *symbol is valid while the program and `name` are. A NULL name takes the only kernel. */
erg_status ergi_find_symbol(const erg_program *program, const char *name, const char **symbol);

#endif
