/* Arrays that grow. */
#ifndef ERGI_BASE_ARRAY_H
#define ERGI_BASE_ARRAY_H

#include <gpuerg/core.h>

#define ERGI_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Starts as {0}; free(array.items) ends it. */
#define ERGI_ARRAY(type)                                                                           \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot take them. */            \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* `items` is the address of the array's pointer. False when memory runs out. */
bool ergi_array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);
void ergi_array_drop_front(void *items, size_t *count, size_t dropped, size_t item_size);

/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items may well be pointers. */
#define ERGI_ITEM_SIZE(array) sizeof(*(array)->items)

#define ERGI_RESERVE(array, needed)                                                                \
    ((needed) <= (array)->capacity ||                                                              \
     ergi_array_reserve(&(array)->items, &(array)->capacity, needed, ERGI_ITEM_SIZE(array)))

/* False when memory runs out. */
#define ERGI_PUSH(array, ...)                                                                      \
    (ERGI_RESERVE(array, (array)->count + 1) &&                                                    \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

#define ERGI_DROP_FRONT(array, dropped)                                                            \
    ergi_array_drop_front((array)->items, &(array)->count, dropped, ERGI_ITEM_SIZE(array))

#endif
