/* Allocations that do not fail: the command ends when memory runs out, in Jansson too. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <stddef.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Says so, calls what was last given to on_out_of_memory(), and exits. */
_Noreturn void out_of_memory(void);
void on_out_of_memory(void (*call)(void));

/* Zeroed. */
void *xalloc(size_t bytes) __attribute__((returns_nonnull));
void *xresize(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Makes room for one more after `count` items, in an array that has only ever grown this way. */
void *xgrow(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* A stream into memory. It must not move while it is open. */
typedef struct {
    FILE *stream;
    char *text;
    size_t length;
} text_buffer;

void text_buffer_open(text_buffer *buffer);
/* Returns the text, which the caller frees. */
char *text_buffer_close(text_buffer *buffer);

#endif
