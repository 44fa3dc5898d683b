/* A kernel's file with its compiler options, for the commands that take one. */
#ifndef CLI_CORE_SOURCE_H
#define CLI_CORE_SOURCE_H

#include "core/arguments.h"

#include <gpuerg/gpuerg.h>

/* Starts as {0}. */
typedef struct {
    text_list defines;
    text_list others;
} cli_compiler_options;

/* The rows of -D and -X in a table of options. */
cli_option cli_source_options(cli_compiler_options *options);
size_t cli_compiler_option_count(const cli_compiler_options *options);

/* Returns an exit status, and has printed the cause of a failure. The source is in the arena. */
int cli_source_read(const char *path, const cli_compiler_options *options,
                    erg_program_source *source);
int cli_source_read_as(const char *path, erg_language language, const cli_compiler_options *options,
                       erg_program_source *source);

#endif
