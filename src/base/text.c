#include "base/text.h"

#include "base/error.h"

#include <stdarg.h>

ergi_text ergi_text_start(char *data, size_t capacity) {
    if (data && capacity)
        data[0] = '\0';
    return (ergi_text){.data = data, .capacity = data ? capacity : 0};
}

void ergi_text_add(ergi_text *text, const char *format, ...) {
    size_t room = text->length < text->capacity ? text->capacity - text->length : 0;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(room ? text->data + text->length : NULL, room, format, arguments);
    va_end(arguments);
    if (length > 0)
        text->length += (size_t)length;
}

erg_status ergi_enter_c_locale(locale_t *callers) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return ERGI_OUT_OF_MEMORY();
    *callers = uselocale(plain);
    return ERG_OK;
}

void ergi_leave_c_locale(locale_t callers) {
    freelocale(uselocale(callers));
}
