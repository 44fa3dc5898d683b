#include "model/statistics.h"
#include "runtime/objects.h"

#include <gpuerg/budget.h>

#include <math.h>
#include <string.h>

enum { MOST_SHAPES = 1024 };

static erg_range spelled_out(const erg_range *range) {
    erg_range whole = *range;
    for (int i = 1; i < 3; i++) {
        whole.grid[i] += whole.grid[i] == 0;
        whole.block[i] += whole.block[i] == 0;
    }
    return whole;
}

static ergi_shape_history *find(const erg_kernel *kernel, const erg_range *range) {
    erg_range whole = spelled_out(range);
    for (size_t i = 0; i < kernel->history.count; i++)
        if (memcmp(&kernel->history.items[i].range, &whole, sizeof whole) == 0)
            return &kernel->history.items[i];
    return NULL;
}

void ergi_kernel_remember(erg_kernel *kernel, const erg_range *range, double joules) {
    if (isnan(joules))
        return;
    ergi_shape_history *shape = find(kernel, range);
    if (!shape) {
        if (kernel->history.count == MOST_SHAPES)
            ERGI_DROP_FRONT(&kernel->history, 1);
        if (!ERGI_PUSH(&kernel->history, (ergi_shape_history){.range = spelled_out(range)}))
            return;
        shape = &kernel->history.items[kernel->history.count - 1];
    }
    shape->joules[shape->count++ % ERGI_REMEMBERED_LAUNCHES] = joules;
}

erg_status erg_launch_predict(erg_kernel *kernel, const erg_range *range, double *joules) {
    ERGI_REQUIRE_HANDLE(kernel);
    ERGI_REQUIRE(range);
    ERGI_REQUIRE(joules);
    const ergi_shape_history *found = find(kernel, range);
    ergi_shape_history shape = found ? *found : (ergi_shape_history){0};
    size_t count = shape.count < ERGI_REMEMBERED_LAUNCHES ? shape.count : ERGI_REMEMBERED_LAUNCHES;
    *joules = ergi_median(shape.joules, count);
    return ERG_OK;
}
