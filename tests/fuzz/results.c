/* JSON results, as `compare` reads them and as `report` merges a search's shards. Mutated text is
 * seldom JSON, so the input is one valid result and edits that make a second of it:
 *
 *   FORMAT
 *   JSON
 *   PATH VALUE       any number of these, such as "regions/0/joules -1"; without a value, deletes
 */
#include "fuzz/command.h"
#include "fuzz/fuzz.h"
#include "fuzz/scratch.h"

#include "common/json.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* Takes over `value`. */
static void edit(json_t *parent, char *path, json_t *value) {
    const char *key = strsep(&path, "/");
    size_t index = strtoul(key, NULL, 10);
    if (path)
        edit(json_is_array(parent) ? json_array_get(parent, index) : json_object_get(parent, key),
             path, value);
    else if (json_is_array(parent))
        (void)(value ? json_array_insert_new(parent, index, value)
                     : json_array_remove(parent, index));
    else
        (void)(value ? json_object_set_new(parent, key, value) : json_object_del(parent, key));
}

static fuzz_path write_edited(json_t *result, char *edits) {
    while (edits) {
        char *line = fuzz_next_line(&edits), *path = strsep(&line, " ");
        json_t *value = line ? json_loads(line, JSON_DECODE_ANY, NULL) : NULL;
        edit(result, path, value || !line ? value : json_text(line));
    }
    char *text = json_dumps(result, 0);
    fuzz_path path = fuzz_write_file("b.json", text ? text : "", text ? strlen(text) : 0);
    free(text);
    return path;
}

void fuzz_results(char *data, size_t size) {
    static const char *const formats[] = {"text", "json", "csv", "html"};
    char *input = fuzz_exact_copy(data, size);
    const char *format = formats[fuzz_choose(fuzz_next_line(&data), formats, COUNT_OF(formats))];
    const char *text = fuzz_next_line(&data);
    json_t *result = json_loads(text, 0, NULL);
    fuzz_path a = fuzz_write_file("a.json", text, strlen(text)), b = write_edited(result, data);
    if (json_object_get(result, "tune_version")) {
        fuzz_command(&cli_report_command, format, (const char *[]){b.text, NULL}, input, size);
        fuzz_command(&cli_report_command, format, (const char *[]){a.text, b.text, NULL}, input,
                     size);
    } else {
        format = strcmp(format, "html") == 0 ? "markdown" : format;
        fuzz_command(&cli_compare_command, format, (const char *[]){a.text, b.text, NULL}, input,
                     size);
        fuzz_command(&cli_compare_command, format,
                     (const char *[]){b.text, a.text, "--max-increase=3%", NULL}, input, size);
    }
    json_decref(result);
    free(input);
}
