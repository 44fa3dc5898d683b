/* The result of a profile, and how it is shown. `profile` and `report` share both. */
#ifndef CLI_PROFILE_RESULT_H
#define CLI_PROFILE_RESULT_H

#include "core/output.h"
#include "profile/profile.h"

/* The warning of a program that never got the injector. */
#define CLI_NOT_INJECTED "not_injected"

typedef enum { CLI_BY_KERNEL, CLI_BY_LAUNCH, CLI_BY_RANGE } cli_grouping;

const char *cli_grouping_name(cli_grouping grouping);

void cli_leave_out_replay(erg_energy *total, const erg_energy *replay);

/* Whether the program was ended in a way that let nothing hand over its last kernels. */
bool cli_may_lack_its_end(const json_t *metadata);

/* The row of --by in a table of options. */
cli_option cli_grouping_option(cli_grouping *target);

/* A run's result, with `kernels` and the rest. `summary` is the one that the profile was opened
 * with, and loses the replays' energy: call this once. */
json_t *cli_profile_result(cli_profile *profile, cli_summary *summary, cli_grouping grouping);

/* Analyses the recording, and writes the result as the arguments ask. Returns an exit status, and
 * has printed the cause of a failure. */
int cli_profile_write(const cli_arguments *arguments, const char *path, cli_summary *summary,
                      cli_grouping grouping);

extern const json_views cli_profile_views;

/* What its text has beyond a run's: the table, the idle energy and the closure. */
void cli_print_profile(FILE *stream, const json_t *result);

/* Exports, each a cli_printer of a profile. Folded stacks need its ranges. */
bool cli_print_folded(FILE *stream, void *profile);
bool cli_print_trace(FILE *stream, void *profile);

#endif
