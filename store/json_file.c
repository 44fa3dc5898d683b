#include "store/json_file.h"

#include "common/file.h"
#include "common/json.h"
#include "common/limits.h"

#include <gpuerg_private.h>

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* Far beyond any job and any sensor, and such that squares and ratios stay finite. */
#define SMALLEST_FIGURE 1e-100
#define LARGEST_FIGURE 1e30

bool json_file_is_likely(const char *path) {
    char start[4] = "";
    size_t bytes = file_read_start(path, start, sizeof start);
    return erg_mark_bytes(start, bytes) || (*start && strchr("{ \t\r\n", *start));
}

/* A value of three bytes can take hundreds in memory, so the parser gets an allowance. */
static size_t allowance;
static bool is_over_allowance;

static size_t cost_of(void *block) {
    return block ? malloc_usable_size(block) + sizeof(size_t) : 0;
}

static void *allocate_within_allowance(size_t bytes) {
    void *block = bytes < allowance ? xalloc(bytes) : NULL;
    is_over_allowance |= !block;
    allowance -= cost_of(block) < allowance ? cost_of(block) : allowance;
    return block;
}

static void free_within_allowance(void *block) {
    allowance += cost_of(block);
    free(block);
}

static char *parse(const char *text, size_t bytes, const char *path, json_t **value) {
    json_malloc_t allocate;
    json_free_t release;
    json_error_t error;
    json_get_alloc_funcs(&allocate, &release);
    allowance = LIMIT_JSON_GROWTH * bytes + (LIMIT_JSON_FREE_MEBIBYTES << 20);
    is_over_allowance = false;
    json_set_alloc_funcs(allocate_within_allowance, free_within_allowance);
    *value = json_loadb(text, bytes, 0, &error);
    json_set_alloc_funcs(allocate, release);
    if (is_over_allowance)
        return text_format("%s is not a result: its values would take more memory than the limit "
                           "of %d times its size",
                           path, LIMIT_JSON_GROWTH);
    if (!*value && json_error_code(&error) == json_error_stack_overflow)
        return text_format("%s is nested deeper than the limit of %d levels", path,
                           LIMIT_JSON_DEPTH);
    if (!*value)
        return text_format(
            "%s is neither a recording nor JSON (line %d: %s); `-o FILE.json` writes a result",
            path, error.line, error.text);
    if (json_get_count(*value, "schema") > RESULT_SCHEMA_VERSION)
        return text_format("%s is from a newer gpuerg; use that one", path);
    return NULL;
}

static bool is_figure(const char *key) {
    static const char *const keys[] = {"joules",           "joules_error", "joules_shared_error",
                                       "joules_deviation", "seconds",      "seconds_error",
                                       "max_slowdown"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

static char *check_member(const char *path, const char *key, const json_t *value) {
    double number = json_number_value(value);
    if (is_figure(key) && !json_is_null(value) && !(json_is_number(value) && number == 0) &&
        !(number >= SMALLEST_FIGURE && number <= LARGEST_FIGURE))
        return text_format("%s is damaged: it has \"%s\" that no run can give", path, key);
    size_t count = json_array_size(value) + json_object_size(value);
    size_t most = strcmp(key, "warnings") == 0     ? LIMIT_WARNINGS
                  : strcmp(key, "parameters") == 0 ? LIMIT_PARAMETERS
                                                   : count;
    if (count > most)
        return text_format("%s is damaged: it has more \"%s\" than the limit of %zu", path, key,
                           most);
    return NULL;
}

static char *check(const char *path, const json_t *value, int depth) {
    if (depth >= LIMIT_JSON_DEPTH && (json_is_object(value) || json_is_array(value)))
        return text_format("%s is nested deeper than the limit of %d levels", path,
                           LIMIT_JSON_DEPTH);
    char *failure = NULL;
    const char *key;
    const json_t *member;
    json_object_foreach((json_t *)value, key, member) {
        failure = check_member(path, key, member);
        /* Those have the user's names, which may be those of figures. */
        if (!failure && strcmp(key, "parameters") != 0)
            failure = check(path, member, depth + 1);
        if (failure)
            break;
    }
    for (size_t i = 0; i < json_array_size(value) && !failure; i++)
        failure = check(path, json_array_get(value, i), depth + 1);
    return failure;
}

char *json_file_read(const char *path, json_t **value, size_t *bytes) {
    char *text;
    *value = NULL;
    char *failure = file_read_text(path, LIMIT_FILE_MEBIBYTES, &text, bytes);
    failure = failure ? failure : parse(text, *bytes, path, value);
    free(text);
    failure = failure ? failure : check(path, *value, 0);
    if (failure) {
        json_decref(*value);
        *value = NULL;
    }
    return failure;
}
