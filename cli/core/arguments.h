/* A command, and its command line. One table of options drives both parsing and --help. */
#ifndef CLI_CORE_ARGUMENTS_H
#define CLI_CORE_ARGUMENTS_H

#include "core/message.h"
#include "core/parse.h"
#include "render/format.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *summary; /* a few words, for the list of commands */
    const char *usage;   /* what follows the name: "[OPTIONS] FILE" */
    const char *details; /* paragraphs for --help, each line ending in a newline; or NULL */
    /* Its options end at the first operand, it reports on standard error and it fails with 125. */
    bool wraps_program;
    unsigned more_formats; /* the set of those beside text, JSON and CSV */
    /* --help leaves out the common options that the command refuses. */
    bool refuses_device;
    bool refuses_output;
    /* argv[0] is the command's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
} cli_command;

typedef struct {
    const char *name;       /* NULL ends the table */
    char letter;            /* or 0 */
    const char *value_name; /* NULL if it takes no value */
    const char *help;       /* NULL keeps it out of --help */
    cli_parser parse;
    void *target;
} cli_option;

/* The options that every command takes, and its operands. */
typedef struct {
    const cli_command *command;
    output_format format;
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
