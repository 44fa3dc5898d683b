#include "bench/kernel_argument.h"

#include "common/text.h"
#include "core/parse.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HALF_MAX 65504.0

/* The IEEE 754 binary16 of a value within its range, by a rounding such as nearbyint or floor. */
static uint16_t half_bits(double value, double (*to_whole)(double)) {
    enum { FRACTION_BITS = 10, LEAST_EXPONENT = -14, SIGN = 0x8000 };
    double size = fabs(value);
    int exponent = size < ldexp(1, LEAST_EXPONENT) ? LEAST_EXPONENT : ilogb(size);
    /* The leading 1 of a normal number carries into the exponent's field, which completes it. */
    int significand = (int)to_whole(ldexp(size, FRACTION_BITS - exponent));
    int magnitude = ((exponent - LEAST_EXPONENT) << FRACTION_BITS) + significand;
    return (uint16_t)(magnitude | (signbit(value) ? SIGN : 0));
}

static void store_bits(char *element, size_t bytes, uint64_t bits) {
    size_t first = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof bits - bytes : 0;
    memcpy(element, (const char *)&bits + first, bytes);
}

static void store_real(char *element, size_t bytes, double value, double (*to_whole)(double)) {
    if (bytes == sizeof(double))
        memcpy(element, &value, bytes);
    else if (bytes == sizeof(float))
        memcpy(element, &(float){(float)value}, bytes);
    else
        store_bits(element, bytes, half_bits(value, to_whole));
}

static double largest_value(const cli_kernel_argument *argument) {
    size_t bytes = argument->element_bytes;
    if (argument->number_kind == CLI_FLOATING)
        return bytes == sizeof(double) ? DBL_MAX : bytes == sizeof(float) ? FLT_MAX : HALF_MAX;
    return ldexp(1, 8 * (int)bytes - (argument->number_kind == CLI_SIGNED)) - 1;
}

static const char *parse_real(const char *text, cli_kernel_argument *argument) {
    double value;
    bool is_negative = text[0] == '-';
    if (cli_parse_number(text + is_negative, &value) || value > largest_value(argument))
        return "a finite number that fits the type after '='";
    store_real(argument->constant, argument->element_bytes, is_negative ? -value : value,
               nearbyint);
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
static const char *parse_random(const char *text, cli_kernel_argument *argument) {
    bool is_real = argument->number_kind == CLI_FLOATING;
    argument->is_random = true;
    argument->random_limit = is_real ? 1 : 0;
    if (argument->kind != CLI_BUFFER)
        return "a number after '=', since only a buffer can be random";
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

static const char *parse_type(const char *name, cli_kernel_argument *argument) {
    static const struct {
        const char *name;
        cli_number_kind kind;
        size_t bytes;
    } types[] = {{"i8", CLI_SIGNED, 1},    {"i16", CLI_SIGNED, 2},   {"i32", CLI_SIGNED, 4},
                 {"i64", CLI_SIGNED, 8},   {"u8", CLI_UNSIGNED, 1},  {"u16", CLI_UNSIGNED, 2},
                 {"u32", CLI_UNSIGNED, 4}, {"u64", CLI_UNSIGNED, 8}, {"f16", CLI_FLOATING, 2},
                 {"f32", CLI_FLOATING, 4}, {"f64", CLI_FLOATING, 8}, {"local", CLI_UNSIGNED, 1}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(name, types[i].name) == 0) {
            argument->number_kind = types[i].kind;
            argument->element_bytes = types[i].bytes;
            return NULL;
        }
    }
    return "a type first: i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64 or local";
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
        return count ? parse_random("", argument)
                     : "a value, as in i32=1024, or a count, as in f32[1M]";
    if (strncmp(rest, "random", strlen("random")) == 0)
        return parse_random(rest + strlen("random"), argument);
    return argument->number_kind == CLI_FLOATING ? parse_real(rest, argument)
                                                 : parse_integer(rest, argument);
}

const char *cli_parse_kernel_argument(const char *text, cli_kernel_argument *argument) {
    *argument = (cli_kernel_argument){.text = text, .kind = CLI_SCALAR, .count = 1};
    char *copy = text_format("%s", text);
    const char *expected = parse_parts(copy, argument);
    free(copy);
    return expected;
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
            store_real(element, bytes, (double)(bits >> (64 - digits)) * step, floor);
        else
            store_bits(element, bytes, limit > 0 ? bits % (uint64_t)limit : bits);
    }
}
