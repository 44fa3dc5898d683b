#include "tune/parsers.h"

#include "common/arena.h"
#include "common/text.h"
#include "core/parse.h"

#include <gpuerg_private.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_VALUES = 4096 };

static bool parse_signed(const char *text, int64_t *value) {
    bool is_negative = text[0] == '-';
    if (cli_parse_size(text + is_negative, value))
        return false;
    *value = is_negative ? -*value : *value;
    return true;
}

/* "8", or "FIRST:LAST", or "FIRST:LAST:STEP", where a step of "x2" doubles. */
static bool add_values(char *text, int64_t *values, size_t *count) {
    const char *first = strsep(&text, ":"), *last = strsep(&text, ":");
    bool multiplies = text && text[0] == 'x';
    int64_t value, end, step = 1;
    if (!parse_signed(first, &value) || !parse_signed(last ? last : first, &end) || end < value ||
        (text && !parse_signed(text + multiplies, &step)) || step < 1 + multiplies ||
        (multiplies && value < 1))
        return false;
    for (bool has_overflowed = false; value <= end && !has_overflowed;) {
        if (*count == MOST_VALUES)
            return false;
        values[(*count)++] = value;
        has_overflowed = multiplies ? __builtin_mul_overflow(value, step, &value)
                                    : __builtin_add_overflow(value, step, &value);
    }
    return true;
}

static void add_word(const char *word, bool is_number, void *target) {
    cli_tune_parameter *parameter = target;
    parameter->words = arena_grow(parameter->words, parameter->count, sizeof(char *));
    parameter->words[parameter->count++] = intern(word);
    parameter->has_strings |= !is_number;
}

static bool is_real(const char *word) {
    double unused;
    return !cli_parse_number(word + (word[0] == '-'), &unused);
}

/* What starts as a number and has a colon was meant as a range. */
static bool add_words(char *text, cli_tune_parameter *parameter) {
    while (text) {
        const char *word = strsep(&text, ",");
        word += strspn(word, " ");
        if (!*word || parameter->count == MOST_VALUES ||
            (isdigit((unsigned char)word[word[0] == '-']) && strchr(word, ':')))
            return false;
        add_word(word, is_real(word), parameter);
    }
    return true;
}

/* A Python list that holds only whole numbers needs no words. */
static void number_words(cli_tune_parameter *parameter) {
    bool is_whole = !parameter->has_strings;
    for (size_t i = 0; i < parameter->count && is_whole; i++)
        is_whole = parse_signed(parameter->words[i], &parameter->values[i]);
    if (is_whole)
        parameter->words = NULL;
    for (size_t i = 0; i < parameter->count && !is_whole; i++)
        parameter->values[i] = (int64_t)i;
}

static bool add_whole_numbers(const char *text, cli_tune_parameter *parameter) {
    char *copy = text_format("%s", text), *rest = copy;
    const char **spellings = arena_keep(xalloc(MOST_VALUES * sizeof *spellings));
    bool is_valid = true;
    while (is_valid && rest) {
        char *item = strsep(&rest, ",");
        item += strspn(item, " ");
        const char *spelling = strchr(item, ':') ? NULL : intern(item);
        is_valid = add_values(item, parameter->values, &parameter->count);
        if (is_valid)
            spellings[parameter->count - 1] = spelling;
    }
    free(copy);
    parameter->count = is_valid ? parameter->count : 0;
    parameter->spellings = is_valid ? spellings : NULL;
    return is_valid;
}

const char *cli_tune_parse_parameter(const char *text, void *target) {
    static const char expected[] =
        "a name and up to 4096 whole numbers or words, as in TILE=1,2,4, TILE=32:256:32, "
        "TILE=1:64:x2, REAL=float,double or TILE=[2**i for i in range(5)]";
    cli_tune_parameters *parameters = target;
    parameters->items =
        arena_grow(parameters->items, parameters->count, sizeof(cli_tune_parameter));
    cli_tune_parameter *parameter = &parameters->items[parameters->count++];
    char *rest = arena_keep(text_format("%s", text));
    *parameter = (cli_tune_parameter){.name = strsep(&rest, "="),
                                      .values = arena_keep(xalloc(MOST_VALUES * sizeof(int64_t)))};
    if (!rest)
        return expected;
    bool is_list = rest[0] == '[' || strncmp(rest, "range(", strlen("range(")) == 0 ||
                   strncmp(rest, "list(", strlen("list(")) == 0;
    if (!is_list && add_whole_numbers(rest, parameter))
        return NULL;
    if (is_list ? erg_tune_evaluate(rest, add_word, parameter) != ERG_OK
                : !add_words(rest, parameter))
        return expected;
    number_words(parameter);
    return NULL;
}

