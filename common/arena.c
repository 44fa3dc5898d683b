#include "common/arena.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static void **blocks;
static size_t block_count;
static void *texts; /* a search tree */

void *arena_keep(void *block) {
    blocks = xgrow(blocks, block_count, sizeof *blocks);
    return blocks[block_count++] = block;
}

void *arena_copy(const void *bytes, size_t count) {
    return arena_keep(memcpy(xalloc(count), bytes, count));
}

void *arena_grow(const void *items, size_t count, size_t item_size) {
    if (count & (count - 1))
        return (void *)items;
    void *grown = arena_keep(xresize(NULL, 2 * count, item_size));
    return count ? memcpy(grown, items, count * item_size) : grown;
}

const char *intern(const char *text) {
    if (!text || !*text)
        return "";
    char **found = tfind(text, &texts, compare_texts);
    if (!found && !(found = tsearch(arena_copy(text, strlen(text) + 1), &texts, compare_texts)))
        out_of_memory();
    return *found;
}

const char *intern_own(char *text) {
    const char *kept = intern(text);
    free(text);
    return kept;
}

void arena_release(void) {
    tdestroy(texts, keep_item);
    while (block_count > 0)
        free(blocks[--block_count]);
    free(blocks);
    texts = blocks = NULL;
}
