#include "bench/kernel_argument.h"

#include "common/text.h"
#include "core/parse.h"
#include "store/npy.h"

#include <gpuerg_private.h>

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HALF_MAX 65504.0
#define BFLOAT_MAX 0x1.fep127

/* The most that any framework takes as one parameter, or as constant memory. */
enum { MOST_STRUCT_BYTES = 65536 };

/* The bits of a real of 16, for a value within its range, by a rounding such as nearbyint or floor.
 */
static uint16_t short_real_bits(erg_type type, double value, double (*to_whole)(double)) {
    enum { SIGN = 0x8000 };
    int fraction_bits = type == ERG_TYPE_F16 ? 10 : 7;
    int least_exponent = type == ERG_TYPE_F16 ? -14 : -126;
    double size = fabs(value);
    int exponent = size < ldexp(1, least_exponent) ? least_exponent : ilogb(size);
    /* The leading 1 of a normal number carries into the exponent's field, which completes it. */
    int significand = (int)to_whole(ldexp(size, fraction_bits - exponent));
    int magnitude = ((exponent - least_exponent) << fraction_bits) + significand;
    return (uint16_t)(magnitude | (signbit(value) ? SIGN : 0));
}

static void store_bits(char *element, size_t bytes, uint64_t bits) {
    size_t first = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof bits - bytes : 0;
    memcpy(element, (const char *)&bits + first, bytes);
}

static void store_real(char *element, erg_type type, double value, double (*to_whole)(double)) {
    if (type == ERG_TYPE_F64)
        memcpy(element, &value, sizeof value);
    else if (type == ERG_TYPE_F32)
        memcpy(element, &(float){(float)value}, sizeof(float));
    else
        store_bits(element, sizeof(uint16_t), short_real_bits(type, value, to_whole));
}

static double largest_value(const cli_kernel_argument *argument) {
    switch (argument->type) {
    case ERG_TYPE_F64: return DBL_MAX;
    case ERG_TYPE_F32: return FLT_MAX;
    case ERG_TYPE_BF16: return BFLOAT_MAX;
    case ERG_TYPE_F16: return HALF_MAX;
    default:
        return ldexp(1, 8 * (int)argument->element_bytes - (argument->number_kind == CLI_SIGNED)) -
               1;
    }
}

static const char *parse_real(const char *text, cli_kernel_argument *argument) {
    double value;
    bool is_negative = text[0] == '-';
    if (cli_parse_number(text + is_negative, &value) || value > largest_value(argument))
        return "a finite number that fits the type, random or a .npy file after '='";
    store_real(argument->constant, argument->type, is_negative ? -value : value, nearbyint);
    return NULL;
}

/* Decimal, with K, M or G as a count has them, or hexadecimal. */
static bool parse_magnitude(const char *text, uint64_t *magnitude) {
    int64_t size;
    if (!cli_parse_size(text, &size)) {
        *magnitude = (uint64_t)size;
        return true;
    }
    char *end;
    errno = 0;
    *magnitude = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)text[0]) && !*end && !errno;
}

static const char *parse_integer(const char *text, cli_kernel_argument *argument) {
    bool is_signed = argument->number_kind == CLI_SIGNED;
    bool is_negative = is_signed && text[0] == '-';
    uint64_t largest = UINT64_MAX >> (64 - 8 * argument->element_bytes + is_signed);
    uint64_t magnitude;
    if (!parse_magnitude(text + is_negative, &magnitude) || magnitude > largest + is_negative)
        return "a whole number that fits the type after '='";
    store_bits(argument->constant, argument->element_bytes, is_negative ? -magnitude : magnitude);
    return NULL;
}

