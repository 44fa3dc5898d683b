/* A command, and its command line. One table of options drives both parsing and --help. */
#ifndef CLI_CORE_ARGUMENTS_H
#define CLI_CORE_ARGUMENTS_H

#include "core/parse.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *summary; /* a few words, for the list of commands */
    const char *usage;   /* what follows the name: "[OPTIONS] FILE" */
    const char *details; /* paragraphs for --help, each line ending in a newline; or NULL */
    /* Its options end at the first operand, it reports on standard error and it fails with 125. */
    bool wraps_program;
    bool shows_pages;    /* it takes --format html */
    bool shows_profiles; /* it takes that too, and the exports */
    bool shows_markdown;
    /* argv[0] is the command's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
} cli_command;

typedef struct {
    const char *name;       /* NULL ends the table */
    char letter;            /* or 0 */
    const char *value_name; /* NULL if it takes no value */
    const char *help;
    cli_parser parse;
    void *target;
} cli_option;

typedef enum {
    CLI_FORMAT_TEXT,
    CLI_FORMAT_JSON,
    CLI_FORMAT_CSV,
    CLI_FORMAT_HTML, /* only for a command that shows pages or profiles */
    /* Only for a command that shows profiles: */
    CLI_FORMAT_FOLDED,
    CLI_FORMAT_TRACE,
    CLI_FORMAT_MARKDOWN, /* only for a command that shows it, in place of text */
} cli_format_kind;

/* The options that every command takes, and its operands. */
typedef struct {
    const cli_command *command;
    cli_format_kind format;
    const char *output; /* NULL without -o */
    const char *device; /* NULL without --device */
    char **operands;    /* NULL-terminated */
    int operand_count;
} cli_arguments;

/* Exits after --help, on bad usage, and if no device is the most efficient. `options` may be NULL.
 */
cli_arguments cli_parse_arguments(const cli_command *command, const cli_option *options, int argc,
                                  char **argv);

/* The same for two tables of options, either of which may be NULL. */
cli_arguments cli_parse_more_arguments(const cli_command *command, const cli_option *options,
                                       const cli_option *more, int argc, char **argv);

#endif
