/* Tunes a whole program's arguments, by its steady step. */
#ifndef CLI_TUNE_PROGRAM_H
#define CLI_TUNE_PROGRAM_H

#include "tune/request.h"

/* Returns the exit status. */
int cli_tune_program(cli_tune_request *request);

#endif
