/* Strict parsers of options' values. Each stores the value in `target` and returns NULL, or returns
 * what it expected, such as "a whole number". */
#ifndef CLI_CORE_PARSE_H
#define CLI_CORE_PARSE_H

#include <stddef.h>

typedef const char *(*cli_parser)(const char *text, void *target);

const char *cli_parse_flag(const char *text, void *target);         /* bool; takes no value */
const char *cli_parse_string(const char *text, void *target);       /* const char *; not empty */
const char *cli_parse_list(const char *text, void *target);         /* text_list */
const char *cli_parse_int(const char *text, void *target);          /* int, from 0 */
const char *cli_parse_positive_int(const char *text, void *target); /* int, from 1 */
const char *cli_parse_size(const char *text, void *target);     /* int64_t: 4096, 48K, 1M, 2GiB */
const char *cli_parse_number(const char *text, void *target);   /* double, from 0 */
const char *cli_parse_positive(const char *text, void *target); /* double, above 0 */
const char *cli_parse_duration(const char *text, void *target); /* double: 1.5, 200ms, 2min */
const char *cli_parse_positive_duration(const char *text, void *target);
const char *cli_parse_share(const char *text, void *target);    /* double, from 0: 0.03, 150% */
const char *cli_parse_fraction(const char *text, void *target); /* the same, within (0, 1) */
const char *cli_parse_amount(const char *text, void *target);   /* double, above 0: 1.5e9, 12M */

typedef struct {
    const char *suffix;
    double factor;
} cli_unit;

/* A finite decimal number from 0 with one of the suffixes, times its factor; else NaN. A NULL
 * suffix ends `units`. */
double cli_parse_quantity(const char *text, const cli_unit *units);

#endif
