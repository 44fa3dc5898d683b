/* The parsers of `gpuerg tune`'s own options. */
#ifndef CLI_TUNE_PARSERS_H
#define CLI_TUNE_PARSERS_H

#include "bench/kernel_argument.h"

#include <gpuerg/tuner.h>

typedef struct {
    char *name;
    int64_t *values;
    size_t count;
    const char **words;     /* NULL for whole numbers */
    const char **spellings; /* of whole numbers that were listed singly, as they were typed */
    bool has_strings;       /* or else its words are all numbers */
} cli_tune_parameter;

typedef struct {
    cli_tune_parameter *items;
    size_t count;
} cli_tune_parameters;

typedef struct {
    erg_tune_role role;
    cli_kernel_argument parsed;
    const char *bytes_expression;
} cli_tune_argument;

typedef struct {
    cli_tune_argument *items;
    size_t count;
} cli_tune_arguments;

const char *cli_tune_parse_parameter(const char *text, void *target); /* cli_tune_parameters */
const char *cli_tune_parse_arg(const char *text, void *target);       /* cli_tune_arguments */
const char *cli_tune_parse_out(const char *text, void *target);       /* likewise */
const char *cli_tune_parse_total(const char *text, void *target);     /* likewise */
const char *cli_tune_parse_scratch(const char *text, void *target);   /* likewise */
const char *cli_tune_parse_objective(const char *text, void *target); /* erg_tune_objective */
const char *cli_tune_parse_trials(const char *text, void *target);    /* erg_tune_options */
const char *cli_tune_parse_shard(const char *text, void *target);     /* likewise */

#endif
