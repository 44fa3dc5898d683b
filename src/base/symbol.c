#include "base/symbol.h"

#include "base/image_notes.h"
#include "base/text.h"

#include <stdlib.h>

/* A symbol can refer to its own parts, so a short one can spell a name of any length. */
enum { MOST_PARTS = 256, MOST_DEPTH = 32 };

typedef struct {
    const char *at;
    ergi_text text;
    /* What "S_", "S0_" and so on stand for, as places in the text. */
    struct {
        size_t start, end;
    } parts[MOST_PARTS];
    size_t part_count;
    /* And "T_", "T0_" and so on. */
    struct {
        size_t start, end;
    } arguments[MOST_PARTS];
    size_t argument_count;
    int depth;
    bool is_plain; /* stop at the template arguments */
} reader;

static bool take(reader *self, char letter) {
    bool is_next = *self->at == letter;
    self->at += is_next;
    return is_next;
}

static bool put(reader *self, const char *text, size_t length) {
    if (self->text.length + length >= self->text.capacity)
        return false;
    memmove(self->text.data + self->text.length, text, length);
    self->text.length += length;
    self->text.data[self->text.length] = '\0';
    return true;
}

static bool put_word(reader *self, const char *word) {
    return put(self, word, strlen(word));
}

static bool remember(reader *self, size_t start) {
    if (self->part_count == MOST_PARTS)
        return false;
    self->parts[self->part_count].start = start;
    self->parts[self->part_count++].end = self->text.length;
    return true;
}

static bool read_identifier(reader *self, size_t start) {
    take(self, 'L'); /* static */
    char *word;
    size_t length = ergi_is_digit(*self->at) ? strtoul(self->at, &word, 10) : 0;
    if (length == 0 || strnlen(word, length) < length)
        return false;
    self->at = word + length;
    /* An anonymous namespace, and the one in which nvcc puts what is static. */
    if (ergi_starts_with(word, "_GLOBAL__N") || ergi_starts_with(word, "_INTERNAL_"))
        return true;
    return (self->text.length == start || put_word(self, "::")) && put(self, word, length);
}

