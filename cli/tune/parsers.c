#include "common/text.h"
#include "tune/request.h"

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

const char *cli_tune_parse_parameter(const char *text, void *target) {
    cli_tune_parameters *parameters = target;
    char *rest = text_format("%s", text);
    int64_t *values = xalloc(MOST_VALUES * sizeof *values);
    erg_tune_parameter parameter = {.name = strsep(&rest, "="), .values = values};
    bool is_valid = rest;
    while (is_valid && rest)
        is_valid = add_values(strsep(&rest, ","), values, &parameter.value_count);
    parameters->items = xresize(parameters->items, parameters->count + 1, sizeof parameter);
    parameters->items[parameters->count++] = parameter;
    return is_valid ? NULL
                    : "a name and up to 4096 whole numbers, as in TILE=1,2,4, TILE=32:256:32 or "
                      "TILE=1:64:x2";
}

/* Random buffers are seeded as `gpuerg bench` seeds them. */
static void *contents_of(const cli_kernel_argument *argument, uint64_t seed) {
    char *data = xresize(NULL, argument->count, argument->element_bytes);
    if (argument->is_random)
        cli_random_elements(argument, &seed, data, argument->count);
    for (size_t i = 0; !argument->is_random && i < argument->count; i++)
        memcpy(data + i * argument->element_bytes, argument->constant, argument->element_bytes);
    return data;
}

/* The search keeps each buffer on the host. */
static bool fits_in_memory(const cli_tune_arguments *earlier, size_t bytes) {
    double total = (double)bytes;
    for (size_t i = 0; i < earlier->count; i++)
        total +=
            earlier->items[i].role == ERG_TUNE_ROLE_LOCAL ? 0 : (double)earlier->items[i].bytes;
    return total <= (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static const char *add_argument(const char *text, cli_tune_arguments *arguments,
                                erg_tune_role buffer_role) {
    static const char local[] = "local[";
    cli_kernel_argument parsed;
    const char *expected = cli_parse_kernel_argument(text, &parsed);
    erg_tune_argument argument = {.role = ERG_TUNE_ROLE_LOCAL, .bytes = parsed.count};
    if (buffer_role != ERG_TUNE_ROLE_BUFFER && !expected && parsed.kind != CLI_BUFFER)
        return "a buffer, as in f32[1M]";
    if (buffer_role == ERG_TUNE_ROLE_OUTPUT && strchr(text, '='))
        return "no contents, since an output starts as NaN: give --arg if the kernel reads it";
    if (expected && buffer_role == ERG_TUNE_ROLE_BUFFER &&
        strncmp(text, local, strlen(local)) == 0 && text[strlen(text) - 1] == ']') {
        const char *inner = text + strlen(local);
        argument.bytes_expression = text_format("%.*s", (int)strlen(inner) - 1, inner);
    } else if (expected) {
        return expected;
    } else if (parsed.kind != CLI_LOCAL) {
        if (!fits_in_memory(arguments, parsed.count * parsed.element_bytes))
            return "buffers that together stay within the limit of this machine's memory";
        argument = (erg_tune_argument){
            .role = parsed.kind == CLI_SCALAR ? ERG_TUNE_ROLE_SCALAR : buffer_role,
            .is_floating = parsed.number_kind == CLI_FLOATING,
            .element_bytes = parsed.element_bytes,
            .bytes = parsed.count * parsed.element_bytes,
            .data = buffer_role == ERG_TUNE_ROLE_OUTPUT ? NULL
                                                        : contents_of(&parsed, arguments->count)};
    }
    arguments->items = xresize(arguments->items, arguments->count + 1, sizeof argument);
    arguments->items[arguments->count++] = argument;
    return NULL;
}

const char *cli_tune_parse_arg(const char *text, void *target) {
    return add_argument(text, target, ERG_TUNE_ROLE_BUFFER);
}

const char *cli_tune_parse_out(const char *text, void *target) {
    return add_argument(text, target, ERG_TUNE_ROLE_OUTPUT);
}

const char *cli_tune_parse_scratch(const char *text, void *target) {
    return add_argument(text, target, ERG_TUNE_ROLE_SCRATCH);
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
