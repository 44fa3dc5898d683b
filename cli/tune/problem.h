/* A request's problem, with its source read and its buffers filled. */
#ifndef CLI_TUNE_PROBLEM_H
#define CLI_TUNE_PROBLEM_H

#include "tune/request.h"

typedef struct {
    erg_tune_problem problem; /* refers to the rest */
    erg_program_source source;
    bool *has_strings;
} cli_tune_problem;

/* Returns an exit status. It refers to the request and the arena. */
int cli_tune_problem_load(const cli_tune_request *request, cli_tune_problem *loaded);
/* Its parameters and constraints alone. */
void cli_tune_problem_load_space(const cli_tune_request *request, cli_tune_problem *loaded);

#endif
