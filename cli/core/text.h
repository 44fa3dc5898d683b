/* Strings, trusted or not. The caller frees every `char *` that is returned. None is NULL: the
 * command ends when memory runs out, in Jansson too. */
#ifndef CLI_CORE_TEXT_H
#define CLI_CORE_TEXT_H

#include "core/message.h"

#include <stdarg.h>
#include <stddef.h>

#define CLI_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed. */
void *cli_allocate(size_t bytes) __attribute__((returns_nonnull));
void *cli_resize(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Makes room for one more after `count` items, in an array that has only ever grown this way. */
void *cli_grow(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

char *cli_format(const char *format, ...) CLI_PRINTF(1);
char *cli_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Bytes that are not UTF-8 become \xNN. */
char *cli_valid_utf8(const char *text);

/* So do the characters that control a terminal or reorder its text. */
char *cli_harmless(const char *text);

/* The same, but newlines and tabs stay. */
char *cli_harmless_lines(const char *text);

/* Columns on a terminal. */
size_t cli_text_width(const char *text);

#endif
