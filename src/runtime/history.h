/* What a kernel's measured launches have used, for each shape of launch. */
#ifndef ERGI_RUNTIME_HISTORY_H
#define ERGI_RUNTIME_HISTORY_H

#include "base/array.h"

#include <gpuerg/kernel.h>

enum { ERGI_REMEMBERED_LAUNCHES = 5 };

typedef struct {
    erg_range range;
    size_t count;
    double joules[ERGI_REMEMBERED_LAUNCHES]; /* a ring */
} ergi_shape_history;

typedef ERGI_ARRAY(ergi_shape_history) ergi_history;

/* An unknown figure is dropped, and so is any when memory runs out. */
void ergi_history_add(ergi_history *history, const erg_range *range, double joules);

/* NaN for a shape that was never measured. */
double ergi_history_median(const ergi_history *history, const erg_range *range);

#endif
