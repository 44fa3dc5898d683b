#include "common/memory.h"

#include <stdbool.h>
#include <stdlib.h>

static void (*give_up)(void);

void on_out_of_memory(void (*call)(void)) {
    give_up = call;
}

void out_of_memory(void) {
    fputs("gpuerg: out of memory\n", stderr);
    if (give_up)
        give_up();
    exit(EXIT_FAILURE);
}

void *xalloc(size_t bytes) {
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        out_of_memory();
    return memory;
}

void *xresize(void *items, size_t count, size_t item_size) {
    void *resized = reallocarray(items, count ? count : 1, item_size);
    if (!resized)
        out_of_memory();
    return resized;
}

void *xgrow(void *items, size_t count, size_t item_size) {
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? xresize(items, 2 * count, item_size) : items;
}

void text_buffer_open(text_buffer *buffer) {
    buffer->stream = open_memstream(&buffer->text, &buffer->length);
    if (!buffer->stream)
        out_of_memory();
}

char *text_buffer_close(text_buffer *buffer) {
    if (ferror(buffer->stream) | fclose(buffer->stream) || !buffer->text)
        out_of_memory();
    return buffer->text;
}
