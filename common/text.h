/* Strings, trusted or not. The caller frees every `char *` that is returned. None is NULL. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include "common/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

char *text_format(const char *format, ...) PRINTF_LIKE(1);
char *text_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Bytes that are not UTF-8 become \xNN. */
char *text_valid_utf8(const char *text);

/* So do the characters that control a terminal or reorder its text. */
char *text_harmless(const char *text);

/* The same, but newlines and tabs stay. */
char *text_harmless_lines(const char *text);

/* Trimmed, with ASCII for typeset spaces, dashes, quotes and digits, and without what is invisible.
 */
char *text_plain(const char *text);

/* At most that many bytes of whole characters, and "…" if there were more. */
char *text_cut_short(const char *text, size_t bytes);

/* Short text, returned by value so that it can be an argument: spell_quantity(watts, "W").text */
typedef struct {
    char text[96];
} short_text;

short_text spell_quantity(double value, const char *unit);
/* "5.02 J ± 140 mJ", or the value alone if the error is NaN. */
short_text spell_with_error(double value, double error, const char *unit);

/* For sorting and searching: strcmp(), and the same for numbers, or structs that start with one. */
int compare_texts(const void *a, const void *b);
int compare_doubles(const void *a, const void *b);
int compare_int64(const void *a, const void *b);
/* For tdestroy(), where the tree does not own its items. */
void keep_item(void *item);

/* Columns on a terminal. */
size_t text_width(const char *text);

#endif
