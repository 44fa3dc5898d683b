/* --runs. Each run is measured by a copy of this process, so that it starts as a single run does:
 * with no driver loaded, and with the signals and the environment as they were. */
#ifndef CLI_RUN_REPEAT_H
#define CLI_RUN_REPEAT_H

#include "core/arguments.h"
#include "run/budget.h"

typedef struct {
    int runs;
    int warmup_runs;
    /* The run's own, which each copy changes: */
    cli_arguments *arguments;
    const char **record;
    cli_budget *budget;
    bool *is_quiet;
    /* Measures and reports one run. Returns the exit status, as does the next. */
    int (*run_once)(void *user);
    void *user;
} cli_repetition;

int cli_repeat(const cli_repetition *repetition);

#endif
