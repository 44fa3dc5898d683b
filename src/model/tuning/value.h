/* What an expression works on: whole numbers, reals and words. */
#ifndef ERGI_MODEL_TUNING_VALUE_H
#define ERGI_MODEL_TUNING_VALUE_H

#include "base/text.h"

typedef enum { ERGI_VALUE_WHOLE, ERGI_VALUE_REAL, ERGI_VALUE_WORD } ergi_value_kind;

typedef struct {
    ergi_value_kind kind;
    int length;
    const char *text; /* as it was written, without a NUL; NULL for what was calculated */
    int64_t whole;
    double real; /* of a whole number too */
} ergi_value;

/* The names with FLOOR or TRUE are Python's, and DIVIDE and REMAINDER are C's. */
/* clang-format off */
typedef enum {
    ERGI_EQUAL, ERGI_UNEQUAL, ERGI_AT_MOST, ERGI_AT_LEAST, ERGI_LESS, ERGI_MORE, ERGI_MIN, ERGI_MAX,
    ERGI_ADD, ERGI_SUBTRACT, ERGI_MULTIPLY, ERGI_POWER, ERGI_DIVIDE, ERGI_TRUE_DIVIDE,
    ERGI_FLOOR_DIVIDE, ERGI_CEIL_DIVIDE, ERGI_REMAINDER, ERGI_FLOOR_REMAINDER, ERGI_SHIFT_LEFT,
    ERGI_SHIFT_RIGHT, ERGI_BIT_AND, ERGI_BIT_OR, ERGI_BIT_XOR,
    /* These take one operand. */
    ERGI_ABS, ERGI_TRUNCATE, ERGI_CEIL, ERGI_FLOOR,
    ERGI_OPERATION_COUNT
} ergi_operation;
/* clang-format on */

static inline ergi_value ergi_whole(int64_t whole) {
    return (ergi_value){.whole = whole, .real = (double)whole};
}

static inline bool ergi_value_is_true(const ergi_value *value) {
    return value->kind == ERGI_VALUE_WORD ? value->length > 0 : value->real != 0;
}

/* The decimal number that `text` starts with, in any locale. A `length` of 0 says that there is
 * none, and the kind ERGI_VALUE_WORD that it is too large. */
ergi_value ergi_value_read_number(const char *text);

/* A word that spells a number also counts as that number. Keeps `text`. */
ergi_value ergi_value_of_word(const char *text);

void ergi_value_write(const ergi_value *value, ergi_text *text);

/* Replaces *a with the result. Returns the fault, such as "divides by zero", or NULL. */
const char *ergi_value_combine(ergi_operation operation, ergi_value *a, const ergi_value *b);

#endif
