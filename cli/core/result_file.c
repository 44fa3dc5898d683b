#include "core/result_file.h"

#include "common/json.h"
#include "common/limits.h"
#include "core/foreign.h"
#include "core/input.h"
#include "core/message.h"

#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool cli_is_result_file(const char *path) {
    static const char *const starts[] = {"{", " ", "\t", "\r", "\n", BYTE_ORDER_MARK, NULL};
    for (const char *const *start = starts; *start; start++)
        if (file_starts_with(path, *start, strlen(*start)))
            return true;
    return false;
}

/* Before it is parsed: a value of three bytes can take hundreds in memory. */
static bool is_within_limits(const char *text, const char *path) {
    int depth = 0, values = 0;
    for (bool is_in_string = false; *text; text++) {
        if (*text == '\\' && text[1]) {
            text++;
        } else if (*text == '"') {
            is_in_string = !is_in_string;
        } else if (!is_in_string) {
            bool opens = *text == '{' || *text == '[';
            depth += opens - (*text == '}' || *text == ']');
            values += opens || *text == ',';
        }
        if (depth > LIMIT_JSON_DEPTH) {
            cli_note("%s is nested deeper than the limit of %d levels", path, LIMIT_JSON_DEPTH);
            return false;
        }
    }
    if (values > LIMIT_JSON_VALUES)
        cli_note("%s has more values than the limit of %d", path, LIMIT_JSON_VALUES);
    return values <= LIMIT_JSON_VALUES;
}

static json_t *parse(const char *text, size_t bytes, const char *path) {
    size_t skipped =
        strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? strlen(BYTE_ORDER_MARK) : 0;
    json_error_t error;
    json_t *result = json_loadb(text + skipped, bytes - skipped, 0, &error);
    if (!result)
        cli_note("%s is neither a recording nor JSON (line %d: %s); `-o FILE.json` writes a result",
                 path, error.line, error.text);
    else if (json_get_count(result, "schema") > RESULT_SCHEMA_VERSION)
        cli_note("%s is from a newer gpuerg; use that one", path);
    else if (cli_check_foreign_result(result, path))
        return result;
    json_decref(result);
    return NULL;
}

json_t *cli_read_result_file(const char *path) {
    size_t bytes;
    char *text = cli_read_file(path, LIMIT_FILE_MEBIBYTES, &bytes);
    json_t *result = text && is_within_limits(text, path) ? parse(text, bytes, path) : NULL;
    free(text);
    return result;
}
