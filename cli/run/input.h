/* Gives each run of a series the same input. Files are rewound. A pipe on standard input is copied
 * to a temporary file as the runs read it, so one that never ends holds nothing up. A terminal is
 * left alone. Those that return an int return an exit status, and have printed the cause of a
 * failure.
 */
#ifndef CLI_RUN_INPUT_H
#define CLI_RUN_INPUT_H

#include "store/field.h"

#include <stdio.h>
#include <sys/types.h>

/* Shells redirect none higher. */
enum { CLI_INPUT_FILES = 256 };

typedef struct {
    off_t offsets[CLI_INPUT_FILES]; /* by descriptor, of a file to read; -1 for anything else */
    FILE *copy;                     /* of what a pipe has given so far; NULL for anything else */
    pid_t feeder;                   /* 0 between runs */
    int source;                     /* the pipe, while a feeder's stands in for it */
} cli_input;

/* Refuses a command that names another pipe to read, as a shell's <(...) does. */
int cli_input_check(text_list command);

int cli_input_open(cli_input *input);
void cli_input_close(cli_input *input);

/* Around each run, which inherits this process's standard input. */
int cli_input_start(cli_input *input);
int cli_input_stop(cli_input *input);

#endif
