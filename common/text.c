#include "common/text.h"

#include <gpuerg/energy.h>
#include <gpuerg_private.h>

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

char *text_vformat(const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

/* The length of the character that starts `text`, or 0 if that is not UTF-8. */
static size_t decode(const char *text, int32_t *character) {
    utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), character);
    return length > 0 ? (size_t)length : 0;
}

static bool is_anything(int32_t character) {
    (void)character;
    return true;
}

static bool is_harmless(int32_t character) {
    bool controls = character < 0x20 || (character >= 0x7f && character < 0xa0);
    bool reorders = (character >= 0x2028 && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    return !controls && !reorders;
}

static bool is_harmless_in_lines(int32_t character) {
    return character == '\n' || character == '\t' || is_harmless(character);
}

static char *escape(const char *text, bool (*keeps)(int32_t character)) {
    enum { ESCAPE_LENGTH = 4 };
    char *escaped = xalloc(strlen(text) * ESCAPE_LENGTH + 1);
    for (char *end = escaped; *text;) {
        int32_t character;
        size_t length = decode(text, &character);
        if (length && keeps(character)) {
            end = mempcpy(end, text, length);
            text += length;
        } else {
            end += snprintf(end, ESCAPE_LENGTH + 1, "\\x%02x", (unsigned char)*text++);
        }
    }
    return escaped;
}

char *text_valid_utf8(const char *text) {
    return escape(text, is_anything);
}

char *text_harmless(const char *text) {
    return escape(text, is_harmless);
}

char *text_harmless_lines(const char *text) {
    return escape(text, is_harmless_in_lines);
}

char *text_plain(const char *text) {
    char *valid = text_valid_utf8(text), *plain = valid;
    for (const char *next = valid; *next && plain == valid; next++)
        if (*next & 0x80 && utf8proc_map((uint8_t *)valid, 0, (uint8_t **)&plain,
                                         UTF8PROC_NULLTERM | UTF8PROC_COMPAT | UTF8PROC_COMPOSE |
                                             UTF8PROC_LUMP | UTF8PROC_IGNORE) < 0)
            out_of_memory();
    size_t start = strspn(plain, " \t"), end = strlen(plain);
    while (end > start && strchr(" \t", plain[end - 1]))
        end--;
    char *trimmed = text_format("%.*s", (int)(end - start), plain + start);
    free(plain == valid ? NULL : plain);
    free(valid);
    return trimmed;
}

char *text_cut_short(const char *text, size_t bytes) {
    size_t kept = strnlen(text, bytes);
    while (kept > 0 && (text[kept] & 0xc0) == 0x80)
        kept--;
    return text_format("%.*s%s", (int)kept, text, text[kept] ? "…" : "");
}

int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int compare_int64(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

void keep_item(void *item) {
    (void)item;
}

short_text spell_quantity(double value, const char *unit) {
    short_text phrase;
    erg_quantity_describe(value, unit, phrase.text, sizeof phrase.text);
    return phrase;
}

short_text spell_with_error(double value, double error, const char *unit) {
    if (isnan(error))
        return spell_quantity(value, unit);
    short_text phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.32s ± %.32s", spell_quantity(value, unit).text,
             spell_quantity(error, unit).text);
    return phrase;
}

size_t text_width(const char *text) {
    size_t width = 0;
    while (*text) {
        int32_t character;
        size_t length = decode(text, &character);
        width += length && character >= 0x300 ? (size_t)utf8proc_charwidth(character) : 1;
        text += length ? length : 1;
    }
    return width;
}