/* The search keeps each buffer on the host. */
static bool fits_in_memory(const cli_tune_arguments *arguments) {
    double total = 0;
    for (size_t i = 0; i < arguments->count; i++) {
        const cli_kernel_argument *parsed = &arguments->items[i].parsed;
        total += parsed->kind == CLI_LOCAL ? 0 : (double)(parsed->count * parsed->element_bytes);
    }
    return total <= (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static const char *add_argument(const char *text, cli_tune_arguments *arguments,
                                erg_tune_role role) {
    static const char local[] = "local[";
    arguments->items = arena_grow(arguments->items, arguments->count, sizeof(cli_tune_argument));
    cli_tune_argument *argument = &arguments->items[arguments->count++];
    *argument = (cli_tune_argument){.role = role};
    cli_kernel_argument *parsed = &argument->parsed;
    const char *expected = cli_parse_kernel_argument(text, parsed);
    if (role != ERG_TUNE_ROLE_BUFFER && !expected && parsed->kind != CLI_BUFFER)
        return "a buffer, as in f32[1M]";
    if (role == ERG_TUNE_ROLE_OUTPUT && strchr(text, '='))
        return "no contents, since an output starts as NaN: give --arg if the kernel reads it";
    /* Parts that a configuration does not use must add nothing. */
    if (role == ERG_TUNE_ROLE_TOTAL && !strchr(text, '='))
        parsed->fill = CLI_FILL_CONSTANT;
    if (expected && role == ERG_TUNE_ROLE_BUFFER && strncmp(text, local, strlen(local)) == 0 &&
        text[strlen(text) - 1] == ']') {
        const char *inner = text + strlen(local);
        argument->bytes_expression = intern_own(text_format("%.*s", (int)strlen(inner) - 1, inner));
        *parsed = (cli_kernel_argument){.kind = CLI_LOCAL, .count = 1};
    } else if (expected) {
        return expected;
    }
    if (parsed->kind != CLI_BUFFER)
        argument->role = parsed->kind == CLI_LOCAL ? ERG_TUNE_ROLE_LOCAL : ERG_TUNE_ROLE_SCALAR;
    return fits_in_memory(arguments)
               ? NULL
               : "buffers that together stay within the limit of this machine's memory";
}

const char *cli_tune_parse_arg(const char *text, void *target) {
    return add_argument(text, target, ERG_TUNE_ROLE_BUFFER);
}

const char *cli_tune_parse_out(const char *text, void *target) {
    return add_argument(text, target, ERG_TUNE_ROLE_OUTPUT);
}

const char *cli_tune_parse_total(const char *text, void *target) {
    return add_argument(text, target, ERG_TUNE_ROLE_TOTAL);
}

const char *cli_tune_parse_scratch(const char *text, void *target) {
    return add_argument(text, target, ERG_TUNE_ROLE_SCRATCH);
}

const char *cli_tune_parse_trials(const char *text, void *target) {
    erg_tune_options *options = target;
    int count = 0;
    options->max_share = 0;
    bool is_valid = strchr(text, '%')
                        ? !cli_parse_share(text, &options->max_share) && options->max_share > 0
                        : !cli_parse_positive_int(text, &count);
    options->max_trials = (size_t)count;
    return is_valid ? NULL : "a number of configurations from 1, or a share such as 10%";
}

const char *cli_tune_parse_objective(const char *text, void *target) {
    erg_tune_objective *objective = target;
    if (strcmp(text, "energy") == 0)
        *objective = ERG_TUNE_OBJECTIVE_ENERGY;
    else if (strcmp(text, "time") == 0)
        *objective = ERG_TUNE_OBJECTIVE_TIME;
    else if (strcmp(text, "edp") == 0 || strcmp(text, "energy_delay") == 0)
        *objective = ERG_TUNE_OBJECTIVE_ENERGY_DELAY;
    else
        return "energy, time or edp (their product)";
    return NULL;
}

/* N/N is 0/N, so that a job array may count from either. */
const char *cli_tune_parse_shard(const char *text, void *target) {
    erg_tune_options *options = target;
    char *copy = text_format("%s", text), *count = copy;
    bool is_valid = !cli_parse_int(strsep(&count, "/"), &options->shard) && count &&
                    !cli_parse_positive_int(count, &options->shard_count) &&
                    options->shard <= options->shard_count;
    free(copy);
    if (!is_valid)
        return "I/N, with I from 0 to N-1 or from 1 to N";
    options->shard %= options->shard_count;
    return NULL;
}
