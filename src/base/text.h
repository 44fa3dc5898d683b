/* Text built piece by piece in the caller's buffer, cut where that ends; and tests of text that no
 * locale changes. */
#ifndef ERGI_BASE_TEXT_H
#define ERGI_BASE_TEXT_H

#include <gpuerg/core.h>

#include <locale.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char *data;
    size_t capacity;
    size_t length; /* of the whole text, also when it did not fit */
} ergi_text;

ergi_text ergi_text_start(char *data, size_t capacity);
void ergi_text_add(ergi_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Switches this thread to the C locale, and gives the one to go back to. */
erg_status ergi_enter_c_locale(locale_t *callers);
void ergi_leave_c_locale(locale_t callers);

/* Copies a string into a char array, cut to fit. */
#define ERGI_COPY_STRING(array, string)                                                            \
    snprintf(array, sizeof(array), "%.*s", (int)sizeof(array) - 1, string)

static inline bool ergi_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ergi_is_digit(char c) {
    return c >= '0' && c <= '9';
}

#endif
