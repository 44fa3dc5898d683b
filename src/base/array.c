#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool ergi_array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed > SIZE_MAX / 2 / item_size)
        return false;
    size_t grown = *capacity ? *capacity : 8;
    while (grown < needed)
        grown *= 2;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, grown * item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return true; /* NOLINT(clang-analyzer-unix.Malloc): stored through `items`. */
}

void ergi_array_drop_front(void *items, size_t *count, size_t dropped, size_t item_size) {
    if (dropped == 0)
        return;
    *count -= dropped;
    memmove(items, (char *)items + dropped * item_size, *count * item_size);
}
