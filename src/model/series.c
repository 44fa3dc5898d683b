#include "model/series.h"

#include "base/error.h"

#include <math.h>

erg_status ergi_series_append(ergi_series *series, ergi_point point) {
    if (point.time <= ergi_series_end(series))
        return ERG_OK;
    return ERGI_PUSH(series, point) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

double ergi_series_end(const ergi_series *series) {
    return series->count ? series->items[series->count - 1].time : -INFINITY;
}

size_t ergi_first_from(const void *items, size_t count, size_t item_size, double time) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (*(const double *)((const char *)items + middle * item_size) < time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
