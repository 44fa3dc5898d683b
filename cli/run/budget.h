/* Ends a run when its GPUs have used a given energy. */
#ifndef CLI_RUN_BUDGET_H
#define CLI_RUN_BUDGET_H

#include "core/arguments.h"
#include "run/child.h"
#include "run/meter.h"

#include <gpuerg/budget.h>

typedef struct {
    double joules; /* NaN without a budget */
    double *spent; /* by the earlier runs of --runs, in memory that their copies share; or NULL */
    double grace_seconds;
    erg_budget *left; /* for this run */
    double next_look;
    double ending_since; /* when the program was told to end; NaN until then */
    bool is_reached;
} cli_budget;

cli_budget cli_budget_create(void);

/* Rows for a table of options. */
cli_option cli_budget_options(cli_budget *budget);

/* Before the program starts. Returns an exit status, and has printed the cause of a refusal. */
int cli_budget_start(cli_budget *budget, cli_meter *meter);

/* Whether the run has a budget, or is being ended as if it had reached one. */
bool cli_budget_governs(const cli_budget *budget);
void cli_budget_end_family(cli_budget *budget, const cli_child *child);

/* Does what is due. Returns the seconds until it must be called again. */
double cli_budget_step(cli_budget *budget, cli_meter *meter, const cli_child *child);

/* After the meter has stopped: warns if the program went over, and ended by itself. */
void cli_budget_stop(cli_budget *budget, cli_meter *meter);

/* Before the meter is destroyed. */
void cli_budget_release(cli_budget *budget);

/* Whether the program's descendants are still there, and worth waiting for. */
bool cli_budget_awaits_family(const cli_budget *budget, const cli_child *child);

#endif
