/* A search as the command line describes it. */
#ifndef CLI_TUNE_REQUEST_H
#define CLI_TUNE_REQUEST_H

#include "bench/workload.h"
#include "core/arguments.h"
#include "run/trial.h"
#include "tune/parsers.h"

typedef struct {
    cli_arguments common;
    cli_workload_request program; /* its file, kernel, compiler options and constants */
    erg_language language;
    cli_tune_parameters parameters;
    cli_tune_arguments arguments;
    text_list constraints;
    erg_tune_problem problem; /* without its source and its lists */
    erg_tune_options options;
    bool is_program; /* the operands are its words, and these three apply */
    const char *work, *unit;
    cli_trial_options trials;
} cli_tune_request;

/* Returns an exit status. */
int cli_tune_request_read(int argc, char **argv, cli_tune_request *request);

#endif
