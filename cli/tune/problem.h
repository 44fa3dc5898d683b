/* A request's problem, with its source read and its buffers filled. */
#ifndef CLI_TUNE_PROBLEM_H
#define CLI_TUNE_PROBLEM_H

#include "tune/request.h"

typedef struct {
    erg_tune_problem problem; /* refers to the rest */
    erg_program_source source;
    erg_tune_parameter *parameters;
    const char *const **words;
    bool *has_strings;
    erg_tune_argument *arguments;
    erg_type *types;
    erg_tune_constant *constants;
} cli_tune_problem;

/* Returns an exit status. It refers to the request. Free it after a failure too. */
int cli_tune_problem_load(const cli_tune_request *request, cli_tune_problem *loaded);
/* Its parameters and constraints alone. */
void cli_tune_problem_load_space(const cli_tune_request *request, cli_tune_problem *loaded);
void cli_tune_problem_free(cli_tune_problem *loaded);

#endif
