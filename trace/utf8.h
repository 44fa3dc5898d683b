#ifndef ERGI_TRACE_UTF8_H
#define ERGI_TRACE_UTF8_H

#include <gpuerg/core.h>

enum { ERGI_UTF8_BYTES = 4 };

/* Writes one character, whatever the host's locale, and returns its bytes. */
static inline size_t ergi_utf8_encode(uint32_t code, char bytes[ERGI_UTF8_BYTES]) {
    static const unsigned char lead_bits[] = {0, 0xC0, 0xE0, 0xF0};
    code &= 0x1FFFFF;
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    size_t length = 0;
    bytes[length++] = (char)(lead_bits[following] | code >> 6 * following);
    while (following-- > 0)
        bytes[length++] = (char)(0x80 | (code >> 6 * following & 0x3F));
    return length;
}

#endif
