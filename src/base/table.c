#include "base/table.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

struct ergi_table_slot {
    uint64_t hash;
    uint32_t value;
};

static struct ergi_table_slot *slot_of(const ergi_table *table, uint64_t hash) {
    size_t mask = table->capacity - 1;
    size_t index = (hash ^ hash >> 32) & mask;
    while (table->slots[index].value && table->slots[index].hash != hash)
        index = (index + 1) & mask;
    return &table->slots[index];
}

static bool grow(ergi_table *table) {
    ergi_table grown = {.capacity = table->capacity ? 2 * table->capacity : 16,
                        .count = table->count};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].value)
            *slot_of(&grown, table->slots[i].hash) = table->slots[i];
    free(table->slots);
    *table = grown;
    return true;
}

uint32_t ergi_table_get(const ergi_table *table, uint64_t hash) {
    return table->capacity ? slot_of(table, hash)->value : 0;
}

bool ergi_table_set(ergi_table *table, uint64_t hash, uint32_t value) {
    if (2 * table->count >= table->capacity && !grow(table))
        return false;
    struct ergi_table_slot *slot = slot_of(table, hash);
    table->count += !slot->value;
    *slot = (struct ergi_table_slot){hash, value};
    return true;
}

uint64_t ergi_hash_text(const char *text) {
    return ergi_hash(ERGI_HASH_START, text, strlen(text));
}
