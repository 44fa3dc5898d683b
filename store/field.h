/* Describes the members of a struct. One description serves for storing it, reading it back, adding
 * it up and showing it. */
#ifndef STORE_FIELD_H
#define STORE_FIELD_H

#include "common/warnings.h"

#include <stdint.h>

/* Lists live in the arena. */
typedef struct {
    const int64_t *items;
    size_t count;
} count_list;

typedef struct {
    const char *const *items;
    size_t count;
} text_list;

typedef struct {
    const void *items;
    size_t count;
} record_list;

/* Each with its C type, and the value that stands for unknown. */
typedef enum {
    FIELD_NUMBER,   /* double; NaN */
    FIELD_COUNT,    /* int64_t; -1 */
    FIELD_FLAG,     /* bool */
    FIELD_TEXT,     /* const char *; "" */
    FIELD_NAME,     /* the same, but "" is a name too */
    FIELD_PATH,     /* the same, with a line feed between two levels */
    FIELD_METHOD,   /* erg_method */
    FIELD_COUNTS,   /* count_list */
    FIELD_SIZES,    /* the same, but empty is unknown */
    FIELD_TEXTS,    /* text_list */
    FIELD_WARNINGS, /* warning_list */
    FIELD_RECORD,   /* a pointer to a struct; NULL */
    FIELD_RECORDS,  /* record_list */
} field_type;

/* What a sum of rows takes for a member. A mean passes over what is unknown. */
typedef enum {
    TAKE_LONGEST, /* that of the row with the most time */
    TAKE_SAME,    /* unknown unless all agree */
    TAKE_ANY,     /* the first that is known */
    TAKE_SUM,
    TAKE_MAX,
    TAKE_MEAN_BY_JOULES,
    TAKE_MEAN_BY_SECONDS,
    TAKE_MEAN_BY_CALLS,
    TAKE_MEAN_BY_REPLAYED,
} field_rule;

/* Where a struct stands decides which of its members it shows: a *shape* is a set of these. */
enum {
    IN_ANY = 1 << 0,
    /* Of a result; its rows have them too. */
    IN_RUN = 1 << 1,
    IN_JOB = 1 << 2,
    IN_BENCHMARK = 1 << 3,
    IN_PROFILE = 1 << 4,
    IN_MEAN = 1 << 5, /* of several runs */
    /* Of a row. */
    IN_ENERGY = 1 << 6,
    IN_LIST = 1 << 7,
    IN_IDENTITY = 1 << 8,
    IN_SENSOR = 1 << 9,
    IN_TOTAL = 1 << 10,
    IN_HEADLINE = 1 << 11,
    IN_DEVICE = 1 << 12,
    IN_NODE = 1 << 13,
    IN_ONE_RUN = 1 << 14,
    IN_PART = 1 << 15,
    IN_REPLAY = 1 << 16,
    IN_REGION = 1 << 17,
    IN_WORK = 1 << 18, /* traced launches */
    IN_KERNEL = 1 << 19,
    IN_RANGE = 1 << 21,
    IN_STAGE = 1 << 22, /* start-up, the step or the rest */
    IN_STEP = 1 << 23,
    IN_COUNTED = 1 << 24, /* it may say how much work it did */
    IN_PHASES = 1 << 26,  /* split by phase */
    IN_OPERATOR = 1 << 27,
    IN_LINE = 1 << 28,
    /* Of the metadata in a recording. */
    IN_RECORDING = 1 << 20,
};

typedef struct record_type record_type;

typedef struct {
    const char *key; /* NULL ends a table */
    field_type type;
    size_t offset;
    unsigned shown_in; /* any of these */
    field_rule rule;
    unsigned only_in; /* and all of these */
    unsigned nested_shape;
    const record_type *nested;
    size_t instead_of_zero; /* the offset of a number that is shown where this one is 0; or 0 */
} field_spec;

struct record_type {
    size_t size;
    const field_spec *fields;
    void (*complete)(void *record); /* fills in what a file leaves out; or NULL */
};

/* A member under its own name. What follows the kind starts with `shown_in`. */
#define FIELD(type, member, kind, ...)                                                             \
    { #member, FIELD_##kind, offsetof(type, member), .shown_in = __VA_ARGS__ }

#define FIELD_AT(type, record, field) (*(type *)((char *)(record) + (field)->offset))
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `field` */
#define FOR_FIELDS(field, of) for (const field_spec *field = (of)->fields; (field)->key; (field)++)

static inline bool field_is_shown(const field_spec *field, unsigned shape) {
    return field->shown_in & (shape | IN_ANY) && (field->only_in & shape) == field->only_in;
}

/* Of a grid or a block, in which 0 stands for 1. */
count_list dimensions_of(const uint32_t given[3]);

/* The list must only ever have grown this way. */
void text_list_add(text_list *list, const char *text);
/* In the arena. */
const char *spell_texts(text_list texts, const char *separator);

size_t field_size(const field_spec *field);

/* Makes every member unknown. */
void record_clear(const record_type *type, void *record);

#endif
