/* Memory that lasts until arena_release(), for what a command line asks, and for the texts and
 * short lists in results. Whatever holds only those can be copied by assignment, and needs no
 * freeing. */
#ifndef COMMON_ARENA_H
#define COMMON_ARENA_H

#include "common/text.h"

/* Takes over a block from xalloc() or xgrow(), and returns it. */
void *arena_keep(void *block);
void *arena_copy(const void *bytes, size_t count);
/* xgrow() in the arena. */
void *arena_grow(const void *items, size_t count, size_t item_size);

/* The one copy of that text; "" for NULL. */
const char *intern(const char *text);
/* The same, and frees `text`. */
const char *intern_own(char *text);

void arena_release(void);

#endif
