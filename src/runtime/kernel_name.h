/* From the name that a user gives a kernel to its symbol. */
#ifndef ERGI_RUNTIME_KERNEL_NAME_H
#define ERGI_RUNTIME_KERNEL_NAME_H

#include "base/symbol.h"
#include "runtime/objects.h"

/* *symbol is valid while the program and `name` are. A NULL name takes the only kernel. */
erg_status ergi_find_symbol(const erg_program *program, const char *name, const char **symbol);

#endif
