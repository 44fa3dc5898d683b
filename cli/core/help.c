#include "core/help.h"

#include "common/arena.h"
#include "core/message.h"
#include "render/record.h"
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

typedef struct {
    const char *name, *letter, *value, *help;
} described_option;

typedef struct {
    cli_command command;
    record_list options;
} description;

static const field_spec option_fields[] = {FIELD(described_option, name, TEXT, IN_ANY),
                                           FIELD(described_option, letter, NAME, IN_ANY),
                                           FIELD(described_option, value, TEXT, IN_ANY),
                                           FIELD(described_option, help, TEXT, IN_ANY),
                                           {0}};
static const record_type option_type = {sizeof(described_option), option_fields, NULL};

static const field_spec description_fields[] = {
    FIELD(cli_command, name, NAME, IN_ANY),
    FIELD(cli_command, summary, NAME, IN_ANY),
    FIELD(cli_command, usage, NAME, IN_ANY),
    FIELD(cli_command, details, NAME, IN_ANY),
    FIELD(description, options, RECORDS, IN_ANY, .nested = &option_type),
    {0}};

int cli_describe(const cli_command *command, const cli_option *options) {
    described_option *shown = NULL;
    size_t count = 0;
    for (const cli_option *it = options; it->name; it++) {
        if (!it->help)
            continue;
        shown = xgrow(shown, count, sizeof *shown);
        shown[count++] =
            (described_option){it->name, intern((char[]){it->letter, '\0'}), it->value, it->help};
    }
    description all = {*command, {arena_keep(shown), count}};
    all.command.details = command->details ? command->details : command->summary;
    render_record(stdout, &(record_type){.fields = description_fields}, &all);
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
