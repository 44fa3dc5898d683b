#include "core/help.h"

#include "common/arena.h"
#include "common/json.h"
#include "core/message.h"
#include "render/table.h"

#include <string.h>

void cli_add_choice(cli_choices *choices, const char *word, bool is_last) {
    choices->value = intern_own(text_format("%s %s", choices->value, word));
    choices->prose =
        choices->prose
            ? intern_own(text_format("%s%s%s", choices->prose, is_last ? " or " : ", ", word))
            : word;
}

int cli_print_help(const cli_command *command, const cli_option *options) {
    printf("Usage: gpuerg %s %s\n\n%s%s\nOptions:\n", command->name, command->usage,
           command->details ? command->details : command->summary, command->details ? "" : "\n");
    static const text_column columns[] = {{NULL, ALIGN_LEFT}, {NULL, ALIGN_LEFT}};
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (const cli_option *option = options; option->name; option++) {
        if (!option->help)
            continue;
        const char letter[] = {'-', option->letter, ',', '\0'};
        const char *value = option->value ? option->value : "";
        text_table_add(&table, "%3s --%s %.*s", option->letter ? letter : "", option->name,
                       (int)strcspn(value, " "), value);
        text_table_add(&table, "%s", option->help);
    }
    text_table_finish(&table, stdout);
    return cli_flush_stdout();
}

int cli_describe(const cli_command *command, const cli_option *options) {
    json_t *root =
        json_pack("{ss ss ss ss sb}", "name", command->name, "summary", command->summary, "usage",
                  command->usage, "details", command->details ? command->details : command->summary,
                  "wraps_program", command->wraps_program);
    json_t *list = json_set_array(root, "options");
    for (const cli_option *it = options; it->name; it++)
        if (it->help)
            json_array_append_new(list, json_pack("{ss ss ss? ss}", "name", it->name, "letter",
                                                  (char[]){it->letter, '\0'}, "value", it->value,
                                                  "help", it->help));
    json_dumpf(root, stdout, 0);
    json_decref(root);
    return cli_flush_stdout();
}
