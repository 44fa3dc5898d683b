/* Reads a command line. */
#ifndef CLI_CORE_ARGUMENTS_H
#define CLI_CORE_ARGUMENTS_H

#include "core/help.h"
#include "core/message.h"
#include "render/format.h"
#include "store/field.h"

/* The options that every command takes, and its operands. */
typedef struct {
    const cli_command *command;
    output_format format;
    const char *output; /* NULL without -o */
    const char *device; /* NULL without --device */
    char **operands;    /* NULL-terminated */
    int operand_count;
} cli_arguments;

static inline text_list cli_operands(const cli_arguments *arguments) {
    return (text_list){(const char *const *)arguments->operands, (size_t)arguments->operand_count};
}

/* Exits after --help, on bad usage, and if no device is the most efficient. `options` may be NULL.
 */
cli_arguments cli_parse_arguments(const cli_command *command, const cli_option *options, int argc,
                                  char **argv);

/* One row that stands for a table, which it copies. `options` may be NULL. */
cli_option cli_option_group(const cli_option *options);

#endif
