#include "core/foreign.h"

#include "common/limits.h"
#include "common/text.h"
#include "core/message.h"

#include <string.h>

/* Far beyond any job and any sensor, and such that squares and ratios stay finite. */
#define SMALLEST_FIGURE 1e-100
#define LARGEST_FIGURE 1e30

static bool is_figure(const char *key) {
    static const char *const keys[] = {"joules",  "joules_error",  "joules_deviation",
                                       "seconds", "seconds_error", "max_slowdown"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

static bool is_sound(const char *key, const json_t *value) {
    double number = json_number_value(value);
    if (is_figure(key))
        return json_is_null(value) || (json_is_number(value) && number == 0) ||
               (number >= SMALLEST_FIGURE && number <= LARGEST_FIGURE);
    if (strcmp(key, "warnings") == 0)
        return json_array_size(value) <= LIMIT_WARNINGS;
    return true;
}

/* The first key whose value is not sound, or NULL. The depth is limited. */
static const char *find_fault(const json_t *value) {
    const char *key, *fault = NULL;
    const json_t *member;
    json_object_foreach((json_t *)value, key, member) {
        /* These are the user's names, which may be those of figures. */
        if (strcmp(key, "parameters") == 0)
            fault = json_object_size(member) > LIMIT_PARAMETERS ? key : NULL;
        else
            fault = is_sound(key, member) ? find_fault(member) : key;
        if (fault)
            break;
    }
    for (size_t i = 0; i < json_array_size(value) && !fault; i++)
        fault = find_fault(json_array_get(value, i));
    return fault;
}

bool cli_check_foreign_result(const json_t *result, const char *path) {
    const char *key = find_fault(result);
    if (key && strcmp(key, "warnings") == 0)
        cli_note("%s is damaged: it has more \"warnings\" than the limit of %d", path,
                 LIMIT_WARNINGS);
    else if (key && strcmp(key, "parameters") == 0)
        cli_note("%s is damaged: it has more \"parameters\" than the limit of %d", path,
                 LIMIT_PARAMETERS);
    else if (key)
        cli_note("%s is damaged: it has \"%s\" that no run can give", path, key);
    return !key;
}
