/* The result of a run, and how it is shown. `run` and `report` share both. */
#ifndef CLI_REPORT_RESULT_H
#define CLI_REPORT_RESULT_H

#include "carbon/result.h"
#include "core/output.h"
#include "recording/summary.h"

/* Sorts the summary's regions by energy. */
json_t *cli_run_result(cli_summary *summary);

void cli_set_command(json_t *result, const json_t *metadata);
void cli_set_start_time(json_t *result, double unix_seconds);

/* Of an entry of a result: its PCI address, or else its unique id. */
const char *cli_short_id(const json_t *entry);

extern const json_views cli_run_views;
/* Also of a profile or a job. */
void cli_print_run_csv(FILE *stream, const json_t *result);

#endif
