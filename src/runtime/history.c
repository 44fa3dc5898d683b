#include "runtime/history.h"

#include "model/statistics.h"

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

static ergi_shape_history *find(const ergi_history *history, const erg_range *range) {
    erg_range whole = spelled_out(range);
    for (size_t i = 0; i < history->count; i++)
        if (memcmp(&history->items[i].range, &whole, sizeof whole) == 0)
            return &history->items[i];
    return NULL;
}

void ergi_history_add(ergi_history *history, const erg_range *range, double joules) {
    if (isnan(joules))
        return;
    ergi_shape_history *shape = find(history, range);
    if (!shape) {
        if (history->count == MOST_SHAPES)
            ERGI_DROP_FRONT(history, 1);
        if (!ERGI_PUSH(history, (ergi_shape_history){.range = spelled_out(range)}))
            return;
        shape = &history->items[history->count - 1];
    }
    shape->joules[shape->count++ % ERGI_REMEMBERED_LAUNCHES] = joules;
}

double ergi_history_median(const ergi_history *history, const erg_range *range) {
    const ergi_shape_history *found = find(history, range);
    ergi_shape_history shape = found ? *found : (ergi_shape_history){0};
    size_t count = shape.count < ERGI_REMEMBERED_LAUNCHES ? shape.count : ERGI_REMEMBERED_LAUNCHES;
    return ergi_median(shape.joules, count);
}
