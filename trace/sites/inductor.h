/* Gives the kernels of torch.compile their origins, by running inductor.py in the program. */
#ifndef ERGI_TRACE_SITES_INDUCTOR_H
#define ERGI_TRACE_SITES_INDUCTOR_H

#include "sites/cpython.h"

/* Generated code keeps its next kernel's origin in a variable of this name. */
#define ERGI_INDUCTOR_VARIABLE "_gpuerg_origin"

/* Once, from within the compiler. It takes the GIL. The function gives the calling thread's
 * innermost module, or NULL. */
void ergi_inductor_attach(ergi_py_object *(*running_module)(void));

#endif
