#include "replay/allocations.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ergi_extents allocations;

void ergi_allocations_remove(ergi_extent extent) {
    pthread_mutex_lock(&mutex);
    size_t kept = 0;
    for (size_t i = 0; i < allocations.count; i++) {
        ergi_extent known = allocations.items[i];
        if (known.start >= extent.start + extent.bytes || extent.start >= known.start + known.bytes)
            allocations.items[kept++] = known;
    }
    allocations.count = kept;
    pthread_mutex_unlock(&mutex);
}

bool ergi_allocations_add(ergi_extent extent) {
    if (extent.bytes == 0)
        return true;
    ergi_allocations_remove(extent);
    pthread_mutex_lock(&mutex);
    bool is_added = ERGI_PUSH(&allocations, extent);
    pthread_mutex_unlock(&mutex);
    return is_added;
}

bool ergi_allocations_contain(uint64_t pointer) {
    pthread_mutex_lock(&mutex);
    bool is_within = ergi_extents_bytes_after(&allocations, pointer) > 0;
    pthread_mutex_unlock(&mutex);
    return is_within;
}

bool ergi_allocations_list(ergi_extents *list) {
    pthread_mutex_lock(&mutex);
    bool is_whole = true;
    for (size_t i = 0; i < allocations.count && is_whole; i++)
        is_whole = ERGI_PUSH(list, allocations.items[i]);
    pthread_mutex_unlock(&mutex);
    return is_whole;
}

size_t ergi_extents_bytes_after(const ergi_extents *list, uint64_t pointer) {
    for (size_t i = 0; i < list->count; i++)
        if (pointer - list->items[i].start < list->items[i].bytes)
            return list->items[i].start + list->items[i].bytes - pointer;
    return 0;
}
