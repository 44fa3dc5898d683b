#include "model/labels.h"

#include "base/error.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

void ergi_labels_free(ergi_labels *labels) {
    for (size_t i = 0; i < labels->in_order.count; i++)
        free(labels->in_order.items[i]);
    free(labels->in_order.items);
    free(labels->numbers.slots);
}

/* Keys are summed over nested labels, so like names must not give keys a like distance apart. */
static uint64_t key_of(const char *name, size_t length) {
    uint64_t hash = ergi_hash(ERGI_HASH_START, name, length);
    hash = (hash ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Also gives the hash under which the label is or belongs: its key, unless another name has that.
 */
static ergi_label *lookup(const ergi_labels *labels, const char *name, uint64_t *hash) {
    for (*hash = key_of(name, strlen(name));; ++*hash) {
        uint32_t number = ergi_table_get(&labels->numbers, *hash);
        ergi_label *label = number ? labels->in_order.items[number - 1] : NULL;
        if (!label || strcmp(label->name, name) == 0)
            return label;
    }
}

erg_status ergi_labels_intern(ergi_labels *labels, const char *name, ergi_label **label) {
    uint64_t hash;
    *label = lookup(labels, name, &hash);
    if (*label)
        return ERG_OK;
    if (strlen(name) > ERGI_MAX_LABEL_BYTES)
        return ERGI_INVALID("a label has %zu bytes; the limit is %d", strlen(name),
                            ERGI_MAX_LABEL_BYTES);
    if (labels->in_order.count >= ERGI_MAX_LABELS) {
        name = ERGI_OTHER_LABELS;
        *label = lookup(labels, name, &hash);
    }
    if (*label)
        return ERG_OK;
    size_t length = strlen(name);
    ergi_label *added = calloc(1, sizeof *added + length + 1);
    size_t number = labels->in_order.count + 1;
    if (!added || !ERGI_RESERVE(&labels->in_order, number) ||
        !ergi_table_set(&labels->numbers, hash, (uint32_t)number)) {
        free(added);
        return ERGI_OUT_OF_MEMORY();
    }
    added->key = key_of(name, length);
    memcpy(added->name, name, length + 1);
    *label = labels->in_order.items[labels->in_order.count++] = added;
    return ERG_OK;
}

erg_status ergi_labels_find(const ergi_labels *labels, const char *name, ergi_label **label) {
    *label = lookup(labels, name, &(uint64_t){0});
    return *label ? ERG_OK : ERGI_FAIL(ERG_ERROR_NOT_FOUND, "no span has the label \"%s\"", name);
}

erg_status ergi_labels_list(const ergi_labels *labels, const char **names, size_t capacity,
                            size_t *count) {
    ERGI_REQUIRE(count);
    if (capacity)
        ERGI_REQUIRE(names);
    *count = labels->in_order.count;
    for (size_t i = 0; i < *count && i < capacity; i++)
        names[i] = labels->in_order.items[i]->name;
    return ERG_OK;
}
