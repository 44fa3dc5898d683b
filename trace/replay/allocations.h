/* The device memory that the program has allocated. Thread-safe. */
#ifndef ERGI_TRACE_REPLAY_ALLOCATIONS_H
#define ERGI_TRACE_REPLAY_ALLOCATIONS_H

#include "base/array.h"

typedef struct {
    uint64_t start;
    size_t bytes;
} ergi_extent;

typedef ERGI_ARRAY(ergi_extent) ergi_extents;

/* False when memory runs out. */
bool ergi_allocations_add(ergi_extent extent);

/* Forgets every allocation that it overlaps. */
void ergi_allocations_remove(ergi_extent extent);

bool ergi_allocations_contain(uint64_t pointer);

/* Appends them all. False when memory runs out. */
bool ergi_allocations_list(ergi_extents *list);

/* The bytes from `pointer` to the end of its extent, or 0. */
size_t ergi_extents_bytes_after(const ergi_extents *list, uint64_t pointer);

#endif
