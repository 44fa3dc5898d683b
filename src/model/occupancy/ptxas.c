/* Reads what `ptxas -v` and `nvlink -v` say of each kernel, wherever that is in a build's log:
 *
 *   ptxas info    : Compiling entry function 'scale' for 'sm_90'
 *   ptxas info    : Used 10 registers, used 1 barriers, 4000 bytes smem
 *   nvlink info    : Function properties for 'scale': (target: sm_90)
 *   nvlink info    : used 187 registers, used 1 barriers, 0 stack, 5024 bytes smem
 *
 * A log that was copied may be wrapped anywhere, so lines mean nothing here. Since a missing figure
 * stands for 0, one that cannot be placed is an error. */
#include "base/error.h"
#include "base/text.h"
#include "model/occupancy/linking.h"
#include "model/occupancy/listing.h"

#include <limits.h>
#include <stdlib.h>

#define BLANKS " \t\r\n"

typedef struct {
    erg_listing *listing;
    char *at;
    erg_listed_kernel kernel;
    const char *heading; /* of a kernel whose figures are yet to come */
} reader;

/* The length of a character that stands for *plain, which is 0 for one that takes no room. */
static size_t typographic_length(const char *text, char *plain) {
    static const struct {
        const char *start;
        unsigned char first, last;
        char plain;
    } characters[] = {{"\xc2", 0xa0, 0xa0, ' '},      {"\xc2", 0xad, 0xad, 0},
                      {"\xe1\x9a", 0x80, 0x80, ' '},  {"\xe2\x80", 0x80, 0x8a, ' '},
                      {"\xe2\x80", 0x8b, 0x8f, 0},    {"\xe2\x80", 0x98, 0x99, '\''},
                      {"\xe2\x80", 0xa8, 0xa9, '\r'}, {"\xe2\x80", 0xaf, 0xaf, ' '},
                      {"\xe2\x81", 0x9f, 0x9f, ' '},  {"\xe2\x81", 0xa0, 0xa0, 0},
                      {"\xe3\x80", 0x80, 0x80, ' '},  {"\xef\xbb", 0xbf, 0xbf, 0}};
    *plain = 0;
    if (text[0] == '\x1b' && text[1] == '[') { /* a colour */
        size_t end = 2 + strspn(text + 2, "0123456789;");
        return text[end] == 'm' || text[end] == 'K' ? end + 1 : 0;
    }
    for (size_t i = 0; text[0] & 0x80 && i < ERGI_COUNT_OF(characters); i++) {
        if (!ergi_starts_with(text, characters[i].start))
            continue;
        size_t length = strlen(characters[i].start);
        unsigned char last = (unsigned char)text[length];
        if (last >= characters[i].first && last <= characters[i].last) {
            *plain = characters[i].plain;
            return length + 1;
        }
    }
    return 0;
}

static void make_plain(char *text, size_t bytes) {
    char *to = text;
    for (const char *from = text; from < text + bytes;) {
        char plain;
        size_t length = typographic_length(from, &plain);
        if (!length)
            plain = (char)(*from ? *from : '\r');
        if (plain)
            *to++ = plain;
        from += length ? length : 1;
    }
    *to = '\0';
}

static erg_status refuse(const reader *self, const char *place, const char *cause) {
    size_t number = 1;
    const char *line = self->listing->strings;
    for (const char *end; (end = memchr(line, '\n', (size_t)(place - line))); line = end + 1)
        number++;
    int length = (int)strcspn(place, "\r\n");
    return ERGI_INVALID("line %zu, at \"%.*s\": %s", number, length < 100 ? length : 100, place,
                        cause);
}

/* Passes the words if they come next, with blanks anywhere among their letters. */
static bool take(reader *self, const char *words) {
    char *at = self->at;
    for (; *words; words++) {
        if (*words == ' ')
            continue;
        at += strspn(at, BLANKS);
        if (*at++ != *words)
            return false;
    }
    self->at = at;
    return true;
}

/* A line may break among the digits, but a space there would make it two numbers. */
static bool take_number(reader *self, int *value) {
    char *at = self->at + strspn(self->at, BLANKS);
    if (!ergi_is_digit(*at))
        return false;
    int64_t number = 0;
    for (; ergi_is_digit(*at) && number <= INT_MAX; at += 1 + strspn(at + 1, "\r\n"))
        number = number * 10 + (*at - '0');
    if (number > INT_MAX)
        return false;
    *value = (int)number;
    self->at = at;
    return true;
}

/* What comes before `closer`, closed up in place. Its line breaks move to its end, to be counted.
 */
