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

/* The last cell of a row, which goes on in further rows. */
static void add_wrapped(text_table *table, const char *help) {
    enum { WIDTH = 70 };
    const char *space;
    while (strlen(help) > WIDTH && (space = memrchr(help, ' ', WIDTH + 1))) {
        text_table_add(table, "%.*s", (int)(space - help), help);
        text_table_add(table, "%s", "");
        help = space + 1;
    }
    text_table_add(table, "%s", help);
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
        add_wrapped(&table, option->help);
    }
    text_table_finish(&table, stdout);
    return cli_flush_stdout();
}

int cli_describe(const cli_command *command, const cli_option *options) {
    json_t *root = json_pack("{ss ss ss ss}", "name", command->name, "summary", command->summary,
                             "usage", command->usage, "details",
                             command->details ? command->details : command->summary);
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

/* The option that `word` names, with or without "=VALUE", if it takes a value. */
static const cli_option *option_with_value(const cli_option *options, const char *word) {
    for (const cli_option *it = options; it->name && word[0] == '-' && word[1]; it++) {
        size_t length = strcspn(word + 2, "=");
        if (word[1] == '-' ? length == strlen(it->name) && strncmp(word + 2, it->name, length) == 0
                           : word[1] == it->letter && !word[2])
            return it->value ? it : NULL;
    }
    return NULL;
}

static void offer_values(const cli_option *option) {
    puts(strcmp(option->value, "FILE") == 0 ? "files" : "words");
    for (const char *space = strchr(option->value, ' '); space; space = strchr(space + 1, ' '))
        printf("%.*s\t\n", (int)strcspn(space + 1, " "), space + 1);
}

static void offer_options(const cli_option *options) {
    puts("words");
    for (const cli_option *it = options; it->name; it++) {
        if (it->help)
            printf("--%s\t%s\n", it->name, it->help);
        if (it->help && it->letter)
            printf("-%c\t%s\n", it->letter, it->help);
    }
}

int cli_complete(const cli_command *command, const cli_option *options, char **words) {
    const cli_option *waiting = NULL; /* for its value */
    bool have_options_ended = false;
    char **word = words;
    for (; word[0] && word[1] && !have_options_ended; word++) {
        if (!waiting && command->wraps_program && **word != '-')
            break;
        have_options_ended = !waiting && strcmp(*word, "--") == 0;
        waiting = waiting || strchr(*word, '=') ? NULL : option_with_value(options, *word);
    }
    bool has_operands = strcmp(command->usage, "[OPTIONS]") != 0;
    bool is_option = !have_options_ended && *word && **word == '-';
    if (!waiting && is_option && strchr(*word, '='))
        waiting = option_with_value(options, *word);
    if (waiting)
        offer_values(waiting);
    else if (is_option || (!has_operands && *word && !**word))
        offer_options(options);
    else if (command->wraps_program)
        printf("program %td\n", word - words);
    else
        puts(has_operands ? "files" : "words");
    return cli_flush_stdout();
}