static bool read_reference(reader *self) {
    if (take(self, 't'))
        return put_word(self, "std");
    size_t digits = strspn(self->at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (digits > 2 || self->at[digits] != '_')
        return false;
    size_t index = digits ? strtoul(self->at, NULL, 36) + 1 : 0;
    self->at += digits + 1;
    return index < self->part_count && put(self, self->text.data + self->parts[index].start,
                                           self->parts[index].end - self->parts[index].start);
}

static bool read_template_parameter(reader *self) {
    char *end = (char *)self->at;
    size_t index = ergi_is_digit(*end) ? strtoul(self->at, &end, 10) + 1 : 0;
    self->at = end;
    return take(self, '_') && index < self->argument_count &&
           put(self, self->text.data + self->arguments[index].start,
               self->arguments[index].end - self->arguments[index].start);
}

/* Together they make one part. NULL for none. */
static const char *read_qualifiers(reader *self) {
    bool is_restricted = take(self, 'r'), is_volatile = take(self, 'V');
    if (take(self, 'K'))
        return is_volatile ? " const volatile" : " const";
    return is_volatile ? " volatile" : is_restricted ? "" : NULL;
}

/* NOLINTBEGIN(misc-no-recursion): MOST_DEPTH bounds it. */
static bool read_arguments(reader *self);

/* Each prefix of a name can be referred to, unless it is itself a reference. */
static bool read_name(reader *self) {
    size_t start = self->text.length;
    bool is_nested = take(self, 'N');
    bool is_whole = self->at[0] == 'S' && self->at[1] != 't';
    if (take(self, 'S') && !read_reference(self))
        return false;
    while (is_nested ? !take(self, 'E') : !is_whole || *self->at == 'I') {
        bool has_arguments = take(self, 'I');
        if (has_arguments && self->is_plain)
            return true;
        bool is_read = has_arguments
                           ? put_word(self, "<") && read_arguments(self) && put_word(self, ">")
                           : read_identifier(self, start);
        if (!is_read || !remember(self, start))
            return false;
        if (has_arguments && !is_nested)
            break;
        is_whole = true;
    }
    return true;
}

static const char *built_in_type(char letter) {
    /* clang-format off */
    static const char *const types['z' + 1] = {
        ['a'] = "signed char", ['b'] = "bool", ['c'] = "char", ['d'] = "double",
        ['e'] = "long double", ['f'] = "float", ['h'] = "unsigned char", ['i'] = "int",
        ['j'] = "unsigned int", ['l'] = "long", ['m'] = "unsigned long", ['n'] = "__int128",
        ['o'] = "unsigned __int128", ['s'] = "short", ['t'] = "unsigned short", ['v'] = "void",
        ['w'] = "wchar_t", ['x'] = "long long", ['y'] = "unsigned long long"};
    /* clang-format on */
    return letter >= 'a' && letter <= 'z' ? types[(int)letter] : NULL;
}

static bool read_type(reader *self) {
    const char *built_in = built_in_type(*self->at);
    if (built_in)
        return self->at++, put_word(self, built_in);
    size_t start = self->text.length;
    if (take(self, 'T'))
        return read_template_parameter(self) && remember(self, start);
    const char *suffix = take(self, 'P') ? "*" : read_qualifiers(self);
    bool is_read = ++self->depth < MOST_DEPTH &&
                   (suffix ? read_type(self) && put_word(self, suffix) && remember(self, start)
                           : read_name(self));
    self->depth--;
    return is_read;
}

static bool read_number(reader *self) {
    if (take(self, 'b'))
        return put_word(self, take(self, '1') ? "true" : "false") &&
               (take(self, '0'), take(self, 'E'));
    if (built_in_type(*self->at))
        self->at++;
    else if (!put_word(self, "(") || !read_type(self) || !put_word(self, ")")) /* an enum */
        return false;
    if (take(self, 'n') && !put_word(self, "-"))
        return false;
    const char *digits = self->at;
    self->at += strspn(digits, "0123456789");
    return put(self, digits, (size_t)(self->at - digits)) && take(self, 'E');
}

static bool read_argument(reader *self, bool is_numbered) {
    size_t start = self->text.length;
    bool is_read = take(self, 'L') ? read_number(self) : read_type(self);
    if (is_numbered && self->argument_count < MOST_PARTS) {
        self->arguments[self->argument_count].start = start;
        self->arguments[self->argument_count++].end = self->text.length;
    }
    return is_read;
}

static bool read_arguments(reader *self) {
    size_t start = self->text.length;
    /* Those of the function itself, up to a pack. */
    bool is_numbered = self->depth == 0;
    self->argument_count = is_numbered ? 0 : self->argument_count;
    for (size_t open_lists = 1; open_lists;) {
        is_numbered &= *self->at != 'J';
        if (take(self, 'J')) /* a pack */
            open_lists++;
        else if (take(self, 'E'))
            open_lists--;
        else if ((self->text.length > start && !put_word(self, ", ")) ||
                 !read_argument(self, is_numbered))
            return false;
    }
    return true;
}
/* NOLINTEND(misc-no-recursion) */

static bool demangle(const char *symbol, bool is_plain, char *name, size_t capacity) {
    /* In relocatable code, a static kernel's symbol follows a prefix that is its file's. */
    const char *inner = ergi_starts_with(symbol, "__nv_static_") ? strstr(symbol, "__Z") : NULL;
    symbol = inner ? inner + 1 : symbol;
    if (!ergi_starts_with(symbol, "_Z"))
        return false;
    reader self = {.at = symbol + 2, .text = ergi_text_start(name, capacity), .is_plain = is_plain};
    return (read_name(&self) || is_plain) && self.text.length > 0;
}

char *ergi_plain_name(const char *symbol) {
    size_t capacity = 2 * strlen(symbol) + 1;
    char *name = malloc(capacity);
    if (name && !demangle(symbol, true, name, capacity))
        snprintf(name, capacity, "%s", symbol);
    return name;
}

bool ergi_full_name(const char *symbol, char name[ERGI_FULL_NAME_SIZE]) {
    return demangle(symbol, false, name, ERGI_FULL_NAME_SIZE);
}

void ergi_parameter_list(const char *symbol, char list[ERGI_FULL_NAME_SIZE]) {
    list[0] = '\0';
    if (!ergi_starts_with(symbol, "_Z"))
        return;
    char all[ERGI_FULL_NAME_SIZE];
    reader self = {.at = symbol + 2, .text = ergi_text_start(all, sizeof all)};
    if (!read_name(&self) || self.part_count == 0)
        return;
    /* The function's own name is no part, and only a template's symbol has its result, void. */
    self.part_count--;
    take(&self, 'v');
    size_t start = self.text.length, end = start;
    while (*self.at && read_type(&self) && put_word(&self, "\n"))
        end = self.text.length;
    snprintf(list, ERGI_FULL_NAME_SIZE, "%.*s", (int)(end - start), all + start);
}

/* Spaces do not count, and neither does the "u" of "128u". */
static bool is_same_name(const char *name, const char *typed) {
    for (bool is_in_number = false, is_in_word = false;; name++, typed++) {
        name += strspn(name, " ");
        typed += is_in_number ? strspn(typed, "uUlL") : 0;
        typed += strspn(typed, " \t");
        if (*name != *typed || !*name)
            return *name == *typed;
        is_in_number = ergi_is_digit(*name) && !is_in_word;
        is_in_word = !is_in_number && !strchr("<,)-", *name);
    }
}

ergi_name_match ergi_match_name(const char *symbol, const char *typed, const char *notes) {
    if (strcmp(symbol, typed) == 0 || ergi_notes_have_kernel(notes, symbol, typed))
        return ERGI_MATCH_SYMBOL;
    char name[ERGI_FULL_NAME_SIZE];
    if (!demangle(symbol, !strchr(typed, '<'), name, sizeof name))
        return ERGI_MATCH_NONE;
    if (is_same_name(name, typed + (ergi_starts_with(typed, "::") ? 2 : 0)))
        return ERGI_MATCH_NAME;
    const char *arguments = strchrnul(name, '<');
    for (const char *colons = name; (colons = strstr(colons, "::")) && colons < arguments;) {
        colons += 2;
        if (is_same_name(colons, typed))
            return ERGI_MATCH_UNQUALIFIED;
    }
    return ERGI_MATCH_NONE;
}
