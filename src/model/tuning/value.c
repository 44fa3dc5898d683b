#include "model/tuning/value.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

static const char overflow[] = "overflows", by_zero[] = "divides by zero";
static const char digits[] = "0123456789";

/* Below this, a double holds every whole number. */
static const double exact_limit = 0x1p53;

/* The C locale is built in, so making and freeing it costs nothing and cannot fail. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t before) {
    freelocale(uselocale(before));
}

ergi_value ergi_value_read_number(const char *text) {
    const char *start = text + (*text == '-'), *end = start + strspn(start, digits);
    if (end == start && !(*end == '.' && ergi_is_digit(end[1])))
        return (ergi_value){0};
    ergi_value value = {.text = text};
    errno = 0;
    if (*end && strchr(".eE", *end)) {
        locale_t before = enter_c_locale();
        value.kind = ERGI_VALUE_REAL;
        value.real = strtod(text, (char **)&end);
        leave_c_locale(before);
    } else {
        value.whole = strtoll(text, NULL, 10);
        value.real = (double)value.whole;
    }
    value.kind = errno == ERANGE ? ERGI_VALUE_WORD : value.kind;
    value.length = (int)(end - text);
    return value;
}

ergi_value ergi_value_of_word(const char *text) {
    ergi_value number = ergi_value_read_number(text);
    return number.length && !text[number.length]
               ? number
               : (ergi_value){.kind = ERGI_VALUE_WORD, .length = (int)strlen(text), .text = text};
}

/* The fewest digits that read back as the same number, and a point, as Python writes them. */
static void write_real(double real, ergi_text *text) {
    char written[32];
    locale_t before = enter_c_locale();
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(written, sizeof written, "%.*g", precision, real);
        if (strtod(written, NULL) == real)
            break;
    }
    leave_c_locale(before);
    ergi_text_add(text, "%s%s", written, strpbrk(written, ".e") ? "" : ".0");
}

void ergi_value_write(const ergi_value *value, ergi_text *text) {
    if (value->text)
        ergi_text_add(text, "%.*s", value->length, value->text);
    else if (value->kind == ERGI_VALUE_WHOLE)
        ergi_text_add(text, "%" PRId64, value->whole);
    else
        write_real(value->real, text);
}

static const char *combine_words(ergi_operation operation, ergi_value *a, const ergi_value *b) {
    if (operation != ERGI_EQUAL && operation != ERGI_UNEQUAL)
        return "calculates with a word";
    bool is_same = a->text && b->text && a->length == b->length &&
                   memcmp(a->text, b->text, (size_t)a->length) == 0;
    *a = ergi_whole(is_same == (operation == ERGI_EQUAL));
    return NULL;
}

static void compare(ergi_operation operation, ergi_value *a, const ergi_value *b) {
    bool are_whole = a->kind == ERGI_VALUE_WHOLE && b->kind == ERGI_VALUE_WHOLE;
    bool is_less = are_whole ? a->whole < b->whole : a->real < b->real;
    bool is_more = are_whole ? a->whole > b->whole : a->real > b->real;
    switch (operation) {
    case ERGI_MIN: *a = is_more ? *b : *a; break;
    case ERGI_MAX: *a = is_less ? *b : *a; break;
    case ERGI_EQUAL: *a = ergi_whole(!is_less && !is_more); break;
    case ERGI_UNEQUAL: *a = ergi_whole(is_less || is_more); break;
    case ERGI_AT_MOST: *a = ergi_whole(!is_more); break;
    case ERGI_AT_LEAST: *a = ergi_whole(!is_less); break;
    default: *a = ergi_whole(operation == ERGI_LESS ? is_less : is_more);
    }
}

static const char *divide(ergi_operation operation, int64_t a, int64_t b, int64_t *result) {
    if (b == 0)
        return by_zero;
    if (a == INT64_MIN && b == -1)
        return overflow;
    bool was_rounded_up = a % b != 0 && (a < 0) != (b < 0);
    switch (operation) {
    case ERGI_FLOOR_DIVIDE: *result = a / b - was_rounded_up; break;
    case ERGI_CEIL_DIVIDE: *result = a / b + (a % b != 0 && !was_rounded_up); break;
    case ERGI_REMAINDER: *result = a % b; break;
    case ERGI_FLOOR_REMAINDER: *result = a % b + (was_rounded_up ? b : 0); break;
    default: *result = a / b;
    }
    return NULL;
}

