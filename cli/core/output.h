/* Writes a result where, and as, the command line asks. The functions return an exit status, and
 * have printed the cause of a failure. */
#ifndef CLI_CORE_OUTPUT_H
#define CLI_CORE_OUTPUT_H

#include "core/arguments.h"
#include "core/destination.h"

#include <jansson.h>

/* Streams an export that may be too large for memory, and prints the result's warnings on standard
 * error. Consumes `result`. */
int cli_output_export(const cli_arguments *arguments, cli_printer print, void *user,
                      json_t *result);

void render_warnings(FILE *stream, const json_t *result);

/* Call it before the work, so that none is lost to a bad -o. */
int cli_output_check(const cli_arguments *arguments);

/* Consumes `result`. */
int cli_output_write(const cli_arguments *arguments, const json_views *views, json_t *result);

#endif