/* `text` follows "random". */
static const char *parse_random(char *text, cli_kernel_argument *argument) {
    bool is_real = argument->number_kind == CLI_FLOATING;
    argument->fill = CLI_FILL_RANDOM;
    argument->random_limit = is_real ? 1 : 0;
    if (argument->kind != CLI_BUFFER)
        return "a number after '=', since only a buffer can be random";
    char *seed = text;
    strsep(&seed, "@");
    if (seed && cli_parse_size(seed, &argument->seed))
        return "a whole number as the seed after '@'";
    if (!*text)
        return NULL;
    int64_t whole;
    if (text[0] == ':' && !cli_parse_size(text + 1, &whole))
        argument->random_limit = (double)whole;
    else if (text[0] != ':' || !is_real || cli_parse_number(text + 1, &argument->random_limit))
        argument->random_limit = 0;
    if (argument->random_limit <= 0 || argument->random_limit > largest_value(argument) + !is_real)
        return "random, or random:LIMIT with a limit above 0 that fits the type";
    return NULL;
}

/* A name is the kind of number, and then the bits. */
static const char *parse_type(const char *name, cli_kernel_argument *argument) {
    if (strcmp(name, "local") == 0)
        return NULL;
    for (erg_type type = ERG_TYPE_I8; erg_type_name(type); type++) {
        if (strcmp(name, erg_type_name(type)) != 0)
            continue;
        argument->type = type;
        argument->number_kind = *name == 'i'   ? CLI_SIGNED
                                : *name == 'u' ? CLI_UNSIGNED
                                               : CLI_FLOATING;
        argument->element_bytes = strtoul(name + strcspn(name, "0123456789"), NULL, 10) / 8;
        return NULL;
    }
    return "a type first: i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64 or local; or a "
           "struct, as in {f32=2,i32=0}";
}

static bool is_npy(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".npy") == 0;
}

/* `text` follows "[". */
static const char *parse_count(char *text, cli_kernel_argument *argument) {
    char *bracket = strchr(text, ']');
    if (!bracket || bracket[1])
        return "TYPE[COUNT]=FILL, as in f32[1M]=random";
    *bracket = '\0';
    int64_t count;
    if (cli_parse_size(text, &count) || count == 0 ||
        (uint64_t)count > PTRDIFF_MAX / argument->element_bytes)
        return "a count in the brackets, from 1, such as 4096 or 1M";
    argument->count = (size_t)count;
    argument->kind = CLI_BUFFER;
    return NULL;
}

static const char *parse_parts(char *rest, cli_kernel_argument *argument) {
    char *count = strsep(&rest, "=");
    const char *type = strsep(&count, "[");
    const char *expected = parse_type(type, argument);
    if (expected || (count && (expected = parse_count(count, argument))))
        return expected;
    if (strcmp(type, "local") == 0) {
        argument->kind = CLI_LOCAL;
        return count && !rest ? NULL : "local[BYTES]";
    }
    if (!rest)
        return count ? parse_random((char[]){""}, argument)
                     : "a value, as in i32=1024, or a count, as in f32[1M]";
    size_t prefix = strncmp(rest, "file:", strlen("file:")) == 0 ? strlen("file:") : 0;
    if (prefix || is_npy(rest)) {
        argument->fill = CLI_FILL_FILE;
        argument->path = strchr(argument->text, '=') + 1 + prefix;
        return NULL;
    }
    if (strncmp(rest, "random", strlen("random")) == 0)
        return parse_random(rest + strlen("random"), argument);
    return argument->number_kind == CLI_FLOATING ? parse_real(rest, argument)
                                                 : parse_integer(rest, argument);
}

static cli_kernel_argument blank_argument(const char *text) {
    return (cli_kernel_argument){
        .text = text, .number_kind = CLI_UNSIGNED, .element_bytes = 1, .count = 1, .seed = -1};
}

static const char *parse_plain(const char *text, cli_kernel_argument *argument) {
    *argument = blank_argument(text);
    char *copy = text_format("%s", text);
    const char *expected = parse_parts(copy, argument);
    free(copy);
    return expected;
}

uint64_t cli_argument_seed(const cli_kernel_argument *argument, size_t place) {
    return argument->seed >= 0 ? (uint64_t)argument->seed : place;
}

