#include "core/arguments.h"

#include "common/arena.h"
#include "common/limits.h"
#include "common/text.h"
#include "core/efficient.h"

#include <assert.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 48, FIRST_LONG_CODE = 256 };

typedef struct {
    cli_option options[MAX_OPTIONS + 1];
    int count;
    struct option long_options[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
} option_set;

/* In the order of their bits. */
static const char *const format_names[] = {"text",  "json",     "csv", "html",  "folded",
                                           "trace", "markdown", "t4",  "pprof", "prom"};

typedef struct {
    unsigned offered;
    unsigned chosen; /* 0 until one is */
    cli_choices choices;
} format_choice;

static format_choice offer_formats(const cli_command *command) {
    format_choice choice = {.offered =
                                FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV | command->more_formats};
    choice.choices.value = "FORMAT";
    for (unsigned i = 0, left = choice.offered; left; i++, left >>= 1)
        if (left & 1)
            cli_add_choice(&choice.choices, format_names[i], left == 1);
    return choice;
}

static const char *parse_format(const char *text, void *target) {
    format_choice *choice = target;
    text = strcmp(text, "md") == 0 ? "markdown" : text;
    for (unsigned i = 0; i < COUNT_OF(format_names); i++) {
        if (choice->offered >> i & 1 && strcmp(text, format_names[i]) == 0) {
            choice->chosen = 1U << i;
            return NULL;
        }
    }
    return choice->choices.prose;
}

static const char *parse_json(const char *text, void *target) {
    (void)text;
    return parse_format("json", target);
}

/* Text under another format's extension would only show as wrong once the work is done. */
static void choose_by_extension(const char *output, format_choice *choice) {
    const char *extension = strrchr(output, '.');
    format_choice any = {.offered = ~0U, .choices.prose = "a format"};
    if (extension && parse_format(extension + 1, choice) && !parse_format(extension + 1, &any))
        exit(cli_usage_error("-o '%s': this command writes %s; rename the file, or give --format",
                             output, choice->choices.prose));
}

/* Two values would silently lose one. */
static const char *parse_once(const char *text, void *target) {
    return *(const char **)target ? "one value only" : cli_parse_string(text, target);
}

cli_option cli_option_group(const cli_option *options) {
    size_t count = 0;
    while (options && options[count].name)
        count++;
    return (cli_option){
        .name = "", .target = count ? arena_copy(options, (count + 1) * sizeof *options) : NULL};
}

static void add_options(option_set *set, const cli_option *options) {
    for (; options && options->name; options++) {
        if (!*options->name) {
            add_options(set, options->target);
            continue;
        }
        assert(set->count < MAX_OPTIONS);
        set->options[set->count] = *options;
        set->long_options[set->count] =
            (struct option){options->name, options->value ? required_argument : no_argument, NULL,
                            options->letter ? options->letter : FIRST_LONG_CODE + set->count};
        set->count++;
        if (options->letter) {
            char *end = strchr(set->letters, '\0');
            end[0] = options->letter;
            end[1] = options->value ? ':' : '\0';
        }
    }
}

static const cli_option *option_of_code(const option_set *set, int code) {
    for (int i = 0; i < set->count; i++)
        if (set->long_options[i].val == code)
            return &set->options[i];
    return NULL;
}

static int refuse_option(const option_set *set, const char *word) {
    const cli_option *option = option_of_code(set, optopt);
    if (option)
        return cli_usage_error("--%s %s", option->name,
                               option->value ? "needs a value" : "takes no value");
    if (optopt)
        return cli_usage_error("unknown option '-%c'", optopt);
    return cli_usage_error("unknown option '%s'", word);
}

/* getopt takes the start of a name for it, which an option that is added later would break. */
static void refuse_abbreviation(const cli_option *option, char **argv) {
    const char *word = argv[optind - (optarg == argv[optind - 1] ? 2 : 1)];
    size_t length = strcspn(word, "=");
    if (length != strlen("--") + strlen(option->name))
        exit(cli_usage_error("unknown option '%.*s'; did you mean --%s?", (int)length, word,
                             option->name));
}

static void read_options(const cli_command *command, const option_set *set, int argc, char **argv) {
    optind = 0; /* a command may read its line again */
    for (int count = 1;; count++) {
        int long_index = -1;
        int code = getopt_long(argc, argv, set->letters, set->long_options, &long_index);
        if (code == -1)
            return;
        const cli_option *option = option_of_code(set, code);
        if (!option)
            exit(refuse_option(set, argv[optind - 1]));
        if (long_index >= 0)
            refuse_abbreviation(option, argv);
        if (count > LIMIT_OPTIONS)
            exit(cli_usage_error("there are over %d options, which is the limit", LIMIT_OPTIONS));
        if (strcmp(option->name, "complete") == 0)
            exit(cli_complete(command, set->options, argv + optind));
        if (!option->parse)
            exit((code == 'h' ? cli_print_help : cli_describe)(command, set->options));
        const char *expected = option->parse(optarg, option->target);
        if (expected)
            exit(cli_usage_error("--%s '%s': expected %s", option->name, optarg, expected));
    }
}

cli_arguments cli_parse_arguments(const cli_command *command, const cli_option *options, int argc,
                                  char **argv) {
    cli_arguments arguments = {.command = command};
    format_choice format = offer_formats(command);
    const char *format_help =
        intern_own(text_format("%s (default: by -o, else text)", format.choices.prose));
    bool has_output = !command->refuses_output;
    const cli_option common[] = {
        {"device", 'd', "SELECTOR nvidia amd intel cpu efficient",
         command->refuses_device
             ? NULL
             : "an index, UUID, PCI address, vendor, part of a name, or efficient",
         parse_once, &arguments.device},
        {"format", 0, format.choices.value, has_output ? format_help : NULL, parse_format, &format},
        {"json", 0, NULL, has_output ? "short for --format json" : NULL, parse_json, &format},
        {"output", 'o', "FILE", has_output ? "write the result there; - is standard output" : NULL,
         parse_once, &arguments.output},
        {"help", 'h', NULL, "show this help", NULL, NULL},
        {.name = "describe"},
        {.name = "complete"},
        {0}};
    option_set set = {0};
    memcpy(set.letters, command->wraps_program ? "+:" : ":", 2);
    add_options(&set, options);
    add_options(&set, common);
    read_options(command, &set, argc, argv);

    if (!format.chosen && arguments.output && has_output)
        choose_by_extension(arguments.output, &format);
    arguments.format = format.chosen ? (output_format)format.chosen : FORMAT_TEXT;
    arguments.operands = argv + optind;
    arguments.operand_count = argc - optind;
    int status = cli_resolve_efficient(&arguments.device);
    if (status != CLI_EXIT_OK)
        exit(status);
    return arguments;
}
