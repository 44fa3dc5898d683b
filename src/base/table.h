/* A hash table from 64-bit hashes to numbers other than 0. It starts as {0} and only grows, and
 * free(table.slots) ends it. */
#ifndef ERGI_BASE_TABLE_H
#define ERGI_BASE_TABLE_H

#include <gpuerg/core.h>

typedef struct {
    struct ergi_table_slot *slots;
    size_t capacity;
    size_t count;
} ergi_table;

/* 0 if it is absent. */
uint32_t ergi_table_get(const ergi_table *table, uint64_t hash);

/* False when memory runs out. */
bool ergi_table_set(ergi_table *table, uint64_t hash, uint32_t value);

uint64_t ergi_hash_text(const char *text);

#endif
