/* A search as the command line describes it. */
#ifndef CLI_TUNE_REQUEST_H
#define CLI_TUNE_REQUEST_H

#include "bench/workload.h"
#include "core/arguments.h"
#include "run/trial.h"
#include "store/t1.h"
#include "tune/parsers.h"

typedef struct {
    cli_arguments common;
    cli_workload_request program; /* its file, kernel, compiler options and constants */
    erg_language language;
    cli_tune_parameters parameters;
    cli_tune_arguments arguments;
    cli_list constraints;
    erg_tune_problem problem; /* without its source and its lists */
    erg_tune_options options;
    cli_list words; /* the command line, with its files expanded */
    t1_problem t1;
    bool is_program; /* the operands are its words, and these three apply */
    const char *work, *unit;
    cli_trial_options trials;
} cli_tune_request;

/* Returns an exit status. Free the request after a failure too. */
int cli_tune_request_read(int argc, char **argv, cli_tune_request *request);
void cli_tune_request_free(cli_tune_request *request);

#endif
