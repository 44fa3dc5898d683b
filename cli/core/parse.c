#include "core/parse.h"

#include "common/limits.h"
#include "common/text.h"
#include "store/field.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define KIBI 1024.0

static const cli_unit no_units[] = {{"", 1}, {0}};

static double factor_of(const char *suffix, const cli_unit *units) {
    for (; units->suffix; units++)
        if (strcmp(suffix, units->suffix) == 0)
            return units->factor;
    return NAN;
}

double cli_parse_quantity(const char *text, const cli_unit *units) {
    /* strtod alone also takes spaces, signs, "nan" and hexadecimal. */
    if ((!isdigit((unsigned char)text[0]) && text[0] != '.') || strpbrk(text, "xX"))
        return NAN;
    char *suffix;
    double value = strtod(text, &suffix);
    value *= factor_of(suffix, units);
    return suffix != text && isfinite(value) ? value : NAN;
}

/* -1 for anything but digits and one of the suffixes. */
static int64_t parse_whole(const char *text, const cli_unit *units) {
    if (!isdigit((unsigned char)text[0]))
        return -1;
    char *suffix;
    errno = 0;
    int64_t value = strtoll(text, &suffix, 10);
    double factor = factor_of(suffix, units);
    if (errno || isnan(factor) || __builtin_mul_overflow(value, (int64_t)factor, &value))
        return -1;
    return value;
}

const char *cli_parse_flag(const char *text, void *target) {
    (void)text;
    *(bool *)target = true;
    return NULL;
}

const char *cli_parse_string(const char *text, void *target) {
    *(const char **)target = text;
    return *text ? NULL : "a value that is not empty";
}

const char *cli_parse_list(const char *text, void *target) {
    text_list_add(target, text);
    return cli_parse_string(text, &text);
}

static bool store_int(const char *text, int least, int *target) {
    int64_t value = parse_whole(text, no_units);
    if (value < least || value > INT_MAX)
        return false;
    *target = (int)value;
    return true;
}

const char *cli_parse_int(const char *text, void *target) {
    return store_int(text, 0, target) ? NULL : "a whole number from 0 to 2147483647";
}

const char *cli_parse_positive_int(const char *text, void *target) {
    return store_int(text, 1, target) ? NULL : "a whole number from 1 to 2147483647";
}

const char *cli_parse_size(const char *text, void *target) {
    static const cli_unit units[] = {{"", 1},
                                     {"k", KIBI},
                                     {"K", KIBI},
                                     {"KiB", KIBI},
                                     {"M", KIBI * KIBI},
                                     {"MiB", KIBI * KIBI},
                                     {"G", KIBI * KIBI * KIBI},
                                     {"GiB", KIBI * KIBI * KIBI},
                                     {0}};
    int64_t value = parse_whole(text, units);
    *(int64_t *)target = value;
    return value >= 0 ? NULL : "a whole number, with K, M or G for powers of 1024";
}

const char *cli_parse_number(const char *text, void *target) {
    double value = *(double *)target = cli_parse_quantity(text, no_units);
    return value >= 0 ? NULL : "a number, 0 or more";
}

const char *cli_parse_positive(const char *text, void *target) {
    double value = *(double *)target = cli_parse_quantity(text, no_units);
    return value > 0 ? NULL : "a number above 0";
}

const char *cli_parse_duration(const char *text, void *target) {
    static const cli_unit units[] = {{"", 1},   {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                                     {"m", 60}, {"min", 60},  {"h", 3600},  {0}};
    double value = *(double *)target = cli_parse_quantity(text, units);
    if (value > 3600.0 * LIMIT_HOURS)
        return "a duration within the limit of 10000h";
    return value >= 0 ? NULL : "a duration such as 200ms, 1.5s or 2min";
}

const char *cli_parse_positive_duration(const char *text, void *target) {
    const char *expected = cli_parse_duration(text, target);
    return expected || *(double *)target > 0 ? expected : "a duration above 0";
}

/* A bare 3 could mean 3% or 300%. */
const char *cli_parse_share(const char *text, void *target) {
    static const cli_unit units[] = {{"", 1}, {"%", 0.01}, {0}};
    double value = *(double *)target = cli_parse_quantity(text, units);
    return value >= 0 && (value < 1 || strchr(text, '%')) ? NULL : "a share such as 3% or 0.03";
}

const char *cli_parse_fraction(const char *text, void *target) {
    bool is_inside =
        !cli_parse_share(text, target) && *(double *)target > 0 && *(double *)target < 1;
    return is_inside ? NULL : "a share between 0 and 100%, written as 1% or 0.01";
}

const char *cli_parse_amount(const char *text, void *target) {
    int64_t size;
    *(double *)target =
        cli_parse_size(text, &size) ? cli_parse_quantity(text, no_units) : (double)size;
    return *(double *)target > 0
               ? NULL
               : "a number above 0, such as 1.5e9, or with K, M or G for powers of 1024";
}