static void generate(const cli_kernel_argument *argument, size_t place, char *elements) {
    uint64_t state = cli_argument_seed(argument, place);
    if (argument->fill == CLI_FILL_RANDOM)
        cli_random_elements(argument, &state, elements, argument->count);
    for (size_t i = 0; argument->fill == CLI_FILL_CONSTANT && i < argument->count; i++)
        memcpy(elements + i * argument->element_bytes, argument->constant, argument->element_bytes);
}

static size_t round_up(size_t bytes, size_t alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

/* As C does: each member at a multiple of its element's size. `contents` may be NULL. `type`
 * becomes the members', if they have only one, since it may be meant for a vector. */
static const char *lay_out_struct(const char *text, size_t *bytes, erg_type *type, char *contents) {
    size_t length = strlen(text), alignment = 1;
    if (text[length - 1] != '}')
        return "a struct's members between braces, as in {f32=2,i32[4]=0}";
    char *copy = text_format("%.*s", (int)length - 2, text + 1), *rest = copy;
    const char *expected = NULL;
    *bytes = 0;
    for (size_t place = 0; rest && !expected; place++) {
        char *start = strsep(&rest, ","), *end = start + strlen(start);
        while (end > start && end[-1] == ' ')
            *--end = '\0';
        cli_kernel_argument member;
        expected = parse_plain(start + strspn(start, " "), &member);
        if (!expected && (member.kind == CLI_LOCAL || member.fill == CLI_FILL_FILE))
            expected = "numbers and arrays of them as a struct's members";
        *type = place == 0 || *type == member.type ? member.type : ERG_TYPE_UNKNOWN;
        size_t offset = round_up(*bytes, member.element_bytes);
        *bytes = offset + member.count * member.element_bytes;
        if (!expected && *bytes > MOST_STRUCT_BYTES)
            expected = "a struct within the limit of 64 KiB";
        if (!expected && contents)
            generate(&member, place, contents + offset);
        alignment = member.element_bytes > alignment ? member.element_bytes : alignment;
    }
    *bytes = round_up(*bytes, alignment);
    free(copy);
    return expected;
}

const char *cli_parse_kernel_argument(const char *text, cli_kernel_argument *argument) {
    if (text[0] != '{')
        return parse_plain(text, argument);
    *argument = blank_argument(text);
    argument->fill = CLI_FILL_STRUCT;
    return lay_out_struct(text, &argument->count, &argument->type, NULL);
}

char *cli_argument_contents(const cli_kernel_argument *argument, size_t place, char **contents) {
    *contents = xalloc(argument->count * argument->element_bytes);
    if (argument->fill == CLI_FILL_FILE)
        return is_npy(argument->path)
                   ? npy_read(argument->path, argument->type, argument->element_bytes,
                              argument->count, *contents)
                   : raw_array_read(argument->path, argument->element_bytes, argument->count,
                                    *contents);
    if (argument->fill == CLI_FILL_STRUCT)
        lay_out_struct(argument->text, &(size_t){0}, &(erg_type){0}, *contents);
    else
        generate(argument, place, *contents);
    return NULL;
}

/* SplitMix64, by Steele, Lea and Flood. */
static uint64_t next_random(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

void cli_random_elements(const cli_kernel_argument *argument, uint64_t *state, char *elements,
                         size_t count) {
    size_t bytes = argument->element_bytes;
    double limit = argument->random_limit;
    /* No more digits than the type has, so that none rounds up to the limit. */
    int digits = bytes == sizeof(double) ? DBL_MANT_DIG : FLT_MANT_DIG;
    double step = ldexp(limit, -digits);
    for (char *element = elements; element < elements + count * bytes; element += bytes) {
        uint64_t bits = next_random(state);
        if (argument->number_kind == CLI_FLOATING)
            store_real(element, argument->type, (double)(bits >> (64 - digits)) * step, floor);
        else
            store_bits(element, bytes, limit > 0 ? bits % (uint64_t)limit : bits);
    }
}