static const char *shift(ergi_operation operation, int64_t a, int64_t b, int64_t *result) {
    if (b < 0 || b > 62)
        return "shifts by less than 0 or more than 62";
    *result = a >> b;
    return operation == ERGI_SHIFT_LEFT && __builtin_mul_overflow(a, INT64_C(1) << b, result)
               ? overflow
               : NULL;
}

static const char *raise_to(int64_t base, int64_t exponent, int64_t *result) {
    for (*result = 1; exponent > 0; exponent >>= 1)
        if (((exponent & 1) && __builtin_mul_overflow(*result, base, result)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return overflow;
    return exponent < 0 ? overflow : NULL;
}

static const char *combine_whole(ergi_operation operation, int64_t a, int64_t b, int64_t *result) {
    switch (operation) {
    case ERGI_ADD: return __builtin_add_overflow(a, b, result) ? overflow : NULL;
    case ERGI_SUBTRACT: return __builtin_sub_overflow(a, b, result) ? overflow : NULL;
    case ERGI_MULTIPLY: return __builtin_mul_overflow(a, b, result) ? overflow : NULL;
    case ERGI_ABS: return __builtin_mul_overflow(a, a < 0 ? -1 : 1, result) ? overflow : NULL;
    case ERGI_POWER: return raise_to(a, b, result);
    case ERGI_SHIFT_LEFT:
    case ERGI_SHIFT_RIGHT: return shift(operation, a, b, result);
    case ERGI_BIT_AND: *result = a & b; return NULL;
    case ERGI_BIT_OR: *result = a | b; return NULL;
    case ERGI_BIT_XOR: *result = a ^ b; return NULL;
    case ERGI_TRUNCATE:
    case ERGI_CEIL:
    case ERGI_FLOOR: *result = a; return NULL;
    default: return divide(operation, a, b, result);
    }
}

static double calculate(ergi_operation operation, double a, double b) {
    double rest = fmod(a, b);
    switch (operation) {
    case ERGI_ADD: return a + b;
    case ERGI_SUBTRACT: return a - b;
    case ERGI_MULTIPLY: return a * b;
    case ERGI_POWER: return pow(a, b);
    case ERGI_FLOOR_DIVIDE: return round((a - rest) / b) - (rest != 0 && (a < 0) != (b < 0));
    case ERGI_CEIL_DIVIDE: return ceil(a / b);
    case ERGI_REMAINDER: return rest;
    case ERGI_FLOOR_REMAINDER: return rest != 0 && (a < 0) != (b < 0) ? rest + b : rest;
    case ERGI_ABS: return fabs(a);
    case ERGI_TRUNCATE: return trunc(a);
    case ERGI_CEIL: return ceil(a);
    case ERGI_FLOOR: return floor(a);
    default: return a / b;
    }
}

static const char *combine_real(ergi_operation operation, ergi_value *a, double b) {
    if (operation >= ERGI_SHIFT_LEFT && operation <= ERGI_BIT_XOR)
        return "takes the bits of a number that is not whole";
    if (operation >= ERGI_DIVIDE && operation <= ERGI_FLOOR_REMAINDER && b == 0)
        return by_zero;
    bool needs_last_digit = operation >= ERGI_FLOOR_DIVIDE && operation != ERGI_ABS;
    double result = calculate(operation, a->real, b);
    if (!isfinite(result) || (needs_last_digit && fabs(a->real) >= exact_limit))
        return overflow;
    *a = operation >= ERGI_TRUNCATE ? ergi_whole((int64_t)result)
                                    : (ergi_value){.kind = ERGI_VALUE_REAL, .real = result};
    return NULL;
}

const char *ergi_value_combine(ergi_operation operation, ergi_value *a, const ergi_value *b) {
    if (a->kind == ERGI_VALUE_WORD || b->kind == ERGI_VALUE_WORD)
        return combine_words(operation, a, b);
    if (operation <= ERGI_MAX) {
        compare(operation, a, b);
        return NULL;
    }
    if (a->kind == ERGI_VALUE_REAL || b->kind == ERGI_VALUE_REAL || operation == ERGI_TRUE_DIVIDE)
        return combine_real(operation, a, b->real);
    int64_t result = 0;
    const char *fault = combine_whole(operation, a->whole, b->whole, &result);
    /* Python's powers have no limit, and as a real one can still be compared. */
    if (fault && operation == ERGI_POWER)
        return combine_real(operation, a, b->real);
    *a = ergi_whole(result);
    return fault;
}
