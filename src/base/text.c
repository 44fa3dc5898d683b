#include "base/text.h"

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
