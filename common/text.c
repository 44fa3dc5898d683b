#include "common/text.h"

#include <gpuerg/energy.h>
#include <gpuerg_private.h>

#include <locale.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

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
static size_t decode(const char *text, uint32_t *character) {
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)text[0];
    *character = lead;
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead > 0xf4)
        return 0;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint32_t value = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text[i] & 0x3f);
    }
    if (value < least_of_length[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    *character = value;
    return length;
}

static bool is_anything(uint32_t character) {
    (void)character;
    return true;
}

static bool is_harmless(uint32_t character) {
    bool controls = character < 0x20 || (character >= 0x7f && character < 0xa0);
    bool reorders = (character >= 0x2028 && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    return !controls && !reorders;
}

static bool is_harmless_in_lines(uint32_t character) {
    return character == '\n' || character == '\t' || is_harmless(character);
}

static char *escape(const char *text, bool (*keeps)(uint32_t character)) {
    enum { ESCAPE_LENGTH = 4 };
    char *escaped = xalloc(strlen(text) * ESCAPE_LENGTH + 1);
    for (char *end = escaped; *text;) {
        uint32_t character;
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

char *text_cut_short(const char *text, size_t bytes) {
    size_t kept = strnlen(text, bytes);
    while (kept > 0 && (text[kept] & 0xc0) == 0x80)
        kept--;
    return text_format("%.*s%s", (int)kept, text, text[kept] ? "…" : "");
}

int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

short_text spell_quantity(double value, const char *unit) {
    short_text phrase;
    erg_quantity_describe(value, unit, phrase.text, sizeof phrase.text);
    return phrase;
}

static size_t character_width(uint32_t character) {
    /* The command itself stays in the C locale, which knows no wide characters. */
    static locale_t unicode;
    if (character < 0x300)
        return 1;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(unicode);
    int width = wcwidth((wchar_t)character);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text) {
    size_t width = 0;
    while (*text) {
        uint32_t character;
        size_t length = decode(text, &character);
        width += character_width(character);
        text += length ? length : 1;
    }
    return width;
}
