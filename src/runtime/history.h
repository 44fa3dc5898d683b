/* What a kernel's measured launches have used, for each shape of launch. */
#ifndef ERGI_RUNTIME_HISTORY_H
#define ERGI_RUNTIME_HISTORY_H

#include <gpuerg/kernel.h>

enum { ERGI_REMEMBERED_LAUNCHES = 5 };

typedef struct {
    erg_range range;
    size_t count;
    double joules[ERGI_REMEMBERED_LAUNCHES]; /* a ring */
} ergi_shape_history;

/* An unknown figure is dropped, and so is any when memory runs out. */
void ergi_kernel_remember(erg_kernel *kernel, const erg_range *range, double joules);

#endif
