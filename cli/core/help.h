/* The one description of a command and its options. Parsing, --help, the man pages and the
 * completions all follow it. */
#ifndef CLI_CORE_HELP_H
#define CLI_CORE_HELP_H

#include "core/parse.h"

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
    const char *name; /* NULL ends the table */
    char letter;      /* or 0 */
    /* NULL if it takes none. Else its name, and then any words that complete it: "ORDER dmy mdy".
     * FILE completes as a path. */
    const char *value;
    const char *help; /* NULL keeps it out of --help */
    cli_parser parse;
    void *target;
} cli_option;

/* Choices that are known only at run time. Start it with the value's name. */
typedef struct {
    const char *value; /* "FORMAT text json csv" */
    const char *prose; /* "text, json or csv" */
} cli_choices;

void cli_add_choice(cli_choices *choices, const char *word, bool is_last);

/* These print to standard output, and return an exit status. */
int cli_print_help(const cli_command *command, const cli_option *options);
/* The same as JSON, for the build: packaging/help/ makes the man pages of it. */
int cli_describe(const cli_command *command, const cli_option *options);

/* For the shells' scripts in packaging/help/: what the last of `words` can be. The first line is
 * "files", "program N" if words[N] names a program to measure, or "words". Each line after that has
 * a word, a tab and its help. */
int cli_complete(const cli_command *command, const cli_option *options, char **words);

#endif