static const char *take_until(reader *self, char closer) {
    char *start = self->at, *to = start, *end = strchr(start, closer);
    if (!end)
        return NULL;
    size_t breaks = 0;
    for (const char *from = start; from < end; from++) {
        breaks += *from == '\n';
        if (!strchr(BLANKS, *from))
            *to++ = *from;
    }
    *to++ = '\0';
    memset(to, ' ', (size_t)(end + 1 - to));
    memset(to, '\n', breaks);
    self->at = end + 1;
    return start;
}

static erg_status read_heading(reader *self, const char *start) {
    if (self->heading)
        return refuse(self, self->heading,
                      "another kernel starts before this one's registers; if the lines of a "
                      "parallel build are mixed, keep them apart with `make -O`");
    self->heading = start;
    const char *name = take_until(self, '\''), *architecture = "";
    if (name && take(self, "for '"))
        architecture = take_until(self, '\'');
    else if (name && take(self, ": (target:"))
        architecture = take_until(self, ')');
    if (!name || !architecture)
        return refuse(self, start, "it is cut short");
    self->kernel.name = name;
    ERGI_COPY_STRING(self->kernel.architecture, architecture);
    return ERG_OK;
}

/* A figure that does not bear on occupancy. Any unknown one has to be whole within its line. */
static bool take_other_figure(reader *self) {
    static const char *const known[] = {"bytes lmem", "bytes gmem", "bytes cumulative stack size",
                                        "stack",      "textures",   "surfaces",
                                        "samplers"};
    int bank;
    if (take(self, "bytes cmem["))
        return take_number(self, &bank) && take(self, "]");
    for (size_t i = 0; i < ERGI_COUNT_OF(known); i++)
        if (take(self, known[i]))
            return true;
    char *label = self->at + strspn(self->at, " ");
    size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz ");
    self->at = label + length;
    while (length && label[length - 1] == ' ')
        length--;
    return strchr(",(\r\n", *self->at) && strncmp(label, "bytes smem", length) != 0 &&
           strncmp(label, "barriers", length) != 0 && !memmem(label, length, "smem", 4);
}

static erg_status read_figures(reader *self, const char *start) {
    erg_listed_kernel *kernel = &self->kernel;
    while (take(self, ",")) {
        take(self, "used");
        int count;
        bool is_read = take_number(self, &count);
        if (is_read && take(self, "bytes smem"))
            kernel->static_shared_bytes = count;
        else if (is_read && take(self, "barriers"))
            kernel->barriers = count;
        else if (!is_read || !take_other_figure(self))
            return refuse(self, start, "cannot read the figures after the registers");
    }
    /* Only nvlink writes "used" in lower case. */
    kernel->may_include_reserve = *start == 'u';
    ERGI_TRY(ergi_listing_add_kernel(self->listing, kernel));
    *kernel = ergi_listed_kernel_start();
    self->heading = NULL;
    return ERG_OK;
}

static erg_status read_usage(reader *self, const char *start) {
    int count;
    char *after_word = self->at;
    bool has_count = take_number(self, &count);
    if (has_count && take(self, "register")) {
        self->at += take(self, "s,") ? -1 : *self->at == 's';
        self->kernel.registers = count;
        return read_figures(self, start);
    }
    if (has_count && take(self, "barriers"))
        return refuse(self, start, "these barriers are of no kernel; is the line broken?");
    const char *label = *start == 'U' ? memmem(start, strnlen(start, 48), " register", 9) : NULL;
    if (label && !memchr(start, '\n', (size_t)(label - start)))
        return refuse(self, start, "cannot read the number of registers");
    self->at = after_word;
    return ERG_OK;
}

static erg_status read_next(reader *self) {
    const char *start = self->at;
    if (take(self, "Compiling entry function '") || take(self, "Function properties for '"))
        return read_heading(self, start);
    if (take(self, "Used") || take(self, "used"))
        return read_usage(self, start);
    if (take(self, "bytes smem"))
        return refuse(self, start, "this shared memory is of no kernel; is the line broken?");
    self->at++;
    return ERG_OK;
}

erg_status ergi_listing_read_ptxas(erg_listing *listing, const char *text, size_t bytes) {
    ERGI_TRY(ergi_listing_keep_strings(listing, text, bytes));
    if (ergi_starts_with(listing->strings, "\xff\xfe") ||
        ergi_starts_with(listing->strings, "\xfe\xff"))
        return ERGI_INVALID("this is UTF-16: save it as UTF-8");
    make_plain(listing->strings, bytes);
    reader self = {listing, listing->strings, ergi_listed_kernel_start(), NULL};
    while (*(self.at += strcspn(self.at, "CFUub")))
        ERGI_TRY(read_next(&self));
    if (self.heading)
        return refuse(&self, self.heading, "the log ends before this kernel's registers");
    if (listing->kernels.count == 0)
        return ERGI_INVALID("this is neither a cubin nor the output of `nvcc -Xptxas -v`: no line "
                            "says \"Used N registers\"");
    return ergi_listing_prefer_linked(listing);
}
