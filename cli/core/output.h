/* Writes a result where, and as, the command line asks. The functions return an exit status, and
 * have printed the cause of a failure. */
#ifndef CLI_CORE_OUTPUT_H
#define CLI_CORE_OUTPUT_H

#include "core/arguments.h"
#include "core/destination.h"

/* Call it before the work, so that none is lost to a bad -o. */
int cli_output_check(const cli_arguments *arguments);

int cli_output(const cli_arguments *arguments, renderer render, const void *subject);

#endif
