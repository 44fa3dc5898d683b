#include "store/carbon/numbers.h"

#include "common/text.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool cli_is_missing_number(const char *text) {
    static const char *const words[] = {"", "-", "--", "na", "n/a", "nan", "nd", "null", "none"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return *text == '#';
}

/* The length of the separator of thousands that starts `text`, or 0. */
static size_t separator_length(const char *text, char mark) {
    const char *const separators[] = {
        mark == '.' ? "," : ".", " ", "'", "\xa0", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        size_t length = strlen(separators[i]);
        if (strncmp(text, separators[i], length) == 0 && strspn(text + length, "0123456789") == 3)
            return length;
    }
    return 0;
}

double cli_parse_decimal(const char *text, char mark) {
    text += *text == '+';
    char plain[64];
    size_t length = 0;
    bool is_whole_part = true;
    for (; *text && length < sizeof plain - 1; text++) {
        if (is_whole_part && length > 0 && length <= 3 && plain[0] != '0')
            text += separator_length(text, mark);
        if (*text != mark && (*text == '.' || *text == ','))
            return NAN;
        is_whole_part = is_whole_part && *text != mark;
        plain[length++] = (char)(*text == mark ? '.' : *text);
    }
    plain[length] = '\0';
    double value;
    char *rest;
    value = strtod(plain, &rest);
    return *text || rest == plain || *rest || !(value >= 0 && isfinite(value)) ? NAN : value;
}
