#include "analysis/names.h"

#include "analysis/demangle.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_word(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

/* Past the bracket that closes the one at `text`. */
static const char *skip_brackets(const char *text) {
    int depth = 0;
    do {
        depth += (strchr("({<", *text) != NULL) - (strchr(")}>", *text) != NULL);
        text++;
    } while (depth > 0 && *text);
    return text;
}

/* To the end of the template argument that `text` is in. */
static const char *skip_argument(const char *text) {
    while (*text && *text != ',' && *text != '>')
        text = strchr("({<", *text) ? skip_brackets(text) : text + 1;
    return text;
}

char *name_shorten(const char *name) {
    static const char return_type[] = "void ";
    char *text = xalloc(strlen(name) + 1);
    size_t length = 0;
    const char *next = name;
    if (strncmp(next, return_type, strlen(return_type)) == 0)
        next += strlen(return_type);
    while (*next) {
        bool follows_name = length > 0 && (is_in_word(text[length - 1]) || text[length - 1] == '>');
        if (*next == '(' || *next == '{') {
            /* A lambda is known by the function that holds it. */
            next = follows_name ? skip_argument(next) : skip_brackets(next);
        } else if (next[0] == ':' && next[1] == ':' && !(follows_name && text[length - 1] == '>')) {
            while (length > 0 && is_in_word(text[length - 1]))
                length--;
            next += 2;
        } else if (next[0] == ' ' && next[1] == '>') {
            next++;
        } else {
            text[length++] = *next++;
        }
    }
    text[length] = '\0';
    return length > 0 ? text : memcpy(text, name, strlen(name) + 1);
}

char *name_fit(const char *name, size_t bytes) {
    if (strlen(name) <= bytes)
        return text_format("%s", name);
    /* In PyTorch's elementwise kernels, all from here on is about addressing. */
    const char *dull = strstr(name, ", array<char*");
    const char *mark = dull ? ", …>" : "", *end = dull ? dull : strchr(name, '\0');
    bytes -= text_width(mark);
    if ((size_t)(end - name) <= bytes)
        return text_format("%.*s%s", (int)(end - name), name, mark);
    const char *tail = end - (bytes - bytes / 3);
    while ((*tail & 0xc0) == 0x80)
        tail++;
    char *head = text_cut_short(name, bytes / 3);
    char *fitted = text_format("%s%.*s%s", head, (int)(end - tail), tail, mark);
    free(head);
    return fitted;
}

char *name_of_symbol(const char *symbol) {
    char *name = name_demangle(symbol);
    char *short_name = name_shorten(name);
    free(name);
    return short_name;
}
