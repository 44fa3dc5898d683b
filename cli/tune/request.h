/* A search as the command line describes it. */
#ifndef CLI_TUNE_REQUEST_H
#define CLI_TUNE_REQUEST_H

#include "bench/workload.h"
#include "core/arguments.h"

#include <gpuerg/tuner.h>

typedef struct {
    erg_tune_parameter *items;
    size_t count;
} cli_tune_parameters;

typedef struct {
    erg_tune_argument *items;
    size_t count;
} cli_tune_arguments;

typedef struct {
    cli_arguments common;
    cli_workload_request program; /* its file, kernel and compiler options */
    cli_tune_parameters parameters;
    cli_tune_arguments arguments;
    cli_list constraints;
    erg_tune_problem problem; /* all but the source */
    erg_tune_options options;
    cli_list words; /* the command line, with its files expanded */
} cli_tune_request;

/* Returns an exit status. Free the request after a failure too. */
int cli_tune_request_read(int argc, char **argv, cli_tune_request *request);
void cli_tune_request_free(cli_tune_request *request);

/* The parsers of its options. */
const char *cli_tune_parse_parameter(const char *text, void *target); /* cli_tune_parameters */
const char *cli_tune_parse_arg(const char *text, void *target);       /* cli_tune_arguments */
const char *cli_tune_parse_out(const char *text, void *target);       /* likewise */
const char *cli_tune_parse_scratch(const char *text, void *target);   /* likewise */
const char *cli_tune_parse_objective(const char *text, void *target); /* erg_tune_objective */
const char *cli_tune_parse_shard(const char *text, void *target);     /* erg_tune_options */

#endif
