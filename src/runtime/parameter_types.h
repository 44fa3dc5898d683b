/* The types of a kernel's parameters, as far as its symbol, its driver or its compiler tell. */
#ifndef ERGI_RUNTIME_PARAMETER_TYPES_H
#define ERGI_RUNTIME_PARAMETER_TYPES_H

#include "runtime/objects.h"

/* Learns them at the first call. *type is NULL where nothing is known. */
erg_status ergi_parameter_type_of(erg_kernel *kernel, unsigned index,
                                  const ergi_parameter_type **type);

#endif
