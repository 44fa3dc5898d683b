#include "core/arguments.h"

#include "core/efficient.h"
#include "core/table.h"
#include "core/text.h"

#include <assert.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 48, FIRST_LONG_CODE = 256, FORMAT_NOT_GIVEN = -1 };

typedef struct {
    cli_option options[MAX_OPTIONS];
    int count;
    struct option long_options[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
} option_set;

static const char *parse_format(const char *text, void *target) {
    static const char *const names[] = {
        [CLI_FORMAT_TEXT] = "text", [CLI_FORMAT_JSON] = "json", [CLI_FORMAT_CSV] = "csv"};
    for (size_t i = 0; i < CLI_COUNT_OF(names); i++) {
        if (strcmp(text, names[i]) == 0) {
            *(int *)target = (int)i;
            return NULL;
        }
    }
    return "text, json or csv";
}

static const char *parse_page_format(const char *text, void *target) {
    if (strcmp(text, "html") == 0)
        *(int *)target = CLI_FORMAT_HTML;
    else if (parse_format(text, target))
        return "text, json, csv or html";
    return NULL;
}

static const char *parse_profile_format(const char *text, void *target) {
    if (strcmp(text, "folded") == 0)
        *(int *)target = CLI_FORMAT_FOLDED;
    else if (strcmp(text, "trace") == 0)
        *(int *)target = CLI_FORMAT_TRACE;
    else if (parse_page_format(text, target))
        return "text, json, csv, html, folded or trace";
    return NULL;
}

static const char *parse_markdown_format(const char *text, void *target) {
    if (strcmp(text, "markdown") == 0 || strcmp(text, "md") == 0)
        *(int *)target = CLI_FORMAT_MARKDOWN;
    else if (parse_format(text, target))
        return "text, json, csv or markdown";
    return NULL;
}

static cli_option format_option(const cli_command *command, int *target) {
    cli_option option = {"format",     0,
                         "FORMAT",     "text, json or csv (default: by -o's extension, else text)",
                         parse_format, target};
    if (command->shows_profiles) {
        option.help = "text, json, csv, html, folded or trace (default: by -o)";
        option.parse = parse_profile_format;
    } else if (command->shows_pages) {
        option.help = "text, json, csv or html (default: by -o's extension)";
        option.parse = parse_page_format;
    } else if (command->shows_markdown) {
        option.help = "text, json, csv or markdown (default: by -o's extension)";
        option.parse = parse_markdown_format;
    }
    return option;
}

static const char *parse_json(const char *text, void *target) {
    (void)text;
    return parse_format("json", target);
}

/* Two values would silently lose one. */
static const char *parse_once(const char *text, void *target) {
    return *(const char **)target ? "one value only" : cli_parse_string(text, target);
}

static void add_options(option_set *set, const cli_option *options) {
    for (; options && options->name; options++) {
        assert(set->count < MAX_OPTIONS);
        set->options[set->count] = *options;
        set->long_options[set->count] =
            (struct option){options->name, options->value_name ? required_argument : no_argument,
                            NULL, options->letter ? options->letter : FIRST_LONG_CODE + set->count};
        set->count++;
        if (options->letter) {
            char *end = strchr(set->letters, '\0');
            end[0] = options->letter;
            end[1] = options->value_name ? ':' : '\0';
        }
    }
}

static const cli_option *option_of_code(const option_set *set, int code) {
    for (int i = 0; i < set->count; i++)
        if (set->long_options[i].val == code)
            return &set->options[i];
    return NULL;
}

static int print_help(const cli_command *command, const option_set *set) {
    printf("Usage: gpuerg %s %s\n\n%s%s\nOptions:\n", command->name, command->usage,
           command->details ? command->details : command->summary, command->details ? "" : "\n");
    static const cli_column columns[] = {{NULL, CLI_LEFT}, {NULL, CLI_LEFT}};
    cli_table table = cli_table_start(columns, CLI_COUNT_OF(columns), "  ");
    for (const cli_option *option = set->options; option < set->options + set->count; option++) {
        const char letter[] = {'-', option->letter, ',', '\0'};
        cli_table_add(&table, "%3s --%s %s", option->letter ? letter : "", option->name,
                      option->value_name ? option->value_name : "");
        cli_table_add(&table, "%s", option->help);
    }
    cli_table_finish(&table, stdout);
    return cli_flush_stdout();
}

static int refuse_option(const option_set *set, const char *word) {
    const cli_option *option = option_of_code(set, optopt);
    if (option)
        return cli_usage_error("--%s %s", option->name,
                               option->value_name ? "needs a value" : "takes no value");
    if (optopt)
        return cli_usage_error("unknown option '-%c'", optopt);
    return cli_usage_error("unknown or ambiguous option '%s'", word);
}

static void read_options(const cli_command *command, const option_set *set, int argc, char **argv) {
    int code;
    while ((code = getopt_long(argc, argv, set->letters, set->long_options, NULL)) != -1) {
        const cli_option *option = option_of_code(set, code);
        if (!option)
            exit(refuse_option(set, argv[optind - 1]));
        if (code == 'h')
            exit(print_help(command, set));
        const char *expected = option->parse(optarg, option->target);
        if (expected)
            exit(cli_usage_error("--%s '%s': expected %s", option->name, optarg, expected));
    }
}

cli_arguments cli_parse_arguments(const cli_command *command, const cli_option *options, int argc,
                                  char **argv) {
    return cli_parse_more_arguments(command, options, NULL, argc, argv);
}

cli_arguments cli_parse_more_arguments(const cli_command *command, const cli_option *options,
                                       const cli_option *more, int argc, char **argv) {
    cli_arguments arguments = {.command = command};
    int format = FORMAT_NOT_GIVEN;
    const cli_option formats = format_option(command, &format);
    const cli_option common[] = {
        {"device", 'd', "SELECTOR", "an index, UUID, PCI address, part of a name, or efficient",
         parse_once, &arguments.device},
        formats,
        {"json", 0, NULL, "short for --format json", parse_json, &format},
        {"output", 'o', "FILE", "write the result there; - is standard output", parse_once,
         &arguments.output},
        {"help", 'h', NULL, "show this help", NULL, NULL},
        {0}};
    option_set set = {0};
    memcpy(set.letters, command->wraps_program ? "+:" : ":", 2);
    add_options(&set, options);
    add_options(&set, more);
    add_options(&set, common);
    read_options(command, &set, argc, argv);

    const char *extension = arguments.output ? strrchr(arguments.output, '.') : NULL;
    if (format == FORMAT_NOT_GIVEN && (!extension || formats.parse(extension + 1, &format)))
        format = CLI_FORMAT_TEXT;
    arguments.format = (cli_format_kind)format;
    arguments.operands = argv + optind;
    arguments.operand_count = argc - optind;
    int status = cli_resolve_efficient(&arguments.device);
    if (status != CLI_EXIT_OK)
        exit(status);
    return arguments;
}
